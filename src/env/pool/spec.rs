use serde::{Deserialize, Serialize};

use crate::env::within;
use crate::env::{Config, Env, Episode, Error, Info, Levels, Settings, check_memory};

pub const ENVS_MAX: usize = 1 << 24;

/// What becomes of an env whose episode ends. These are Gymnasium's three modes.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::VariantArray,
)]
pub enum Autoreset {
    /// Its next step ignores the action and starts an episode.
    #[default]
    NextStep,
    /// The step that ends the episode also starts the next.
    SameStep,
    /// It must be reset before the pool can step again.
    Disabled,
}

/// All that is fixed for the life of a pool.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PoolSpec {
    pub config: Config,
    pub num_envs: usize,
    pub autoreset: Autoreset,
    /// The length of one env's observation.
    pub observation_bytes: usize,
    /// As snapshots hold them.
    pub(crate) settings_json: String,
}

impl PoolSpec {
    /// # Errors
    /// [`Error::Invalid`] if a setting or `num_envs` is out of range.
    #[expect(clippy::missing_panics_doc, reason = "checked settings always have a JSON form")]
    pub fn new(settings: &Settings, num_envs: i64, autoreset: Autoreset) -> Result<Self, Error> {
        let mut config = Config::new(settings)?;
        // Spelled out, so that a snapshot or a server of any release takes it to mean the same.
        config.levels.get_or_insert(Levels::DEFAULT);
        let num_envs = within("num_envs", num_envs, 1..=ENVS_MAX as i64)?;
        Ok(Self {
            observation_bytes: config.observation.bytes(config.size),
            settings_json: serde_json::to_string(&config.settings())
                .expect("settings are plain data"),
            config,
            num_envs,
            autoreset,
        })
    }

    /// The most that the arrays of one step can take up.
    pub fn batch_bytes(&self) -> u64 {
        let row_bytes = self.observation_bytes + size_of::<Info>() + size_of::<f64>() + 2;
        let rows_an_env = if self.autoreset == Autoreset::SameStep { 2 } else { 1 };
        (row_bytes as u64 * rows_an_env).saturating_mul(self.num_envs as u64)
    }

    /// The memory of the envs and their settings. Boards that are `observed` may have thicker walls.
    pub fn envs_bytes(&self, observed: bool) -> u64 {
        let env_bytes = Env::memory_bytes(&self.config, self.margin(observed)) as u64;
        env_bytes * self.num_envs as u64 + 2 * self.settings_json.len() as u64
    }

    pub(crate) fn margin(&self, observed: bool) -> u16 {
        if observed { self.config.observation.margin() } else { 1 }
    }

    /// Checks that this process can hold the envs and two batches: one being written and one read.
    pub(crate) fn check_memory(&self) -> Result<(), Error> {
        let bytes = self.envs_bytes(true) + 2 * self.batch_bytes();
        check_memory(bytes, "these envs", "lower num_envs or size")
    }

    /// As [`Config::step_nanos`].
    pub fn step_nanos(&self, observed: bool) -> u64 {
        self.config.step_nanos(observed)
    }

    /// Checks that these episodes can take these actions.
    pub(crate) fn check_step<'a>(
        &self,
        actions: &[u8],
        mut episodes: impl Iterator<Item = &'a Episode>,
    ) -> Result<(), Error> {
        if actions.len() != self.num_envs {
            let (wanted, given) = (self.num_envs, actions.len());
            return Err(Error::Invalid(format!(
                "actions must have one entry an env, so {wanted}, not {given}"
            )));
        }
        self.config.actions.check(actions)?;
        if self.autoreset == Autoreset::Disabled
            && let Some(index) = episodes.position(Episode::has_ended)
        {
            return Err(Error::NeedsReset(format!(
                "the episode of env {index} has ended; reset it before a step"
            )));
        }
        Ok(())
    }

    /// Checks a list of envs, where `None` means all.
    ///
    /// # Errors
    /// [`Error::Invalid`] if one names no env of the pool.
    pub fn check_indices(&self, indices: Option<&[i64]>) -> Result<Vec<usize>, Error> {
        match indices {
            None => Ok((0..self.num_envs).collect()),
            Some(indices) => {
                indices.iter().map(|&index| self.check_index("each of indices", index)).collect()
            }
        }
    }

    /// Checks the index of an env, which the message calls `name`.
    ///
    /// # Errors
    /// [`Error::Invalid`] if it names no env of the pool.
    pub fn check_index(&self, name: &str, index: i64) -> Result<usize, Error> {
        within(name, index, 0..=self.num_envs as i64 - 1)
    }
}
