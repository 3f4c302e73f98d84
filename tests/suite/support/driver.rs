//! A pool of any kind, with the arrays that it fills.

use dummy_snake::client::{Connection, RemotePool};
use dummy_snake::env::{
    Autoreset, Batch, Error, Finals, LocalPool, Pool, PoolSpec, Reset, Settings, Start,
};

use super::players::Wanderer;
use super::server::Server;

pub const MODES: [Autoreset; 3] = [Autoreset::NextStep, Autoreset::SameStep, Autoreset::Disabled];

/// Where pools live.
pub enum Host {
    InProcess,
    Remote(Server),
}

impl Host {
    pub fn open(&self, spec: &PoolSpec, threads: Option<i64>) -> Result<Driver, Error> {
        Ok(match self {
            Self::InProcess => Driver::new(LocalPool::new(spec.clone(), threads)?),
            Self::Remote(server) => {
                let connection = Connection::open(&server.address.clone().into())?;
                Driver::new(RemotePool::new(connection, spec.clone(), threads)?)
            }
        })
    }

    pub fn pool(&self, settings: &Settings, num_envs: i64, autoreset: Autoreset) -> Driver {
        self.open(&PoolSpec::new(settings, num_envs, autoreset).unwrap(), None).unwrap()
    }
}

pub struct Driver {
    pub pool: Box<dyn Pool>,
    pub batch: Batch,
}

impl Driver {
    pub fn new(pool: impl Pool + 'static) -> Self {
        Self { batch: Batch::new(pool.spec()), pool: Box::new(pool) }
    }

    /// Spoils the arrays, so that an element which a call leaves unwritten shows.
    fn spoil(&mut self) {
        let batch = &mut self.batch;
        batch.observations.fill(0xFF);
        batch.rewards.fill(f64::NAN);
        batch.action_mask.fill(-1);
        for flags in [&mut batch.terminated, &mut batch.truncated] {
            flags.fill(true);
        }
        for numbers in &mut batch.info {
            numbers.fill(-1);
        }
    }

    pub fn reset(&mut self, reset: &Reset) -> Result<Batch, Error> {
        self.spoil();
        self.pool.reset(reset, self.batch.rows())?;
        Ok(self.batch.clone())
    }

    pub fn step(&mut self, actions: &[u8]) -> Result<(Batch, Finals), Error> {
        self.pool.send(actions)?;
        self.recv()
    }

    pub fn recv(&mut self) -> Result<(Batch, Finals), Error> {
        self.spoil();
        let finals = self.pool.recv(self.batch.rows())?;
        Ok((self.batch.clone(), finals))
    }

    pub fn observe(&mut self) -> Result<Batch, Error> {
        self.spoil();
        self.pool.observe(self.batch.rows())?;
        Ok(self.batch.clone())
    }

    pub fn actions(&self, player: &mut Wanderer) -> Vec<u8> {
        let masks = self.batch.action_mask.chunks(self.pool.spec().config.actions.count());
        masks.map(|mask| player.action(mask)).collect()
    }

    /// The reset that must come before the next step, if any.
    pub fn due_reset(&self) -> Option<Reset> {
        let (spec, batch) = (self.pool.spec(), &self.batch);
        let ended = (0..spec.num_envs).filter(|&env| batch.terminated[env] || batch.truncated[env]);
        let starts: Vec<_> = ended.map(|env| start(env as i64)).collect();
        (spec.autoreset == Autoreset::Disabled && !starts.is_empty()).then(|| reset_of(starts))
    }
}

pub fn start(index: i64) -> Start {
    Start { index, ..Start::default() }
}

pub fn reset_of(starts: impl IntoIterator<Item = Start>) -> Reset {
    Reset { seed: None, starts: starts.into_iter().collect() }
}

/// Asserts that a call was refused with this kind of error, and that the message has these words.
macro_rules! assert_refused {
    ($result:expr, $kind:ident, $words:expr) => {
        match $result.map(drop) {
            Err(dummy_snake::env::Error::$kind(message)) if message.contains($words) => {}
            other => panic!("expected {} with {:?}, got {other:?}", stringify!($kind), $words),
        }
    };
}
pub(crate) use assert_refused;

/// Makes a test of each rule in-process, over TCP and over a Unix socket.
macro_rules! on_every_host {
    ($($rule:ident),* $(,)?) => {$(
        mod $rule {
            use super::*;

            #[test]
            fn in_process() {
                $rule(&Host::InProcess);
            }

            #[test]
            fn tcp() {
                $rule(&Host::Remote(crate::support::server::Server::tcp()));
            }

            #[test]
            #[cfg(unix)]
            fn unix() {
                $rule(&Host::Remote(crate::support::server::Server::unix()));
            }
        }
    )*};
}
pub(crate) use on_every_host;
