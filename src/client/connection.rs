use std::pin::pin;
use std::time::Duration;

use tokio::runtime::{self, Runtime};

use super::Target;
pub(super) use super::dial::Channel;
use super::dial::Dialler;
use super::reached;
use super::retry::Retry;
use crate::env::Error;
use crate::wire::Address;

pub(super) const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
pub(super) const CALL_DEADLINE: Duration = Duration::from_secs(300);
const INTERRUPT_CHECK_INTERVAL: Duration = Duration::from_millis(50);
/// Without anyone to ask, waking serves only to count the time.
const DEADLINE_CHECK_INTERVAL: Duration = Duration::from_secs(1);

type Interrupted = Box<dyn Fn() -> bool + Send + Sync>;

/// A connection to a server, and the runtime that drives it while its owner waits.
pub struct Connection {
    dialler: Dialler,
    /// `None` after an attempt to connect again has failed.
    channel: Option<Channel>,
    /// `None` only while it is dropped.
    runtime: Option<Runtime>,
    process: u32,
    interrupted: Option<Interrupted>,
}

impl Connection {
    /// Connects to a server. If this process has reached that server before, it keeps trying for
    /// the target's recovery time.
    ///
    /// # Errors
    /// [`Error::Connection`] if the server cannot be reached, [`Error::Denied`] if its certificate is
    /// not trusted, and [`Error::Invalid`] if the target's files cannot be used.
    pub fn open(target: &Target) -> Result<Self, Error> {
        Self::connect(target, None)
    }

    /// While a call waits, it asks `interrupted` now and then whether to give up.
    ///
    /// # Errors
    /// As [`Self::open`].
    pub fn open_interruptible(
        target: &Target,
        interrupted: impl Fn() -> bool + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Self::connect(target, Some(Box::new(interrupted)))
    }

    fn connect(target: &Target, interrupted: Option<Interrupted>) -> Result<Self, Error> {
        let mut connection = Self {
            dialler: Dialler::new(target)?,
            channel: None,
            runtime: None,
            process: std::process::id(),
            interrupted,
        };
        let mut retry = Retry::default();
        while let Err(failure) = connection.reconnect() {
            if !(target.under_way || reached::contains(target)) {
                return Err(failure);
            }
            retry.wait(failure, &connection)?;
        }
        reached::insert(target);
        Ok(connection)
    }

    pub fn address(&self) -> &Address {
        &self.dialler.target.address
    }

    pub fn target(&self) -> &Target {
        &self.dialler.target
    }

    /// Closes the socket, even if streams on it are still held, and makes one attempt at a new one.
    /// [`Self::wait`] works whether or not that succeeds.
    pub(super) fn reconnect(&mut self) -> Result<(), Error> {
        self.check_process()?;
        let runtime = runtime::Builder::new_current_thread().enable_io().enable_time().build();
        let runtime = runtime.map_err(|error| {
            Error::Connection(format!("cannot connect to {}: {error}", self.address()))
        })?;
        self.close();
        self.runtime = Some(runtime);
        self.channel = Some(self.wait(CONNECT_DEADLINE, self.dialler.connect())??);
        Ok(())
    }

    /// A task owns the socket, so only the end of the runtime is sure to close it.
    fn close(&mut self) {
        self.channel = None;
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }

    /// Whether this is a copy that `fork` made. Its socket is still the parent's.
    fn is_inherited(&self) -> bool {
        self.process != std::process::id()
    }

    pub(super) fn check_process(&self) -> Result<(), Error> {
        if self.is_inherited() { Err(forked()) } else { Ok(()) }
    }

    /// For a long series of short waits.
    pub(super) fn check_interrupt(&self) -> Result<(), Error> {
        let interrupted = self.interrupted.as_ref().is_some_and(|interrupted| interrupted());
        if interrupted { Err(Error::Interrupted) } else { Ok(()) }
    }

    pub(super) fn channel(&self) -> Result<Channel, Error> {
        self.check_process()?;
        self.channel.clone().ok_or_else(|| self.lost())
    }

    fn lost(&self) -> Error {
        Error::Connection(format!("the connection to the server {} was lost", self.address()))
    }

    /// Drives the connection until `call` completes, the deadline passes or the owner interrupts.
    pub(super) fn wait<T>(
        &self,
        deadline: Duration,
        call: impl Future<Output = T>,
    ) -> Result<T, Error> {
        self.check_process()?;
        let runtime = self.runtime.as_ref().ok_or_else(|| self.lost())?;
        // Slices are counted in place of the clock, which runs on while a process is suspended.
        let (mut call, mut waited) = (pin!(call), Duration::ZERO);
        let interval = match self.interrupted {
            Some(_) => INTERRUPT_CHECK_INTERVAL,
            None => DEADLINE_CHECK_INTERVAL,
        };
        while waited < deadline {
            let slice = async { tokio::time::timeout(interval, &mut call).await };
            if let Ok(result) = runtime.block_on(slice) {
                return Ok(result);
            }
            self.check_interrupt()?;
            waited += interval;
        }
        Err(Error::Connection(format!("{} did not answer within {deadline:?}", self.address())))
    }
}

fn forked() -> Error {
    Error::OutOfOrder(
        "a forked process cannot use its parent's connection; make a new env here".into(),
    )
}

impl Drop for Connection {
    fn drop(&mut self) {
        if self.is_inherited() {
            // Dropping them would take the socket out of the epoll set that the parent shares.
            std::mem::forget((self.channel.take(), self.runtime.take()));
        }
        self.close();
    }
}

/// The content of a response, if its server means by each request what we do.
pub(super) fn content<T>(response: tonic::Response<T>) -> Result<T, Error> {
    let (header, ours) = crate::wire::REVISION;
    let is_ours = response.metadata().get(header).is_some_and(|revision| revision == ours);
    if is_ours { Ok(response.into_inner()) } else { Err(Error::Incompatible) }
}
