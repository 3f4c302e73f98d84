use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use serde::Serialize;

use super::Tally;

/// A quantile is the least value that at least that share of the episodes do not exceed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Statistics {
    pub mean: f64,
    /// Half the width of the mean's 95% confidence interval, by Student's t. It needs at least
    /// two episodes, and is `None` if a run plays its levels more than once.
    pub ci95: Option<f64>,
    pub min: u64,
    pub p5: u64,
    pub p25: u64,
    pub p50: u64,
    pub p75: u64,
    pub p95: u64,
    pub p99: u64,
    pub max: u64,
}

impl Statistics {
    pub const PERCENTS: [u32; 8] = [0, 5, 25, 50, 75, 95, 99, 100];

    /// One for each of [`Self::PERCENTS`].
    pub fn quantiles(&self) -> [u64; 8] {
        [self.min, self.p5, self.p25, self.p50, self.p75, self.p95, self.p99, self.max]
    }

    /// There is an interval only if the values are `independent` draws.
    pub(crate) fn new(tally: &Tally, independent: bool) -> Option<Self> {
        let count: u64 = tally.iter().map(|(_, count)| count).sum();
        let quantile = |percent: u32| {
            let mut seen = 0;
            let reached = tally.iter().find(|&(_, more)| {
                seen += more;
                seen * 100 >= count * u64::from(percent)
            });
            reached.map(|(value, _)| value)
        };
        let mean = tally.sum() as f64 / count as f64;
        let square = |(value, count): (u64, u64)| {
            (value as f64 - mean) * (value as f64 - mean) * count as f64
        };
        let ci95 = (independent && count > 1).then(|| {
            let variance = tally.iter().map(square).sum::<f64>() / (count - 1) as f64;
            student_t_975(count - 1) * (variance / count as f64).sqrt()
        });
        let [min, p5, p25, p50, p75, p95, p99, max] = Self::PERCENTS.map(quantile);
        Some(Self {
            mean,
            ci95,
            min: min?,
            p5: p5?,
            p25: p25?,
            p50: p50?,
            p75: p75?,
            p95: p95?,
            p99: p99?,
            max: max?,
        })
    }
}

/// The mean of answers to some questions. Answers to one question are alike, so among several
/// questions each counts as one draw.
#[derive(Debug, Default)]
pub(crate) struct ClusteredMean {
    /// How many values each question has, and their sum.
    by_question: BTreeMap<Fingerprint, (u64, f64)>,
    squares: f64,
}

/// Stands for a value of any size.
pub type Fingerprint = [u64; 2];

pub(crate) fn fingerprint(value: impl Hash) -> Fingerprint {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    [0_u8, 1].map(|half| hasher.hash_one((half, &value)))
}

impl ClusteredMean {
    pub fn add(&mut self, question: Fingerprint, value: f64) {
        let (count, sum) = self.by_question.entry(question).or_default();
        (*count, *sum) = (*count + 1, *sum + value);
        self.squares += value * value;
    }

    pub fn count(&self) -> u64 {
        self.by_question.values().map(|(count, _)| count).sum()
    }

    pub fn mean(&self) -> Option<f64> {
        let sum: f64 = self.by_question.values().map(|(_, sum)| sum).sum();
        (self.count() > 0).then(|| sum / self.count() as f64)
    }

    /// Half the width of the mean's 95% confidence interval.
    pub fn ci95(&self) -> Option<f64> {
        let (questions, mean, count) = (self.by_question.values(), self.mean()?, self.count());
        let square = |&(count, sum): &(u64, f64)| (sum - mean * count as f64).powi(2);
        let (draws, squares) = match questions.len() {
            1 => (count, (self.squares - mean * mean * count as f64).max(0.0)),
            draws => (draws as u64, questions.map(square).sum()),
        };
        let error = || (squares * draws as f64 / (draws - 1) as f64).sqrt() / count as f64;
        (draws > 1).then(|| student_t_975(draws - 1) * error())
    }
}

/// The 97.5% point of Student's t to four figures: a short table, and then its series in 1/ν.
fn student_t_975(degrees: u64) -> f64 {
    const FIRST: [f64; 5] = [12.706, 4.303, 3.182, 2.776, 2.571];
    const SERIES: [f64; 5] = [1.959_964, 2.372_271, 2.822_499, 2.555_850, 1.589_534];
    let series = || SERIES.iter().rfold(0.0, |sum, term| sum / degrees as f64 + term);
    FIRST.get(degrees as usize - 1).copied().unwrap_or_else(series)
}
