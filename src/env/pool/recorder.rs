use crate::env::{Episode, Finals, PoolSpec, Rows, Step};

/// Hears what happens to a run of envs in one step. Rows count from the first of them.
pub(crate) trait Recorder {
    /// Whether it reads the tiles around each head.
    const OBSERVES: bool = false;

    /// Whether [`Self::ended`] is called.
    const HEARS_ENDS: bool = false;

    /// An env moved.
    fn stepped(&mut self, _row: usize, _episode: &Episode, _step: Step) {}

    /// An env's move ended its episode.
    fn ended(&mut self, _row: usize, _episode: &Episode) {}

    /// Same-step autoreset is about to replace this episode.
    fn replacing(&mut self, _row: usize, _episode: &Episode) {}

    /// An env began an episode.
    fn started(&mut self, _row: usize, _episode: &Episode) {}

    /// The envs from `first_row` on are as the caller will see them. `continuing` has the places
    /// among them of those that have not begun an episode.
    fn settled(
        &mut self,
        _first_row: usize,
        _envs: &[impl AsRef<Episode>],
        _continuing: impl Iterator<Item = usize> + Clone,
    ) {
    }
}

/// Records nothing.
impl Recorder for () {}

/// Tells both.
impl<A: Recorder, B: Recorder> Recorder for (A, B) {
    const OBSERVES: bool = A::OBSERVES || B::OBSERVES;
    const HEARS_ENDS: bool = A::HEARS_ENDS || B::HEARS_ENDS;

    #[inline(always)]
    fn stepped(&mut self, row: usize, episode: &Episode, step: Step) {
        self.0.stepped(row, episode, step);
        self.1.stepped(row, episode, step);
    }

    #[inline(always)]
    fn ended(&mut self, row: usize, episode: &Episode) {
        self.0.ended(row, episode);
        self.1.ended(row, episode);
    }

    #[inline(always)]
    fn replacing(&mut self, row: usize, episode: &Episode) {
        self.0.replacing(row, episode);
        self.1.replacing(row, episode);
    }

    #[inline(always)]
    fn started(&mut self, row: usize, episode: &Episode) {
        self.0.started(row, episode);
        self.1.started(row, episode);
    }

    #[inline(always)]
    fn settled(
        &mut self,
        first_row: usize,
        envs: &[impl AsRef<Episode>],
        continuing: impl Iterator<Item = usize> + Clone,
    ) {
        self.0.settled(first_row, envs, continuing.clone());
        self.1.settled(first_row, envs, continuing);
    }
}

/// Keeps the ends of the episodes that same-step autoreset replaces.
pub(crate) struct FinalsRecorder<'a> {
    spec: &'a PoolSpec,
    first_env: usize,
    pub finals: Finals,
}

impl<'a> FinalsRecorder<'a> {
    pub fn new(spec: &'a PoolSpec, first_env: usize) -> Self {
        Self { spec, first_env, finals: Finals::default() }
    }
}

impl Recorder for FinalsRecorder<'_> {
    fn replacing(&mut self, row: usize, episode: &Episode) {
        let config = &self.spec.config;
        let Finals { indices, observations, infos, results } = &mut self.finals;
        indices.push(self.first_env + row);
        infos.push(episode.info(config.actions));
        results.push(episode.result(config));
        let start = observations.len();
        observations.resize(start + self.spec.observation_bytes, 0);
        config.observation.write(&episode.board, &mut observations[start..]);
    }
}

/// Also fills the caller's arrays, while the envs are still in the cache.
pub(crate) struct ArrayRecorder<'a> {
    pub ends: FinalsRecorder<'a>,
    rows: Rows<'a>,
}

impl<'a> ArrayRecorder<'a> {
    /// `rows` starts at the row of env `first_env`.
    pub fn new(spec: &'a PoolSpec, first_env: usize, rows: Rows<'a>) -> Self {
        Self { ends: FinalsRecorder::new(spec, first_env), rows }
    }
}

impl Recorder for ArrayRecorder<'_> {
    const OBSERVES: bool = true;

    fn replacing(&mut self, row: usize, episode: &Episode) {
        self.ends.replacing(row, episode);
    }

    fn settled(
        &mut self,
        first_row: usize,
        envs: &[impl AsRef<Episode>],
        _: impl Iterator<Item = usize>,
    ) {
        self.rows.write(self.ends.spec, first_row, envs);
    }
}
