use std::io::{self, Write};
use std::net::SocketAddr;

use super::Failure;
use super::telemetry::Telemetry;
use crate::platform::process::prepare_process;
use crate::platform::signals::stop_request;
use crate::server::{self, Access, AccessFlags, Limits, Listener};
use crate::wire::Address;

/// Serve episodes, scores and runs over gRPC, and tasks over OpenEnv
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dummy-snake serve
  dummy-snake serve --watch                    # with a live page for a browser
  dummy-snake serve --listen 127.0.0.1:0       # a free port, which it prints
  dummy-snake serve --listen unix:snake.sock
  dummy-snake serve --listen 0.0.0.0:50051 --token-file token \\
    --tls-cert cert.pem --tls-key key.pem

Once it accepts calls, it prints `listening on ADDRESS`. Ctrl-C or SIGTERM stops it.")]
pub struct Arguments {
    /// HOST:PORT or, except on Windows, unix:PATH
    #[arg(long, env = "DUMMY_SNAKE_LISTEN", value_name = "ADDRESS")]
    #[arg(default_value = "127.0.0.1:50051")]
    listen: Address,
    #[command(flatten)]
    access: AccessFlags,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    telemetry: Telemetry,
}

pub fn run(Arguments { listen, access, limits, telemetry }: Arguments) -> Result<(), Failure> {
    prepare_process();
    let (flags, access) = (&access, Access::load(&access)?);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        let shutdown = stop_request()?;
        let _logging = telemetry.start(flags.trusted_network).await?;
        let listener = Listener::bind(&listen, access).await.map_err(|error| {
            let is_taken = error.kind() == io::ErrorKind::AddrInUse;
            let advice =
                if is_taken { "; stop what uses it, or give another --listen" } else { "" };
            Failure::Message(format!("cannot listen on {listen}: {error}{advice}"))
        })?;
        writeln!(io::stdout(), "listening on {}", listener.address())?;
        if let Some(url) = page_url(listener.address(), flags) {
            // A parent may have read the first line and closed the pipe.
            writeln!(io::stdout(), "watch at {url}").ok();
        }
        server::serve(listener, limits, shutdown)
            .await
            .map_err(|error| Failure::Message(error.to_string()))
    });
    // Nothing is gained by waiting while expired pools are freed.
    runtime.shutdown_background();
    served
}

/// Where a browser on this machine finds the live page, if there is one and it is on TCP.
fn page_url(address: &Address, flags: &AccessFlags) -> Option<String> {
    let Address::Tcp(address) = address else { return None };
    let bound: SocketAddr = address.parse().ok().filter(|_| flags.watch)?;
    let scheme = if flags.tls_cert.is_some() { "https" } else { "http" };
    Some(match bound.ip().is_unspecified() {
        true => format!("{scheme}://localhost:{}/", bound.port()),
        false => format!("{scheme}://{bound}/"),
    })
}
