//! Envs whose state is the caller's, as a row of bytes, for frameworks of pure functions such as JAX.
//!
//! Each step loads a state into one real env, which checks it, and saves it again. So no bytes can do
//! harm, and a step takes time in proportion to the snake's length and the apples.

use bytemuck::{Pod, Zeroable};

use super::snapshot::{self, SavedEnv};
use super::{Config, Env, Episode, Error, InfoColumn, InfoColumns, Levels};
use crate::game::{Ending, Heading, Layout, Outcome};

/// The step types of dm_env and Jumanji.
const FIRST: i8 = 0;
const MID: i8 = 1;
const LAST: i8 = 2;

/// A state is this, then room for the apples, and then room for the body, as in a [`SavedEnv`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    level: u64,
    time: u64,
    idle_steps: u64,
    apple_rng: [u8; 8],
    level_rng: [u8; 16],
    tail: u32,
    length: u32,
    apple_count: u32,
    ending: u16,
    heading: u16,
}

/// What a reset or a step gives, with a row for each env. Integers stop at `i32::MAX`.
pub struct TimeSteps<'a> {
    pub states: &'a mut [u8],
    pub observations: &'a mut [u8],
    /// The observation before any restart. Empty without autoreset.
    pub final_observations: &'a mut [u8],
    pub rewards: &'a mut [f32],
    pub discounts: &'a mut [f32],
    pub step_types: &'a mut [i8],
    pub infos: &'a mut [InfoColumns<i32>],
    /// The info before any restart.
    pub final_infos: &'a mut [InfoColumns<i32>],
    pub action_masks: &'a mut [i8],
}

pub struct Stepper {
    config: Config,
    autoreset: bool,
    env: Env,
    apples: Vec<u32>,
    /// Where a state's body begins, and where the state ends.
    body_start: usize,
    pub state_bytes: usize,
    pub observation_bytes: usize,
}

