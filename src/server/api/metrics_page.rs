//! The metrics, in Prometheus's text format, on a port of their own.

use std::net::SocketAddr;
use std::time::Duration;

use http::header::CONTENT_TYPE;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use metrics::{Counter, counter, describe_counter, describe_gauge};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use tokio::time::timeout;

use crate::platform::sockets::Accepted;
use crate::server::pools::activity::{STEP_BUCKETS_SECS, measure_steps};
use crate::server::{Access, Listener, ServeError};
use crate::wire::Address;

const SCRAPE_DEADLINE: Duration = Duration::from_secs(5);

/// Each has its limit beside it, as `…_max`.
const GAUGES: [(&str, &str); 4] = [
    ("memory_bytes", "Bytes reserved for pools, worlds, runs, scoring, requests and replies"),
    ("pools", "Pools and dm_env_rpc worlds"),
    ("runs", "Runs going"),
    ("connections", "Open connections"),
];
const COUNTERS: [(&str, &str); 9] = [
    ("calls", "Calls and streams, by method"),
    ("env_steps", "Steps of the envs of pools and worlds"),
    ("stream_requests", "Requests on Play and Process streams and WebSockets, by method and kind"),
    ("episodes", "Episodes that ended in pools and worlds, by ending"),
    ("games", "Games scored"),
    ("run_episodes", "Episodes of finished runs"),
    ("refusals", "Requests past a limit, by limit"),
    ("denials", "Calls without the right token"),
    ("expired", "Pools and worlds whose lease ran out"),
];

pub fn calls(method: &str) -> Counter {
    counter!("dummy_snake_calls_total", "method" => method.to_owned())
}

/// Counts one request of a stream, which is one call however many it carries.
pub fn count_streamed(method: &'static str, kind: &'static str) {
    counter!("dummy_snake_stream_requests_total", "method" => method, "kind" => kind).increment(1);
}

/// Starts to record this process's metrics, and serves them for as long as this runtime lasts.
/// Call it before [`serve`](crate::server::serve).
///
/// # Errors
/// If the address cannot be bound, or is beyond loopback on a network that is not trusted.
pub async fn serve_metrics(address: SocketAddr, trusted_network: bool) -> Result<(), ServeError> {
    if !address.ip().to_canonical().is_loopback() && !trusted_network {
        return Err("they have no token; use 127.0.0.1, or --trusted-network".into());
    }
    let mut access = Access::default();
    access.flags.trusted_network = trusted_network;
    let listener = Listener::bind(&Address::Tcp(address.to_string()), access).await?;
    let metrics = PrometheusBuilder::new().set_buckets(&STEP_BUCKETS_SECS)?.install_recorder()?;
    for (name, help) in GAUGES {
        describe_gauge!(format!("dummy_snake_{name}"), help);
        describe_gauge!(format!("dummy_snake_{name}_max"), format!("The limit on: {help}"));
    }
    for (name, help) in COUNTERS {
        describe_counter!(format!("dummy_snake_{name}_total"), help);
    }
    tracing::info!(address = %listener.address(), "metrics");
    measure_steps(metrics.clone());
    tokio::spawn(listener.accept_each(move |accepted| {
        tokio::spawn(timeout(SCRAPE_DEADLINE, answer(accepted, metrics.clone())));
    }));
    Ok(())
}

async fn answer(accepted: Accepted, metrics: PrometheusHandle) -> Result<(), ServeError> {
    let page = hyper::service::service_fn(move |_| {
        let page = http::Response::builder().header(CONTENT_TYPE, "text/plain; version=0.0.4");
        std::future::ready(page.body(metrics.render()))
    });
    let stream = TokioIo::new(accepted.into_stream()?);
    Ok(http1::Builder::new().keep_alive(false).serve_connection(stream, page).await?)
}
