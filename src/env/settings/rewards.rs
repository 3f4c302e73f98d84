use crate::env::episode::Event;
use crate::env::{Error, RewardsSetting};

/// The four rewards, and their sum for each thing that a step can do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rewards {
    pub apple: f64,
    pub crash: f64,
    pub step: f64,
    pub clear: f64,
    by_event: [f64; 5],
}

impl Rewards {
    pub(crate) fn new(setting: RewardsSetting) -> Result<Self, Error> {
        let finite = |name, reward: Option<f64>, usual| match reward.unwrap_or(usual) {
            reward if reward.is_finite() => Ok(reward),
            reward => {
                Err(Error::Invalid(format!("rewards.{name} must be a finite number, not {reward}")))
            }
        };
        let (apple, crash) =
            (finite("apple", setting.apple, 1.0)?, finite("crash", setting.crash, -1.0)?);
        let (step, clear) =
            (finite("step", setting.step, 0.0)?, finite("clear", setting.clear, 0.0)?);
        let by_event = [0.0, step, step + apple, step + apple + clear, step + crash];
        Ok(Self { apple, crash, step, clear, by_event })
    }

    pub(crate) fn setting(&self) -> RewardsSetting {
        let Self { apple, crash, step, clear, .. } = *self;
        RewardsSetting {
            apple: Some(apple),
            crash: Some(crash),
            step: Some(step),
            clear: Some(clear),
        }
    }

    /// The sum of the rewards of these many steps, apples, crashes and cleared boards.
    pub fn total(&self, steps: u64, apples: u64, crashes: u64, clears: u64) -> f64 {
        let parts =
            [(self.step, steps), (self.apple, apples), (self.crash, crashes), (self.clear, clears)];
        parts.iter().fold(0.0, |sum, &(reward, count)| sum + reward * count as f64)
    }

    #[inline(always)]
    pub(crate) fn of(&self, event: Event) -> f64 {
        self.by_event[event as usize]
    }
}
