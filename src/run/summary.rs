use std::fmt;

use serde::Serialize;

use super::{Plan, Statistics, Totals};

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

impl Endings {
    pub(crate) fn named(self) -> [(&'static str, u64); 5] {
        let Self { wall, body, cleared, timeout, running } = self;
        [
            ("cleared", cleared),
            ("wall", wall),
            ("body", body),
            ("timeout", timeout),
            ("running", running),
        ]
    }
}

/// From the counts by the number of the ending.
impl From<[u64; 5]> for Endings {
    fn from([running, wall, body, cleared, timeout]: [u64; 5]) -> Self {
        Self { wall, body, cleared, timeout, running }
    }
}

impl Summary {
    pub fn new(plan: &Plan, totals: &Totals) -> Self {
        let endings @ Endings { wall, body, cleared, .. } = totals.endings.into();
        let (episodes, steps) = (totals.episodes(), totals.steps.sum());
        let no_level_repeats = plan.config.levels.is_none_or(|levels| episodes <= levels.count);
        let [episode_steps, episode_apples] =
            [&totals.steps, &totals.apples].map(|tally| Statistics::new(tally, no_level_repeats));
        let reward = plan.config.rewards.total(steps, totals.apples.sum(), wall + body, cleared);
        Self {
            seed: plan.seed,
            episodes,
            steps,
            cleared,
            mean_steps: episode_steps.map(|steps| steps.mean),
            mean_apples: episode_apples.map(|apples| apples.mean),
            mean_reward: (episodes > 0).then(|| reward / episodes as f64),
            endings,
            episode_steps,
            episode_apples,
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} episodes from seed {}, {} steps", self.episodes, self.seed, self.steps)?;
        let (Some(steps), Some(apples), Some(reward)) =
            (self.episode_steps, self.episode_apples, self.mean_reward)
        else {
            return Ok(());
        };
        let endings = self.endings.named();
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
