//! A pool's whole life in a bounded number of points, and its pace.

use std::time::{Duration, Instant};

use super::Tally;

const POINTS_MAX: usize = 128;
const FIRST_SPAN: Duration = Duration::from_millis(250);
/// The pace is taken over one to two of these.
const PACE_SPAN: Duration = Duration::from_secs(2);
/// A pool that has not stepped for this long is idle.
const IDLE_AFTER: Duration = Duration::from_secs(5);

/// The episodes that ended in a span of time, and the pool's steps by the end of it.
#[derive(Clone, Copy)]
pub struct Point {
    pub steps: u64,
    pub tally: Tally,
}

#[derive(Clone)]
pub struct History {
    /// The steps of all envs.
    pub steps: u64,
    pub episodes: u64,
    /// Each has at least one episode.
    pub points: Vec<Point>,
    span: Duration,
    point_began: Instant,
    created: Instant,
    last_step: Instant,
    /// Two earlier times, each with the steps until then.
    marks: [(Instant, u64); 2],
}

impl History {
    pub const MEMORY_BYTES: u64 = (POINTS_MAX * size_of::<Point>()) as u64;

    pub fn new(now: Instant) -> Self {
        Self {
            steps: 0,
            episodes: 0,
            points: Vec::new(),
            span: FIRST_SPAN,
            point_began: now,
            created: now,
            last_step: now,
            marks: [(now, 0); 2],
        }
    }

    pub fn add(&mut self, steps: u64, tally: Tally, now: Instant) {
        if now - self.last_step >= IDLE_AFTER {
            self.marks = [(now, self.steps); 2];
        } else if now - self.marks[1].0 >= PACE_SPAN {
            self.marks = [self.marks[1], (now, self.steps)];
        }
        self.last_step = now;
        self.steps += steps;
        if tally.episodes() == 0 {
            return;
        }
        self.episodes += tally.episodes();
        match self.points.last_mut().filter(|_| now - self.point_began < self.span) {
            Some(point) => {
                point.steps = self.steps;
                point.tally += tally;
            }
            None => {
                if self.points.len() == POINTS_MAX {
                    self.halve();
                }
                self.points.push(Point { steps: self.steps, tally });
                self.point_began = now;
            }
        }
    }

    fn halve(&mut self) {
        for index in 0..POINTS_MAX / 2 {
            let (earlier, mut later) = (self.points[2 * index], self.points[2 * index + 1]);
            later.tally += earlier.tally;
            self.points[index] = later;
        }
        self.points.truncate(POINTS_MAX / 2);
        self.span *= 2;
    }

    /// The last two points, since the last alone may have only just begun.
    pub fn recent(&self) -> Tally {
        let mut recent = Tally::default();
        self.points.iter().rev().take(2).for_each(|point| recent += point.tally);
        recent
    }

    pub fn steps_per_sec(&self, now: Instant) -> f64 {
        let (since, steps) = self.marks[0];
        match now - self.last_step < IDLE_AFTER {
            true => (self.steps - steps) as f64 / (now - since).max(FIRST_SPAN).as_secs_f64(),
            false => 0.0,
        }
    }

    pub fn age(&self, now: Instant) -> Duration {
        now - self.created
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ONE_EPISODE: Tally = Tally { endings: [0, 1, 0, 0, 0], moves: 3, apples: 2 };

    #[test]
    fn a_week_of_episodes_fits_and_none_is_lost() {
        let (start, seconds) = (Instant::now(), 7 * 24 * 60 * 60);
        let mut history = History::new(start);
        (1..=seconds).for_each(|at| history.add(10, ONE_EPISODE, start + Duration::from_secs(at)));
        assert!(history.points.len() >= POINTS_MAX / 2 && history.points.capacity() <= POINTS_MAX);
        assert_eq!(history.points.iter().map(|point| point.tally.moves).sum::<u64>(), 3 * seconds);
        assert!(history.points.is_sorted_by_key(|point| point.steps));
        assert_eq!(history.points.last().map(|point| point.steps), Some(10 * seconds));
    }

    #[test]
    fn the_pace_is_that_of_the_last_seconds_and_zero_when_idle() {
        let start = Instant::now();
        let (mut history, at) = (History::new(start), |tick: u32| start + FIRST_SPAN * tick);
        (0..100).for_each(|tick| history.add(1, Tally::default(), at(tick)));
        (100..200).for_each(|tick| history.add(25, Tally::default(), at(tick)));
        assert_eq!(history.steps_per_sec(at(200)), 100.0);
        assert_eq!(history.steps_per_sec(at(200) + IDLE_AFTER), 0.0);
    }
}
