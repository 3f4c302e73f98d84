use std::io::{self, Write};

use tokio::signal::unix::{SignalKind, signal};

use super::Failure;
use crate::server::{self, Limits, Listener};
use crate::wire::Address;

/// Serve episodes and scores over gRPC
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dummy-snake serve
  dummy-snake serve --listen 127.0.0.1:0       # a free port, which it prints
  dummy-snake serve --listen unix:snake.sock")]
pub struct Arguments {
    /// HOST:PORT or unix:PATH
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:50051")]
    listen: Address,
    #[command(flatten)]
    limits: Limits,
}

pub fn run(Arguments { listen, limits }: Arguments) -> Result<(), Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        let listener = Listener::bind(&listen).await;
        let listener = listener
            .map_err(|error| Failure::Message(format!("cannot listen on {listen}: {error}")))?;
        writeln!(io::stdout(), "listening on {}", listener.address())?;
        let shutdown = async {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
        };
        server::serve(listener, limits, shutdown)
            .await
            .map_err(|error| Failure::Message(error.to_string()))
    })
}
