use serde::Deserialize;

use crate::env::{Apples, ApplesSetting, Episode, Error, Levels, PoolSpec, check_memory};

/// Which envs to reset, and how.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Reset {
    /// Env i gets `seed + i`, modulo 2^64. Without a seed, an env continues its own stream.
    pub seed: Option<u64>,
    /// The envs, in rising order. Empty means all.
    pub starts: Vec<Start>,
}

/// The reset of one env.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Start {
    pub index: i64,
    /// Takes the place of [`Reset::seed`].
    pub seed: Option<u64>,
    /// For this episode only.
    pub level: Option<i64>,
    /// For this episode only.
    pub apples: Option<ApplesSetting>,
}

/// The level and the apples of a [`Start`], checked.
pub(crate) struct Choice {
    pub level: Option<u64>,
    pub apples: Option<Apples>,
}

/// A [`Reset`] whose values fit its pool.
pub(crate) struct CheckedReset<'a> {
    pub reset: &'a Reset,
    /// One for each of the reset's starts.
    choices: Vec<Choice>,
}

impl Reset {
    pub fn seeded(seed: u64) -> Self {
        Self { seed: Some(seed), starts: Vec::new() }
    }

    /// How many of a pool's envs it resets.
    pub fn count(&self, num_envs: usize) -> usize {
        if self.starts.is_empty() { num_envs } else { self.starts.len() }
    }

    /// The envs of a reset that a pool has accepted, each with its seed if it gets one.
    pub fn seeds(&self, num_envs: usize) -> impl Iterator<Item = (usize, Option<u64>)> {
        let all = (0..if self.starts.is_empty() { num_envs } else { 0 }).map(|index| (index, None));
        let chosen = all.chain(self.starts.iter().map(|start| (start.index as usize, start.seed)));
        chosen.map(|(index, own)| {
            (index, own.or(self.seed.map(|seed| seed.wrapping_add(index as u64))))
        })
    }

    pub(crate) fn check(&self, spec: &PoolSpec) -> Result<CheckedReset<'_>, Error> {
        if !self.starts.is_sorted_by(|first, second| first.index < second.index) {
            return Err(Error::Invalid(
                "starts must be in rising order of index, with none repeated".into(),
            ));
        }
        let check = |start: &Start| {
            spec.check_index("the index of a start", start.index)?;
            let level = start.level.map(|level| Levels::check("level", level)).transpose();
            let apples = start.apples.as_ref().map(|apples| Apples::new(spec.config.size, apples));
            let of_env = |error| Error::Invalid(format!("env {}: {error}", start.index));
            Ok(Choice {
                level: level.map_err(of_env)?,
                apples: apples.transpose().map_err(of_env)?,
            })
        };
        let choices = self.starts.iter().map(check).collect::<Result<_, Error>>()?;
        Ok(CheckedReset { reset: self, choices })
    }
}

impl CheckedReset<'_> {
    /// Each env that it resets, with its seed if it gets one.
    pub fn starts(&self, num_envs: usize) -> impl Iterator<Item = (usize, Option<u64>, &Choice)> {
        static USUAL: Choice = Choice { level: None, apples: None };
        let choices = self.choices.iter().chain(std::iter::repeat(&USUAL));
        self.reset.seeds(num_envs).zip(choices).map(|((index, seed), choice)| (index, seed, choice))
    }

    /// Each env that gets apples of its own, and how many.
    pub fn apples(&self) -> impl Iterator<Item = (usize, u32)> + Clone {
        (self.reset.starts.iter().zip(&self.choices)).filter_map(|(start, choice)| {
            Some((start.index as usize, choice.apples.as_ref()?.count()))
        })
    }
}

/// Makes room for these envs to have this many apples each, or refuses if the memory is not there.
pub(crate) fn reserve_apples(
    envs: &mut [impl AsMut<Episode>],
    apples: impl Iterator<Item = (usize, u32)> + Clone,
) -> Result<(), Error> {
    let needed = |(index, count): (usize, u32)| {
        envs[index].as_mut().board.reserve_apples_bytes(count) as u64
    };
    if let bytes @ 1.. = apples.clone().map(needed).sum() {
        check_memory(bytes, "these apples", "give fewer")?;
        apples.for_each(|(index, count)| envs[index].as_mut().board.reserve_apples(count));
    }
    Ok(())
}
