//! A game or an episode that unfolds move by move, as a trace or a GIF.

pub mod film;
pub mod trace;

use crate::agents::{AgentKind, AnyAgent};
use crate::env::{Config, Env, Step};
use crate::game::Ending;
use crate::render::Scene;
use crate::run::Plan;
use crate::scoring::input::{Item, RowReader};
use crate::scoring::{EntryError, Level, Playable, Scorer, Start};
use crate::script::{Script, TimedTurn};

/// A game that unfolds one move at a time. A clone goes on in the same way.
pub trait Playback: Clone {
    fn scene(&self) -> Scene<'_>;

    /// Makes the next move, or gives `None` once the game is over.
    fn advance(&mut self) -> Option<Step>;
}

/// A script, and the level or the board that it is played on.
pub struct Recording {
    level: Level,
    script: Script,
}

impl Recording {
    pub fn new(level: Level, script: Script) -> Self {
        Self { level, script }
    }

    /// # Errors
    /// If the item is no game, script or row, or has no board.
    pub fn read(item: &mut Item, scorer: &Scorer) -> Result<Self, EntryError> {
        let mut read = Err(EntryError::Other("there is no game".into()));
        scorer.read(item.read(&mut RowReader::new(scorer)).1, |only| read = only);
        let Playable { start, script } = read?;
        let boardless = || EntryError::Other("a script needs a board, and none was given".into());
        let level = match start {
            Start::Shared => scorer.board.clone().map(Level::from).ok_or_else(boardless)?,
            Start::Board(layout) => layout.into(),
            Start::Level(level) => level,
        };
        Ok(Self { level, script })
    }

    /// The second in which the game ends.
    pub fn seconds(&self) -> u64 {
        self.level.score(&self.script).seconds
    }

    pub fn play(&self) -> impl Playback {
        let env = Env::at_level(&self.level.config, Some(self.level.number));
        Scripted { level: &self.level, env, turns: self.script.turns() }
    }
}

#[derive(Clone)]
struct Scripted<'a> {
    level: &'a Level,
    env: Env,
    turns: &'a [TimedTurn],
}

impl Playback for Scripted<'_> {
    fn scene(&self) -> Scene<'_> {
        let episode = self.env.episode();
        let has_ended = self.level.is_episode || episode.ending.is_crash();
        Scene {
            board: &episode.board,
            ending: if has_ended { episode.ending } else { Ending::Running },
        }
    }

    fn advance(&mut self) -> Option<Step> {
        self.level.advance(&mut self.env, &mut self.turns)
    }
}

/// The first episode of a plan, played by an agent.
#[derive(Clone)]
pub struct Played<'a> {
    config: &'a Config,
    env: Env,
    player: AnyAgent,
}

impl<'a> Played<'a> {
    pub fn new(plan: &'a Plan, agent: AgentKind) -> Self {
        let config = &plan.config;
        let (mut env, mut player) = (Env::new(config, 1, 0), AnyAgent::new(agent, config));
        plan.start(plan.episodes.start, &mut env);
        player.agent().seed(plan.seed_of(plan.episodes.start));
        Self { config, env, player }
    }
}

impl Playback for Played<'_> {
    fn scene(&self) -> Scene<'_> {
        Scene { board: &self.env.episode().board, ending: self.env.episode().ending }
    }

    fn advance(&mut self) -> Option<Step> {
        (!self.env.episode().has_ended()).then(|| {
            let heading = self.player.agent().steer(&self.env.episode().board);
            self.env.step(self.config, heading)
        })
    }
}
