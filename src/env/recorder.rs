use super::{Autoreset, Episode, Finals, PoolSpec, Rows, Step};

/// Hears what happens to a run of envs in one step. `row` counts from the first of them.
pub trait Recorder {
    /// The env moved.
    fn stepped(&mut self, row: usize, episode: &Episode, step: Step);

    /// The env began an episode: in place of a move or, with same-step autoreset, after one.
    fn started(&mut self, row: usize, episode: &Episode);

    /// The envs from `first_row` on are as the caller will see them.
    fn settled<'a>(
        &mut self,
        first_row: usize,
        episodes: impl ExactSizeIterator<Item = &'a Episode>,
    );
}

/// Fills the caller's arrays.
pub struct ArrayRecorder<'a> {
    spec: &'a PoolSpec,
    first_env: usize,
    rows: Rows<'a>,
    pub finals: Finals,
}

impl<'a> ArrayRecorder<'a> {
    /// `rows` starts at the row of env `first_env`.
    pub fn new(spec: &'a PoolSpec, first_env: usize, rows: Rows<'a>) -> Self {
        Self { spec, first_env, rows, finals: Finals::default() }
    }

    #[inline(never)]
    fn keep_final(&mut self, row: usize, episode: &Episode) {
        let Finals { indices, observations, infos } = &mut self.finals;
        indices.push(self.first_env + row);
        infos.push(episode.info(self.spec.config.actions));
        let start = observations.len();
        observations.resize(start + self.spec.observation_bytes, 0);
        self.spec.config.observation.write(&episode.board, &mut observations[start..]);
    }
}

impl Recorder for ArrayRecorder<'_> {
    #[inline(always)]
    fn stepped(&mut self, row: usize, episode: &Episode, step: Step) {
        let config = &self.spec.config;
        self.rows.write_status(
            config,
            row,
            episode,
            config.rewards.of(step.outcome, episode.ending),
        );
        if self.spec.autoreset == Autoreset::SameStep && episode.has_ended(config) {
            self.keep_final(row, episode);
        }
    }

    #[inline(always)]
    fn started(&mut self, row: usize, episode: &Episode) {
        if self.spec.autoreset != Autoreset::SameStep {
            self.rows.write_status(&self.spec.config, row, episode, 0.0);
        }
    }

    #[inline(never)]
    fn settled<'e>(
        &mut self,
        first_row: usize,
        episodes: impl ExactSizeIterator<Item = &'e Episode>,
    ) {
        let (actions, observation) = (self.spec.config.actions, self.spec.config.observation);
        let (count, bytes, choices) =
            (episodes.len(), self.spec.observation_bytes, actions.count());
        let rows = &mut self.rows;
        let time = &mut rows.time[first_row..][..count];
        let length = &mut rows.length[first_row..][..count];
        let level = &mut rows.level[first_row..][..count];
        let ending = &mut rows.ending[first_row..][..count];
        let masks = rows.action_mask[first_row * choices..].chunks_exact_mut(choices);
        let observations = rows.observations[first_row * bytes..].chunks_exact_mut(bytes);
        for (((row, episode), mask), out) in (0..count).zip(episodes).zip(masks).zip(observations) {
            let info = episode.info(actions);
            (time[row], length[row], level[row], ending[row]) =
                (info.time, info.length, info.level, info.ending);
            match mask.first_chunk_mut() {
                Some(four) => *four = info.action_mask,
                None => mask[..3].copy_from_slice(&info.action_mask[..3]),
            }
            observation.write(&episode.board, out);
        }
    }
}
