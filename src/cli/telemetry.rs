//! The logs and metrics of `serve`.

use std::net::SocketAddr;

use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::Failure;
use crate::server::serve_metrics;

/// Further lines are dropped, so that a reader of the log that stalls cannot stall the server.
const QUEUED_LINES_MAX: usize = 4096;

#[derive(clap::Args)]
#[command(next_help_heading = "Logs and metrics")]
pub struct Telemetry {
    /// The least that is logged to stderr: debug, info, warn, error or off
    #[arg(long, env = "DUMMY_SNAKE_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,
    /// The form of each line of the log
    #[arg(long, env = "DUMMY_SNAKE_LOG_FORMAT", value_name = "FORMAT", default_value = "json")]
    log_format: LogFormat,
    /// Serve Prometheus metrics over HTTP, on loopback unless --trusted-network is given
    #[arg(long, env = "DUMMY_SNAKE_METRICS_LISTEN", value_name = "IP:PORT")]
    metrics_listen: Option<SocketAddr>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    Json,
    Text,
}

impl Telemetry {
    /// Dropping the result writes out the rest of the log.
    pub async fn start(self, trusted_network: bool) -> Result<WorkerGuard, Failure> {
        let queue = NonBlockingBuilder::default().buffered_lines_limit(QUEUED_LINES_MAX);
        let (writer, guard) = queue.finish(std::io::stderr());
        let lines = tracing_subscriber::fmt::layer().with_writer(writer).with_target(false);
        let lines = match self.log_format {
            LogFormat::Json => lines.json().flatten_event(true).boxed(),
            LogFormat::Text => lines.boxed(),
        };
        // Only our own events: those of the HTTP/2 stack may show tokens and pool ids.
        let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), self.log_level);
        tracing_subscriber::registry().with(lines).with(ours).try_init().ok();

        if let Some(address) = self.metrics_listen {
            serve_metrics(address, trusted_network).await.map_err(|cause| {
                Failure::Message(format!("cannot serve metrics on {address}: {cause}"))
            })?;
        }
        Ok(guard)
    }
}
