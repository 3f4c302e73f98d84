//! Many grades in a few numbers.

use std::fmt;

use serde::{Serialize, Serializer};
use strum::VariantArray;

use super::{Grade, Verdict};
use crate::run::{ClusteredMean, Fingerprint};

type VerdictCounts = [u64; Verdict::VARIANTS.len()];

#[derive(Debug, Default)]
pub struct Totals {
    errors: u64,
    verdicts: VerdictCounts,
    rewards: ClusteredMean,
    progress: f64,
}

/// The means are `None` if they are of no replies.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// The rows with an error too.
    pub replies: u64,
    pub errors: u64,
    pub mean_reward: Option<f64>,
    /// Half the width of that mean's 95% confidence interval.
    pub reward_ci95: Option<f64>,
    pub mean_progress: Option<f64>,
    #[serde(serialize_with = "by_name")]
    pub verdicts: VerdictCounts,
}

fn by_name<S: Serializer>(counts: &VerdictCounts, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(Verdict::VARIANTS.iter().zip(counts))
}

impl Totals {
    pub fn count(&mut self, result: &Result<(Grade, Fingerprint), String>) {
        let Ok((grade, task)) = result else { return self.errors += 1 };
        self.verdicts[grade.verdict as usize] += 1;
        self.rewards.add(*task, grade.reward);
        self.progress += grade.progress;
    }

    pub fn summary(&self) -> Summary {
        let graded = self.rewards.count();
        Summary {
            replies: graded + self.errors,
            errors: self.errors,
            mean_reward: self.rewards.mean(),
            reward_ci95: self.rewards.ci95(),
            mean_progress: (graded > 0).then(|| self.progress / graded as f64),
            verdicts: self.verdicts,
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:<14} {:>10}", "replies", self.replies)?;
        let verdicts = Verdict::VARIANTS.iter().map(|verdict| verdict.name()).zip(self.verdicts);
        for (name, count) in [("errors", self.errors)].into_iter().chain(verdicts) {
            let percent = 100.0 * count as f64 / self.replies.max(1) as f64;
            if count > 0 {
                writeln!(f, "{name:<14} {count:>10} {percent:>7.2}%")?;
            }
        }
        let Some((reward, progress)) = self.mean_reward.zip(self.mean_progress) else {
            return Ok(());
        };
        let interval =
            self.reward_ci95.map_or(String::new(), |half| format!(" ±{half:.3} (95% CI)"));
        writeln!(f, "{:<14} {progress:>10.3}", "mean progress")?;
        writeln!(f, "{:<14} {reward:>10.3}{interval}", "mean reward")
    }
}
