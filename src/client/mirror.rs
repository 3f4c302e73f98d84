//! The client's copy of a pool's boards, from which it draws the observations itself.

use crate::env::{
    ArrayRecorder, Autoreset, BLOCK_ENVS, Episode, Finals, PoolSpec, Recorder, Reset, Rows, Workers,
};
use crate::wire::ChangeReader;

pub struct Mirror {
    pub spec: PoolSpec,
    pub episodes: Vec<Episode>,
    workers: Workers,
}

impl Mirror {
    pub fn new(spec: PoolSpec, workers: Workers) -> Self {
        let episodes =
            (0..spec.num_envs).map(|_| Episode::new(&spec.config, spec.margin(true))).collect();
        Self { spec, episodes, workers }
    }

    /// `None` if the changes do not fit.
    pub fn apply_reset(&mut self, reset: &Reset, changes: &[u8]) -> Option<()> {
        let mut reader = ChangeReader::new(changes);
        for index in reset.indices(self.spec.num_envs) {
            reader.apply_start(self.episodes.get_mut(index)?)?;
        }
        reader.is_empty().then_some(())
    }

    /// `None` if the changes do not fit.
    pub fn apply_step(&mut self, changes: &[u8], mut rows: Rows) -> Option<Finals> {
        let spec = &self.spec;
        let on_one_thread =
            self.workers.shard_envs(spec.num_envs, spec.step_nanos(true)) == spec.num_envs;
        let mut reader = ChangeReader::new(changes);
        let mut recorder = ArrayRecorder::new(spec, 0, rows.reborrow());
        for (episodes, first_row) in
            self.episodes.chunks_mut(BLOCK_ENVS).zip((0..).step_by(BLOCK_ENVS))
        {
            for (episode, row) in episodes.iter_mut().zip(first_row..) {
                if !episode.has_ended(&spec.config) {
                    let step = reader.apply_move(episode)?;
                    recorder.stepped(row, episode, step);
                    if spec.autoreset != Autoreset::SameStep || !episode.has_ended(&spec.config) {
                        continue;
                    }
                }
                reader.apply_start(episode)?;
                recorder.started(row, episode);
            }
            if on_one_thread {
                recorder.settled(first_row, episodes.iter());
            }
        }
        let finals = recorder.finals;
        if !on_one_thread {
            self.workers.show(spec, &self.episodes, |episode| episode, rows);
        }
        reader.is_empty().then_some(finals)
    }

    pub fn observe(&self, mut rows: Rows) {
        rows.write_standing(&self.spec.config, self.episodes.iter());
        self.workers.show(&self.spec, &self.episodes, |episode| episode, rows);
    }
}
