//! The client's copy of a pool's boards, from which it draws the observations itself.

use crate::env::{
    ArrayRecorder, Driver, Episode, Finals, FinalsRecorder, PoolSpec, Reset, Rows, Workers,
    step_envs,
};
use crate::wire::{ChangeReader, proto};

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
    pub fn apply_reset(&mut self, reset: &Reset, changes: &proto::Changes) -> Option<()> {
        let mut reader = ChangeReader::new(&self.spec.config, changes);
        for index in reset.indices(self.spec.num_envs) {
            reader.start(self.episodes.get_mut(index)?);
        }
        reader.succeeded().then_some(())
    }

    /// `None` if the changes do not fit.
    pub fn apply_step(&mut self, changes: &proto::Changes, mut rows: Rows) -> Option<Finals> {
        let (spec, mut reader) = (&self.spec, ChangeReader::new(&self.spec.config, changes));
        let finals =
            if self.workers.shard_envs(spec.num_envs, spec.step_nanos(true)) == spec.num_envs {
                let mut recorder = ArrayRecorder::new(spec, 0, rows.reborrow());
                step_envs(spec, &mut self.episodes, &mut reader, &mut recorder);
                recorder.ends.finals
            } else {
                // Changes can only be read in order, but the drawing can be shared.
                let mut recorder = FinalsRecorder::new(spec, 0);
                step_envs(spec, &mut self.episodes, &mut reader, &mut recorder);
                self.workers.write(spec, &self.episodes, rows.reborrow());
                recorder.finals
            };
        rows.write_ends(&finals);
        reader.succeeded().then_some(finals)
    }

    pub fn observe(&self, rows: Rows) {
        self.workers.observe(&self.spec, &self.episodes, rows);
    }
}
