//! Hands out a range of a run's episodes to the envs that a policy plays.

use super::{Keep, Part, Plan, Record};
use crate::env::{Batch, Env, Episode, Error, Pool, PoolSpec, Reset, Rows, Start, Workers};
use crate::game::Ending;
use crate::script::MoveLog;

/// An env whose episode ends takes the next at once. When none is left, the env leaves the batch.
pub struct Round {
    /// Its episodes are those that have not begun.
    plan: Plan,
    spec: PoolSpec,
    envs: Envs,
    workers: Workers,
    /// The envs that count, in rising order, each with the place of its episode in `part`.
    playing: Vec<(usize, usize)>,
    /// Whether envs that have left are still shown.
    has_fixed_batch: bool,
    part: Part,
    moves: Option<Vec<MoveLog>>,
}

enum Envs {
    /// Only those that count take a step.
    Here(Vec<Env>),
    /// With next-step autoreset, and arrays that nobody reads. An env that has left plays on there,
    /// so its last episode is kept if it is still to be shown.
    Pool(Box<dyn Pool>, Box<Batch>, Vec<Option<Episode>>),
}

impl Round {
    /// Plays in `pool`, or else in this process. `spec` is that of the pool, and has no more envs
    /// than the plan has episodes.
    ///
    /// # Errors
    /// If the envs do not fit in memory, or the pool fails.
    pub fn new(
        plan: Plan,
        spec: PoolSpec,
        pool: Option<Box<dyn Pool>>,
        workers: Workers,
        keep: Keep,
        has_fixed_batch: bool,
    ) -> Result<Self, Error> {
        spec.check_memory()?;
        let envs = match pool {
            Some(pool) => Envs::Pool(pool, Batch::new(&spec).into(), vec![None; spec.num_envs]),
            None => Envs::Here(
                (0..spec.num_envs).map(|_| Env::new(&spec.config, spec.margin(true), 0)).collect(),
            ),
        };
        let part = Part { first_episode: plan.episodes.start, ..Part::default() };
        let (playing, moves) = (
            (0..spec.num_envs).map(|env| (env, 0)).collect(),
            (keep == Keep::Moves).then(Vec::new),
        );
        let mut round = Self { plan, spec, envs, workers, playing, has_fixed_batch, part, moves };
        round.hand_out((0..round.spec.num_envs).collect())?;
        Ok(round)
    }

    pub fn spec(&self) -> &PoolSpec {
        &self.spec
    }

    /// The env of each row that the policy is to be shown. There is none once the round is over.
    pub fn shown(&self) -> impl ExactSizeIterator<Item = usize> {
        let is_whole = self.has_fixed_batch && !self.playing.is_empty();
        let count = if is_whole { self.spec.num_envs } else { self.playing.len() };
        (0..count).map(move |row| if is_whole { row } else { self.playing[row].0 })
    }

    /// Fills the first rows from the envs that are [shown](Self::shown).
    ///
    /// # Errors
    /// If the pool has failed.
    pub fn observe(&self, rows: Rows) -> Result<(), Error> {
        match &self.envs {
            Envs::Here(envs) if self.shown().len() == envs.len() => {
                self.workers.observe(&self.spec, envs, rows)
            }
            envs => {
                let episodes =
                    self.shown().map(|env| envs.episode(env)).collect::<Result<Vec<_>, _>>()?;
                self.workers.observe(&self.spec, &episodes, rows);
            }
        }
        Ok(())
    }

    /// Takes an action for each env that is shown.
    ///
    /// # Errors
    /// If an action is out of range, or the pool fails.
    ///
    /// # Panics
    /// If there are too few actions.
    pub fn step(&mut self, actions: &[u8]) -> Result<(), Error> {
        let config = &self.spec.config;
        config.actions.check(actions)?;
        let action_of =
            |row: usize, env: usize| actions[if self.has_fixed_batch { env } else { row }];
        let mut ended = Vec::new();
        match &mut self.envs {
            Envs::Here(envs) => {
                for (row, &(index, _)) in self.playing.iter().enumerate() {
                    let env = &mut envs[index];
                    env.step(
                        config,
                        config.actions.steer(env.episode().board.heading(), action_of(row, index)),
                    );
                    ended.extend(env.episode().has_ended().then_some(row));
                }
            }
            Envs::Pool(pool, batch, _) => {
                let mut all = vec![0; self.spec.num_envs];
                (0..)
                    .zip(&self.playing)
                    .for_each(|(row, &(env, _))| all[env] = action_of(row, env));
                pool.step(&all, batch.rows())?;
                let has_ended = |env: usize| batch.terminated[env] | batch.truncated[env];
                ended.extend((0..self.playing.len()).filter(|&row| has_ended(self.playing[row].0)));
            }
        }
        if let Some(moves) = &mut self.moves {
            for &(env, place) in &self.playing {
                moves[place].push(self.envs.episode(env)?.board.heading());
            }
        }
        for &row in &ended {
            let (env, place) = self.playing[row];
            self.part.records[place] = Record::of(self.envs.episode(env)?);
        }
        self.hand_out(ended)
    }

    /// Gives the next episodes to these rows of `playing`, and drops those that get none.
    fn hand_out(&mut self, rows: Vec<usize>) -> Result<(), Error> {
        let (taking, leaving) = rows.split_at(rows.len().min(self.plan.count() as usize));
        let mut starts = Vec::new();
        for (&row, episode) in taking.iter().zip(self.plan.episodes.clone()) {
            let (index, place) = &mut self.playing[row];
            *place = self.part.records.len();
            self.part.records.push(Record {
                level: 0,
                steps: 0,
                apples: 0,
                ending: Ending::Running,
            });
            self.moves.iter_mut().for_each(|moves| moves.push(MoveLog::default()));
            if let Envs::Here(envs) = &mut self.envs {
                self.plan.start(episode, &mut envs[*index]);
            } else {
                let (seed, level) = (self.plan.seed_of(episode), self.plan.level_of(episode));
                let level = level.map(|level| level as i64);
                starts.push(Start { index: *index as i64, seed: Some(seed), level, apples: None });
            }
        }
        self.plan.episodes.start += taking.len() as u64;
        if let (Envs::Pool(pool, batch, _), false) = (&mut self.envs, starts.is_empty()) {
            pool.reset(&Reset { seed: None, starts }, batch.rows())?;
        }
        if let (Envs::Pool(pool, _, left), true) = (&mut self.envs, self.has_fixed_batch) {
            for env in leaving.iter().map(|&row| self.playing[row].0) {
                left[env] = Some(pool.episode(env)?.clone());
            }
        }
        if !leaving.is_empty() {
            let (mut rows, mut leaving) = (0.., leaving.iter().copied().peekable());
            self.playing
                .retain(|_| rows.next().is_some_and(|row| leaving.next_if_eq(&row).is_none()));
        }
        Ok(())
    }

    /// The results, once no env is shown.
    pub fn finish(mut self) -> Part {
        self.part.records.iter().for_each(|record| self.part.totals.count(record));
        Part { scripts: self.moves.iter_mut().flatten().map(MoveLog::take).collect(), ..self.part }
    }
}

impl Envs {
    #[inline]
    fn episode(&self, env: usize) -> Result<&Episode, Error> {
        match self {
            Self::Here(envs) => Ok(envs[env].episode()),
            Self::Pool(pool, _, left) => left[env].as_ref().map_or_else(|| pool.episode(env), Ok),
        }
    }
}
