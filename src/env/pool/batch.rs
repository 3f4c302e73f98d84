//! The arrays that a reset or a step fills, with one row an env.

use crate::env::{Actions, Config, Episode, Info, InfoColumn, InfoColumns, PoolSpec};
use crate::game::Board;

/// Arrays that the caller owns. A call overwrites every element.
#[derive(Debug)]
pub struct Rows<'a> {
    pub observations: &'a mut [u8],
    pub rewards: &'a mut [f64],
    pub terminated: &'a mut [bool],
    pub truncated: &'a mut [bool],
    pub info: InfoColumns<&'a mut [i64]>,
    pub action_mask: &'a mut [i8],
}

impl<'a> Rows<'a> {
    /// Fills the rows from `first_row` on from these envs.
    pub(crate) fn write(
        &mut self,
        spec: &PoolSpec,
        first_row: usize,
        envs: &[impl AsRef<Episode>],
    ) {
        self.write_columns(spec, first_row, envs);
        self.write_observations(
            spec,
            (first_row..).zip(envs.iter().map(|env| &env.as_ref().board)),
        );
    }

    /// Fills these rows from the episodes of the same numbers.
    #[cfg(feature = "client")]
    pub(crate) fn write_chosen(&mut self, spec: &PoolSpec, rows: &[usize], episodes: &[Episode]) {
        for &row in rows {
            self.write_columns_inline(spec, row, std::slice::from_ref(&episodes[row]));
        }
        self.write_observations(spec, rows.iter().map(|&row| (row, &episodes[row].board)));
    }

    /// Draws each board into its row.
    #[inline(never)]
    pub(crate) fn write_observations<'b>(
        &mut self,
        spec: &PoolSpec,
        boards: impl Iterator<Item = (usize, &'b Board)>,
    ) {
        spec.config.observation.write_each(boards, self.observations, spec.observation_bytes);
    }

    /// Fills everything but the observations.
    #[inline(never)]
    pub(crate) fn write_columns(
        &mut self,
        spec: &PoolSpec,
        first_row: usize,
        envs: &[impl AsRef<Episode>],
    ) {
        self.write_columns_inline(spec, first_row, envs);
    }

    #[inline(always)]
    fn write_columns_inline(
        &mut self,
        spec: &PoolSpec,
        first_row: usize,
        envs: &[impl AsRef<Episode>],
    ) {
        let config = &spec.config;
        match config.actions {
            Actions::Relative => {
                self.write_columns_for::<3>(config, Actions::Relative, first_row, envs)
            }
            Actions::Absolute => {
                self.write_columns_for::<4>(config, Actions::Absolute, first_row, envs)
            }
        }
    }

    /// `actions` and their count are constants in each copy of this.
    #[inline(always)]
    fn write_columns_for<const CHOICES: usize>(
        &mut self,
        config: &Config,
        actions: Actions,
        first_row: usize,
        envs: &[impl AsRef<Episode>],
    ) {
        let count = envs.len();
        let rewards = &mut self.rewards[first_row..][..count];
        let terminated = &mut self.terminated[first_row..][..count];
        let truncated = &mut self.truncated[first_row..][..count];
        let mut info = self.info.each_mut().map(|column| &mut column[first_row..][..count]);
        let masks = &mut self.action_mask.as_chunks_mut::<CHOICES>().0[first_row..][..count];
        for row in 0..count {
            let episode = envs[row].as_ref();
            (rewards[row], terminated[row], truncated[row]) = episode.result(config);
            for column in InfoColumn::ALL {
                info[column][row] = column.of(episode);
            }
            masks[row].copy_from_slice(&episode.action_mask(actions)[..CHOICES]);
        }
    }

    /// Gives each env whose episode was replaced the reward and flags of that episode's last step.
    pub(crate) fn write_ends(&mut self, finals: &Finals) {
        for (&row, &result) in finals.indices.iter().zip(&finals.results) {
            (self.rewards[row], self.terminated[row], self.truncated[row]) = result;
        }
    }

    /// The same arrays, for a shorter time.
    pub fn reborrow(&mut self) -> Rows<'_> {
        Rows {
            observations: self.observations,
            rewards: self.rewards,
            terminated: self.terminated,
            truncated: self.truncated,
            info: self.info.each_mut().map(|column| &mut **column),
            action_mask: self.action_mask,
        }
    }

    /// Splits off the first `count` rows.
    pub fn take(&mut self, spec: &PoolSpec, count: usize) -> Self {
        fn front<'a, T>(array: &mut &'a mut [T], count: usize) -> &'a mut [T] {
            array.split_off_mut(..count).expect("the arrays have a row for every env")
        }
        Self {
            observations: front(&mut self.observations, count * spec.observation_bytes),
            rewards: front(&mut self.rewards, count),
            terminated: front(&mut self.terminated, count),
            truncated: front(&mut self.truncated, count),
            info: self.info.each_mut().map(|column| front(column, count)),
            action_mask: front(&mut self.action_mask, count * spec.config.actions.count()),
        }
    }
}

/// Storage for [`Rows`].
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    pub observations: Vec<u8>,
    pub rewards: Vec<f64>,
    pub terminated: Vec<bool>,
    pub truncated: Vec<bool>,
    pub info: InfoColumns<Vec<i64>>,
    pub action_mask: Vec<i8>,
}

impl Batch {
    pub fn new(spec: &PoolSpec) -> Self {
        let count = spec.num_envs;
        Self {
            observations: vec![0; count * spec.observation_bytes],
            rewards: vec![0.0; count],
            terminated: vec![false; count],
            truncated: vec![false; count],
            info: InfoColumn::ALL.map(|_| vec![0; count]),
            action_mask: vec![0; count * spec.config.actions.count()],
        }
    }

    pub fn rows(&mut self) -> Rows<'_> {
        Rows {
            observations: &mut self.observations,
            rewards: &mut self.rewards,
            terminated: &mut self.terminated,
            truncated: &mut self.truncated,
            info: self.info.each_mut().map(Vec::as_mut_slice),
            action_mask: &mut self.action_mask,
        }
    }
}

/// The last observation and info of each episode that same-step autoreset replaced.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finals {
    /// The envs, in rising order.
    pub indices: Vec<usize>,
    pub observations: Vec<u8>,
    pub infos: Vec<Info>,
    /// The reward and the two flags of each last step.
    pub(crate) results: Vec<(f64, bool, bool)>,
}

impl Finals {
    /// Whether the episode at this place among them was terminated, and not only truncated.
    pub fn terminated(&self, place: usize) -> bool {
        self.results[place].1
    }
}

impl FromIterator<Finals> for Finals {
    fn from_iter<I: IntoIterator<Item = Finals>>(parts: I) -> Self {
        let joined = parts.into_iter().reduce(|mut all, part| {
            all.indices.extend(part.indices);
            all.observations.extend(part.observations);
            all.infos.extend(part.infos);
            all.results.extend(part.results);
            all
        });
        joined.unwrap_or_default()
    }
}
