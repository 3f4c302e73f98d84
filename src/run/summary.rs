use std::fmt;

use serde::Serialize;

use super::{Plan, Tally, Totals};

/// The results of a run. The means and statistics are `None` if no episode finished.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    pub seed: u64,
    pub episodes: u64,
    /// Of all episodes together.
    pub steps: u64,
    pub cleared: u64,
    pub mean_steps: Option<f64>,
    pub mean_apples: Option<f64>,
    pub mean_reward: Option<f64>,
    pub endings: Endings,
    pub episode_steps: Option<Statistics>,
    pub episode_apples: Option<Statistics>,
}

/// How many episodes ended in each way. `running` counts those that `max_episode_steps` cut short.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Endings {
    pub wall: u64,
    pub body: u64,
    pub cleared: u64,
    pub timeout: u64,
    pub running: u64,
}

/// A quantile is the least value that at least that share of the episodes do not exceed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Statistics {
    pub mean: f64,
    /// Half the width of the mean's 95% confidence interval, by Student's t. Needs two episodes.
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

impl Summary {
    pub fn new(plan: &Plan, totals: &Totals) -> Self {
        let [running, wall, body, cleared, timeout] = totals.endings;
        let (episodes, steps) = (totals.episodes(), totals.steps.sum());
        let (episode_steps, episode_apples) =
            (Statistics::new(&totals.steps), Statistics::new(&totals.apples));
        let reward = plan.config.rewards.total(steps, totals.apples.sum(), wall + body, cleared);
        Self {
            seed: plan.seed,
            episodes,
            steps,
            cleared,
            mean_steps: episode_steps.map(|steps| steps.mean),
            mean_apples: episode_apples.map(|apples| apples.mean),
            mean_reward: (episodes > 0).then(|| reward / episodes as f64),
            endings: Endings { wall, body, cleared, timeout, running },
            episode_steps,
            episode_apples,
        }
    }
}

impl Statistics {
    pub const PERCENTS: [u32; 8] = [0, 5, 25, 50, 75, 95, 99, 100];

    /// One for each of [`Self::PERCENTS`].
    pub fn quantiles(&self) -> [u64; 8] {
        [self.min, self.p5, self.p25, self.p50, self.p75, self.p95, self.p99, self.max]
    }

    fn new(tally: &Tally) -> Option<Self> {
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
        let ci95 = (count > 1).then(|| {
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

/// The 97.5% point of Student's t to four figures: a short table, and then its series in 1/ν.
fn student_t_975(degrees: u64) -> f64 {
    const FIRST: [f64; 5] = [12.706, 4.303, 3.182, 2.776, 2.571];
    const SERIES: [f64; 5] = [1.959_964, 2.372_271, 2.822_499, 2.555_850, 1.589_534];
    let series = || SERIES.iter().rfold(0.0, |sum, term| sum / degrees as f64 + term);
    FIRST.get(degrees as usize - 1).copied().unwrap_or_else(series)
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} episodes from seed {}, {} steps", self.episodes, self.seed, self.steps)?;
        let (Some(steps), Some(apples), Some(reward)) =
            (self.episode_steps, self.episode_apples, self.mean_reward)
        else {
            return Ok(());
        };
        let Endings { wall, body, cleared, timeout, running } = self.endings;
        let endings = [
            ("cleared", cleared),
            ("wall", wall),
            ("body", body),
            ("timeout", timeout),
            ("running", running),
        ];
        writeln!(f)?;
        for (name, count) in
            endings.into_iter().filter(|&(name, count)| count > 0 || name == "cleared")
        {
            writeln!(
                f,
                "{name:<8} {count:>12} {:>7.2}%",
                100.0 * count as f64 / self.episodes as f64
            )?;
        }
        write!(f, "\n{:<8} {:>12} {:>9}", "", "mean", "95% CI")?;
        ["min", "5%", "25%", "median", "75%", "95%", "99%", "max"]
            .iter()
            .try_for_each(|name| write!(f, " {name:>7}"))?;
        for (name, statistics @ Statistics { mean, ci95, .. }) in
            [("steps", steps), ("apples", apples)]
        {
            write!(
                f,
                "\n{name:<8} {mean:>12.3} {:>9}",
                ci95.map_or("-".into(), |half| format!("±{half:.3}"))
            )?;
            statistics.quantiles().iter().try_for_each(|value| write!(f, " {value:>7}"))?;
        }
        writeln!(f, "\n{:<8} {reward:>12.3}", "reward")
    }
}