impl Stepper {
    /// With `autoreset`, the step that ends an episode also starts the next.
    ///
    /// # Errors
    /// [`Error::Invalid`] if a level might not fit an `i32`.
    pub fn new(config: Config, autoreset: bool) -> Result<Self, Error> {
        if config.levels.is_some_and(|levels| levels.start + levels.count > Levels::DEFAULT.count) {
            return Err(Error::Invalid(
                "levels must stay below 2^31, to fit JAX's integers".into(),
            ));
        }
        let apples = config.apples.count() as usize;
        let body_start = size_of::<Header>() + apples * size_of::<u32>();
        let joints = if config.respawn { Layout::apples_max(config.size) as usize } else { apples };
        Ok(Self {
            env: Env::new(&config, config.observation.margin(), 0),
            apples: Vec::new(),
            body_start,
            state_bytes: (body_start + joints).next_multiple_of(size_of::<u64>()),
            observation_bytes: config.observation.bytes(config.size),
            config,
            autoreset,
        })
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Splits off the first `count` rows, or gives `None` if an array is too short.
    pub fn take<'a>(&self, all: &mut TimeSteps<'a>, count: usize) -> Option<TimeSteps<'a>> {
        let observation_bytes = count.checked_mul(self.observation_bytes)?;
        let final_bytes = if self.autoreset { observation_bytes } else { 0 };
        Some(TimeSteps {
            states: all.states.split_off_mut(..count.checked_mul(self.state_bytes)?)?,
            observations: all.observations.split_off_mut(..observation_bytes)?,
            final_observations: all.final_observations.split_off_mut(..final_bytes)?,
            rewards: all.rewards.split_off_mut(..count)?,
            discounts: all.discounts.split_off_mut(..count)?,
            step_types: all.step_types.split_off_mut(..count)?,
            infos: all.infos.split_off_mut(..count)?,
            final_infos: all.final_infos.split_off_mut(..count)?,
            action_masks: all.action_masks.split_off_mut(..count * self.config.actions.count())?,
        })
    }

    /// Starts an episode from each seed, on its level if `levels` are given.
    ///
    /// # Errors
    /// [`Error::Invalid`] if a level is negative.
    ///
    /// # Panics
    /// If an array has fewer rows than there are seeds.
    pub fn reset(
        &mut self,
        seeds: impl Iterator<Item = u64>,
        levels: Option<&[i32]>,
        out: &mut TimeSteps,
    ) -> Result<(), Error> {
        out.states.fill(0);
        for (row, seed) in seeds.enumerate() {
            let level =
                levels.map(|levels| Levels::check("level", levels[row].into())).transpose()?;
            self.env.seed(seed);
            self.env.start_with(&self.config, level, None);
            self.save(self.state_of(row, out), true);
            self.report(row, FIRST, 0.0, out);
            self.show(row, false, out);
        }
        Ok(())
    }

    /// Steps the states in `out` in place. Without autoreset, one whose episode has ended stays as it
    /// is, with a reward of 0.
    ///
    /// # Errors
    /// [`Error::Invalid`] if an action is out of range, or a state describes no episode.
    pub fn step(&mut self, actions: &[i32], out: &mut TimeSteps) -> Result<(), Error> {
        for (row, action) in self.config.actions.pack(actions)?.into_iter().enumerate() {
            let damaged =
                || Error::Invalid("a state is damaged, or is not from this env's reset".into());
            self.load(self.state_of(row, out)).ok_or_else(damaged)?;
            let (mut reward, mut has_eaten) = (0.0, false);
            if !self.env.episode().has_ended() {
                let heading = self.config.actions.steer(self.env.episode().board.heading(), action);
                has_eaten = self.env.step(&self.config, heading).outcome == Outcome::Ate;
                reward = self.env.episode().result(&self.config).0 as f32;
            }
            let has_ended = self.env.episode().has_ended();
            self.report(row, if has_ended { LAST } else { MID }, reward, out);
            let restarts = has_ended && self.autoreset;
            self.show(row, restarts, out);
            self.save(self.state_of(row, out), has_eaten || restarts);
        }
        Ok(())
    }

    fn state_of<'a>(&self, row: usize, out: &'a mut TimeSteps) -> &'a mut [u8] {
        &mut out.states[row * self.state_bytes..][..self.state_bytes]
    }

    #[inline(always)]
    fn report(&self, row: usize, step_type: i8, reward: f32, out: &mut TimeSteps) {
        (out.step_types[row], out.rewards[row]) = (step_type, reward);
        out.discounts[row] = f32::from(!self.env.episode().terminated());
        out.final_infos[row] = numbers(self.env.episode());
    }

    /// Writes what the agent sees next, after starting the next episode if the env `restarts`.
    #[inline(always)]
    fn show(&mut self, row: usize, restarts: bool, out: &mut TimeSteps) {
        let (config, bytes) =
            (&self.config, row * self.observation_bytes..(row + 1) * self.observation_bytes);
        if self.autoreset {
            config
                .observation
                .write(&self.env.episode().board, &mut out.final_observations[bytes.clone()]);
        }
        if restarts {
            self.env.start(config);
        }
        let (episode, choices) = (self.env.episode(), config.actions.count());
        if self.autoreset && !restarts {
            out.observations[bytes.clone()].copy_from_slice(&out.final_observations[bytes]);
        } else {
            config.observation.write(&episode.board, &mut out.observations[bytes]);
        }
        out.infos[row] = numbers(episode);
        let mask = &mut out.action_masks[row * choices..][..choices];
        mask.iter_mut().zip(episode.action_mask(config.actions)).for_each(|(to, from)| *to = from);
    }

    #[inline(always)]
    fn load(&mut self, state: &[u8]) -> Option<()> {
        let (header, lists) = state.split_at(size_of::<Header>());
        let (header, (apples, body)) = (
            bytemuck::pod_read_unaligned::<Header>(header),
            lists.split_at(self.body_start - header.len()),
        );
        let joints = header.length.checked_sub(1)? as usize;
        let still_to_eat = if self.config.respawn { 0 } else { header.apple_count as usize };
        body.get(..joints + still_to_eat)?;
        let saved = SavedEnv {
            level: header.level,
            time: header.time,
            idle_steps: header.idle_steps,
            ending: Ending::from_number(header.ending)?,
            heading: *Heading::ALL.get(usize::from(header.heading))?,
            tail: header.tail,
            body: &body[..joints],
            apples: apples.get(..header.apple_count as usize * size_of::<u32>())?,
            apple_rng: header.apple_rng,
            level_rng: header.level_rng,
            curriculum: None,
        };
        self.env.load(&self.config, &saved)
    }

    /// Unused room stays zero, so that equal states have equal bytes.
    #[inline(always)]
    fn save(&mut self, state: &mut [u8], has_new_apples: bool) {
        let (board, saved) = (&self.env.episode().board, self.env.save(&[], &[]));
        let (head, body) = state.split_at_mut(self.body_start);
        let (header, apples) = head.split_at_mut(size_of::<Header>());
        let (length, old_length) =
            (board.length(), bytemuck::pod_read_unaligned::<Header>(header).length);
        if length < old_length {
            body[length as usize - 1..old_length as usize - 1].fill(0);
        }
        body.iter_mut().zip(snapshot::joints(board)).for_each(|(to, joint)| *to = joint);
        if has_new_apples {
            snapshot::list_apples(board, &mut self.apples);
            self.apples.resize(apples.len() / size_of::<u32>(), 0);
            apples.copy_from_slice(bytemuck::cast_slice(&self.apples));
        }
        let SavedEnv { level, time, idle_steps, apple_rng, level_rng, tail, .. } = saved;
        let (apple_count, ending, heading) =
            (board.apple_count(), saved.ending as u16, saved.heading as u16);
        let new = Header {
            level,
            time,
            idle_steps,
            apple_rng,
            level_rng,
            tail,
            length,
            apple_count,
            ending,
            heading,
        };
        header.copy_from_slice(bytemuck::bytes_of(&new));
    }
}

#[inline(always)]
fn numbers(episode: &Episode) -> InfoColumns<i32> {
    InfoColumn::ALL.map(|column| column.of(episode).min(i32::MAX.into()) as i32)
}
