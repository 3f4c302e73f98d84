use std::io::{self, Write};
use std::path::PathBuf;

use super::failure::complain;
use super::{Failure, input};
use crate::client::Connection;
use crate::script::{self, GameReader, Notation, Playable, Scorer};
use crate::wire::Address;

/// Score games in the judge's format
#[derive(clap::Args)]
pub struct Arguments {
    /// Files of games, where - is stdin
    #[arg(default_value = input::STDIN)]
    files: Vec<PathBuf>,
    /// Score on this server, with the same output
    #[arg(long, value_name = "ADDRESS")]
    server: Option<Address>,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let server = arguments.server.as_ref().map(Connection::open).transpose()?;
    let scorer = Scorer::default();
    let mut outcome = Ok(());
    for path in &arguments.files {
        let name = input::name(path);
        let file =
            input::open(path).map_err(|error| Failure::Message(format!("{name}: {error}")))?;
        for game in GameReader::new(script::decoded(file), Notation::Turns) {
            let score = match (game.map(Playable::from), &server) {
                (Ok(game), Some(server)) => server.score(&scorer, [&game])?.remove(0),
                (Ok(game), None) => scorer.score(&game),
                (Err(error), _) => Err(error.into()),
            };
            match score {
                Ok(score) => writeln!(io::stdout(), "{}", score.seconds)?,
                Err(error) => {
                    complain(format_args!("{name}: {error}"));
                    writeln!(io::stdout(), "error")?;
                    outcome = Err(Failure::Reported);
                }
            }
        }
    }
    outcome
}
