use std::pin::pin;
use std::time::{Duration, Instant};

use tokio::runtime::{self, Runtime};
use tonic::transport::{Channel, Endpoint};

use crate::env::Error;
use crate::wire::{Address, FRAME_BYTES, WINDOW_BYTES};

pub(super) const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
pub(super) const CALL_DEADLINE: Duration = Duration::from_secs(300);
const INTERRUPT_CHECK_INTERVAL: Duration = Duration::from_millis(50);
const KEEPALIVE: Duration = Duration::from_secs(30);

/// A connection to a server, and the runtime that drives it while its owner waits.
pub struct Connection {
    address: Address,
    /// `None` only while it is dropped.
    transport: Option<(Channel, Runtime)>,
    process: u32,
    interrupted: Box<dyn Fn() -> bool + Send + Sync>,
}

impl Connection {
    pub fn open(address: &Address) -> Result<Self, Error> {
        Self::open_interruptible(address, || false)
    }

    /// While a call waits, it asks `interrupted` now and then whether to give up.
    pub fn open_interruptible(
        address: &Address,
        interrupted: impl Fn() -> bool + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let unreachable = |error: &dyn std::error::Error| {
            let cause =
                std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
            Error::Connection(format!(
                "cannot connect to {address}: {cause}; is `dummy-snake serve` running there?"
            ))
        };
        let uri = match address {
            Address::Tcp(address) => format!("http://{address}"),
            Address::Unix(_) => address.to_string(),
        };
        let endpoint = Endpoint::from_shared(uri).map_err(|error| unreachable(&error))?;
        let endpoint = endpoint
            .tcp_keepalive(Some(KEEPALIVE))
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES)
            .max_frame_size(FRAME_BYTES);
        let runtime = runtime::Builder::new_current_thread().enable_io().enable_time().build();
        let runtime = runtime.map_err(|error| unreachable(&error))?;
        let channel = wait(&runtime, address, &interrupted, CONNECT_DEADLINE, endpoint.connect())?;
        let transport = Some((channel.map_err(|error| unreachable(&error))?, runtime));
        Ok(Self {
            address: address.clone(),
            transport,
            process: std::process::id(),
            interrupted: Box::new(interrupted),
        })
    }

    fn transport(&self) -> Result<&(Channel, Runtime), Error> {
        self.transport.as_ref().filter(|_| !self.is_inherited()).ok_or_else(|| {
            Error::OutOfOrder(
                "a forked process cannot use its parent's connection; make a new env here".into(),
            )
        })
    }

    /// Whether this is a copy that `fork` made. Its socket is still the parent's.
    pub(super) fn is_inherited(&self) -> bool {
        self.process != std::process::id()
    }

    pub(super) fn channel(&self) -> Result<Channel, Error> {
        Ok(self.transport()?.0.clone())
    }

    /// Drives the connection until `call` completes, the deadline passes or the owner interrupts.
    pub(super) fn wait<T>(
        &self,
        deadline: Duration,
        call: impl Future<Output = T>,
    ) -> Result<T, Error> {
        wait(&self.transport()?.1, &self.address, &self.interrupted, deadline, call)
    }
}

fn wait<T>(
    runtime: &Runtime,
    address: &Address,
    interrupted: &dyn Fn() -> bool,
    deadline: Duration,
    call: impl Future<Output = T>,
) -> Result<T, Error> {
    let (mut call, began) = (pin!(call), Instant::now());
    loop {
        let slice = async { tokio::time::timeout(INTERRUPT_CHECK_INTERVAL, &mut call).await };
        match runtime.block_on(slice) {
            Ok(result) => return Ok(result),
            Err(_) if interrupted() => return Err(Error::Interrupted),
            Err(_) if began.elapsed() < deadline => {}
            Err(_) => {
                return Err(Error::Connection(format!(
                    "{address} did not answer within {deadline:?}"
                )));
            }
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        match self.transport.take() {
            // Dropping it would take the socket out of the epoll set that the parent shares.
            Some(transport) if self.is_inherited() => std::mem::forget(transport),
            Some((_, runtime)) => runtime.shutdown_background(),
            None => {}
        }
    }
}
