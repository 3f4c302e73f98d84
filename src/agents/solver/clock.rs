use std::time::{Duration, Instant};

/// Work between looks at the time, in units of about a nanosecond.
const WORK_BETWEEN_LOOKS: usize = 100_000;
/// Asking may have to wait for Python's lock.
const ASKING_PERIOD: Duration = Duration::from_millis(20);

pub enum Stop {
    TimeUp,
    Interrupted,
}

/// Tells a search when to stop.
pub struct Clock<'a> {
    started: Instant,
    limit: Duration,
    next_asking: Duration,
    work_left: usize,
    interrupted: &'a mut dyn FnMut() -> bool,
}

impl<'a> Clock<'a> {
    pub fn new(limit: Duration, interrupted: &'a mut dyn FnMut() -> bool) -> Self {
        let started = Instant::now();
        Self { started, limit, next_asking: ASKING_PERIOD, work_left: 0, interrupted }
    }

    /// Takes note of work that lasts very roughly this many nanoseconds.
    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<(), Stop> {
        self.work_left = self.work_left.saturating_sub(work);
        if self.work_left == 0 { self.look() } else { Ok(()) }
    }

    #[cold]
    fn look(&mut self) -> Result<(), Stop> {
        self.work_left = WORK_BETWEEN_LOOKS;
        let elapsed = self.started.elapsed();
        if elapsed >= self.next_asking {
            self.next_asking = elapsed + ASKING_PERIOD;
            if (self.interrupted)() {
                return Err(Stop::Interrupted);
            }
        }
        if elapsed >= self.limit { Err(Stop::TimeUp) } else { Ok(()) }
    }
}
