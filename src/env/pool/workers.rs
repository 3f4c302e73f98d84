//! Threads for large batches.

use std::sync::Mutex;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::env::within;
use crate::env::{Episode, Error, PoolSpec, Rows};
use crate::platform::cores;

/// How many threads a pool may use, the caller's included.
#[derive(Clone, Copy, Debug)]
pub struct Workers {
    threads: usize,
}

impl Workers {
    /// A thread must get this much work to repay waking it.
    pub const SHARD_MIN_NANOS: u64 = 100_000;

    /// `None` means one thread a core.
    ///
    /// # Errors
    /// [`Error::Invalid`] unless the number is from 1 to 1,024.
    pub fn new(threads: Option<i64>) -> Result<Self, Error> {
        Ok(Self {
            threads: threads.map_or(Ok(cores()), |threads| within("threads", threads, 1..=1024))?,
        })
    }

    pub fn threads(self) -> usize {
        self.threads
    }

    /// How many envs each thread takes, when one env costs about `nanos`.
    pub fn shard_envs(self, num_envs: usize, nanos: u64) -> usize {
        let worthwhile =
            (num_envs as u64 * nanos / Self::SHARD_MIN_NANOS).clamp(1, self.threads as u64);
        num_envs.div_ceil(worthwhile as usize)
    }

    /// Works on the first shard here and on the others in parallel.
    pub fn run<T: Send>(shards: &mut [T], work: impl Fn(&mut T) + Sync) {
        match shards {
            [first, others @ ..] if !others.is_empty() => match helpers() {
                Some(helpers) => helpers.in_place_scope(|scope| {
                    others.iter_mut().for_each(|shard| scope.spawn(|_| work(shard)));
                    work(first);
                }),
                None => shards.iter_mut().for_each(work),
            },
            _ => shards.iter_mut().for_each(work),
        }
    }

    /// Fills the rows of all envs when none has moved.
    pub(crate) fn observe(
        self,
        spec: &PoolSpec,
        envs: &[impl AsRef<Episode> + Sync],
        mut rows: Rows,
    ) {
        let shard_envs = self.shard_envs(envs.len(), spec.step_nanos(true));
        let mut shards: Vec<_> =
            envs.chunks(shard_envs).map(|envs| (envs, rows.take(spec, envs.len()))).collect();
        Self::run(&mut shards, |(envs, rows)| {
            rows.write(spec, 0, envs);
            rows.rewards.fill(0.0);
        });
    }
}

/// This process's helper threads, started on first use. Threads do not survive `fork`, so a child
/// starts its own. A lock held at the fork is never released there, hence `try_lock`.
fn helpers() -> Option<&'static ThreadPool> {
    static HELPERS: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut helpers = HELPERS.try_lock().ok()?;
    let process = std::process::id();
    if helpers.is_none_or(|(owner, _)| owner != process) {
        let builder = ThreadPoolBuilder::new().num_threads(cores().max(2) - 1);
        let pool = builder.thread_name(|_| "snake-step".into()).build().ok()?;
        *helpers = Some((process, Box::leak(Box::new(pool))));
    }
    helpers.map(|(_, pool)| pool)
}
