//! Holds an env's pool, and lends it to another thread for the step between `send` and `recv`.
//!
//! The pool is in one place at a time, and Ctrl-C cannot strike between two statements here, so
//! nothing can disagree about whether a step is in flight.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{mem, process, thread};

use dummy_snake::agents::TrackedPool;
use dummy_snake::env::{Error, Finals, Pool};

use crate::arrays::BatchArrays;
use crate::interrupts::interrupted;

const INTERRUPT_CHECK_INTERVAL: Duration = Duration::from_millis(50);

pub type Stepped = Box<(BatchArrays, Result<Finals, Error>)>;

enum Place {
    Here(Box<TrackedPool>),
    /// The worker is stepping it.
    Away,
    /// The step is done, and its result has not been collected.
    Back(Box<TrackedPool>, Stepped),
    Closed,
}

pub struct PoolSlot {
    place: Place,
    worker: Option<Worker>,
}

/// A thread that ends when this is dropped.
struct Worker {
    steps: Sender<(Box<TrackedPool>, BatchArrays)>,
    results: Receiver<(Box<TrackedPool>, Stepped)>,
    process: u32,
}

impl Worker {
    fn start() -> Option<Self> {
        let ((steps, to_do), (done, results)) = (mpsc::channel(), mpsc::channel());
        let work = move || {
            to_do.into_iter().try_for_each(
                |(mut pool, mut arrays): (Box<TrackedPool>, BatchArrays)| {
                    let finals = pool.recv(arrays.rows());
                    done.send((pool, Box::new((arrays, finals)))).ok()
                },
            )
        };
        thread::Builder::new().name("snake-send".into()).spawn(work).ok()?;
        Some(Self { steps, results, process: process::id() })
    }
}

impl PoolSlot {
    pub fn new(pool: TrackedPool) -> Self {
        Self { place: Place::Here(pool.into()), worker: None }
    }

    pub fn get(&mut self) -> Result<&mut TrackedPool, Error> {
        match &mut self.place {
            Place::Here(pool) => Ok(pool),
            Place::Away | Place::Back(..) => Err(Error::step_in_flight()),
            Place::Closed => Err(Error::OutOfOrder("the env is closed; make another".into())),
        }
    }

    /// Finishes the step that has been sent on another thread. Without one, `recv` does it here.
    pub fn step_in_background(&mut self, arrays: BatchArrays) {
        self.forget_inherited_worker();
        self.worker = self.worker.take().or_else(Worker::start);
        if let Some(worker) = &self.worker
            && let Place::Here(pool) = mem::replace(&mut self.place, Place::Away)
        {
            worker.steps.send((pool, arrays)).ok();
        }
    }

    pub fn is_in_background(&self) -> bool {
        matches!(self.place, Place::Away | Place::Back(..))
    }

    /// The result of the step in the background.
    pub fn collect(&mut self) -> Result<Stepped, Error> {
        self.wait()?;
        let Place::Back(pool, stepped) = mem::replace(&mut self.place, Place::Closed) else {
            unreachable!("a step was in the background")
        };
        self.place = Place::Here(pool);
        Ok(stepped)
    }

    /// Makes a reset or a restore. If it `sets_all` envs, it takes the place of a step's result.
    pub fn restart(
        &mut self,
        sets_all: bool,
        call: impl FnOnce(&mut TrackedPool) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if sets_all {
            self.wait()?;
            if let Place::Back(pool, _) = &mut self.place {
                return call(pool).and_then(|()| self.collect().map(drop));
            }
        }
        call(self.get()?)
    }

    pub fn close(&mut self) {
        self.forget_inherited_worker();
        (self.place, self.worker) = (Place::Closed, None);
    }

    fn wait(&mut self) -> Result<(), Error> {
        self.forget_inherited_worker();
        while let Place::Away = self.place {
            let lost = "the step in flight was lost with its thread, as in a forked process";
            match self
                .worker
                .as_ref()
                .map(|worker| worker.results.recv_timeout(INTERRUPT_CHECK_INTERVAL))
            {
                Some(Ok((pool, stepped))) => self.place = Place::Back(pool, stepped),
                Some(Err(RecvTimeoutError::Timeout)) if !interrupted() => {}
                Some(Err(RecvTimeoutError::Timeout)) => return Err(Error::Interrupted),
                _ => return Err(Error::OutOfOrder(format!("{lost}; make a new env here"))),
            }
        }
        Ok(())
    }

    /// A thread does not survive `fork`, and may have held a lock of its channels at that moment.
    fn forget_inherited_worker(&mut self) {
        mem::forget(self.worker.take_if(|worker| worker.process != process::id()));
    }
}

impl Drop for PoolSlot {
    fn drop(&mut self) {
        self.forget_inherited_worker();
    }
}
