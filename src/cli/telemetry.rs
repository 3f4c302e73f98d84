//! The logs and metrics of `serve`.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::time::Duration;

use http::header::CONTENT_TYPE;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use tokio::net::TcpListener;
use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::Failure;

/// Further lines are dropped, so that a reader of the log that stalls cannot stall the server.
const QUEUED_LINES_MAX: usize = 4096;
const SCRAPE_DEADLINE: Duration = Duration::from_secs(5);
const ACCEPT_RETRY: Duration = Duration::from_millis(50);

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
            let cannot = |cause: &dyn std::fmt::Display| {
                Failure::Message(format!("cannot serve metrics on {address}: {cause}"))
            };
            if !address.ip().to_canonical().is_loopback() && !trusted_network {
                return Err(cannot(&"they have no token; use 127.0.0.1, or --trusted-network"));
            }
            let listener = TcpListener::bind(address).await.map_err(|error| cannot(&error))?;
            let metrics =
                PrometheusBuilder::new().install_recorder().map_err(|error| cannot(&error))?;
            tracing::info!(address = %listener.local_addr()?, "metrics");
            tokio::spawn(serve_metrics(listener, metrics));
        }
        Ok(guard)
    }
}

/// The exporter's own listener would not tell which port it got.
async fn serve_metrics(listener: TcpListener, metrics: PrometheusHandle) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_RETRY).await;
            continue;
        };
        let metrics = metrics.clone();
        let page = hyper::service::service_fn(move |_| {
            let mut page = http::Response::new(metrics.render());
            let text = http::HeaderValue::from_static("text/plain; version=0.0.4");
            page.headers_mut().insert(CONTENT_TYPE, text);
            async { Ok::<_, Infallible>(page) }
        });
        let scrape =
            http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), page);
        tokio::spawn(tokio::time::timeout(SCRAPE_DEADLINE, scrape));
    }
}
