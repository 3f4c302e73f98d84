use std::sync::Mutex;

use dummy_snake::agents::TrackedPool;
use dummy_snake::client::RemotePool;
use dummy_snake::env::{
    Error, Finals, LocalPool, Pool, PoolSpec, Reset, Restore, Settings, Start, Workers,
};
use dummy_snake::game::Cell;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::array_pool::{Array, UnsharedArray};
use crate::arrays::{BatchArrays, SingleArrays, SingleStep, VectorArrays, VectorStep};
use crate::background::PoolSlot;
use crate::convert::{argument, detached, exception, from_python, unlocked};
use crate::frames::Frames;
use crate::interrupts::interrupted;
use crate::target::{connect, target_of};

/// A shorter step is not worth another thread.
const BACKGROUND_MIN_NANOS: u64 = 50_000;

/// A pool in this process or on a server. The methods named `…_one` are for a pool of one env.
#[pyclass(name = "Pool", module = "_dummy_snake.native")]
pub struct PyPool {
    /// Never locked: the mutex only makes the class `Sync`.
    slot: Mutex<PoolSlot>,
    spec: PoolSpec,
    steps_in_background: bool,
    frames: Frames,
    vector_arrays: VectorArrays,
    single_arrays: SingleArrays,
}

type Cells = Vec<(u16, u16)>;

pub fn observation_box(spec: &PoolSpec) -> (f32, f32, Vec<usize>, &'static str) {
    let observation = &spec.config.observation;
    let (low, high) = observation.bounds();
    (low, high, observation.shape(spec.config.size).to_vec(), observation.dtype().name())
}

impl PyPool {
    pub fn spec(&self) -> &PoolSpec {
        &self.spec
    }

    /// Makes a call with the GIL released.
    pub fn call<T: Send>(
        &mut self,
        py: Python,
        call: impl FnOnce(&mut TrackedPool) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let slot = unlocked(&mut self.slot);
        detached(py, || call(slot.get()?))
    }

    fn share_step<'py>(
        &mut self,
        py: Python<'py>,
        arrays: BatchArrays,
        finals: &Finals,
    ) -> PyResult<VectorStep<'py>> {
        let step = arrays.share(py, None)?;
        self.vector_arrays.add_finals(&step.4, &self.spec, finals)?;
        Ok(step)
    }

    pub fn pack(&self, actions: &[i64]) -> PyResult<Vec<u8>> {
        self.spec.config.actions.pack(actions).map_err(exception)
    }
}

#[pymethods]
impl PyPool {
    #[new]
    fn new(
        py: Python,
        settings: &Bound<PyAny>,
        num_envs: &Bound<PyAny>,
        autoreset: &Bound<PyAny>,
        target: &Bound<PyAny>,
        threads: &Bound<PyAny>,
    ) -> PyResult<Self> {
        let (settings, autoreset): (Settings, _) =
            (from_python(settings)?, from_python(autoreset)?);
        let (num_envs, threads) = (argument("num_envs", num_envs)?, argument("threads", threads)?);
        let target = target_of(target)?;
        detached(py, || {
            let spec = PoolSpec::new(&settings, num_envs, autoreset)?;
            let pool: Box<dyn Pool> = match &target {
                Some(target) => Box::new(RemotePool::new(connect(target)?, spec.clone(), threads)?),
                None => Box::new(LocalPool::new(spec.clone(), threads)?),
            };
            let step_nanos = spec.step_nanos(true) * spec.num_envs as u64;
            Ok(Self {
                slot: PoolSlot::new(TrackedPool::new(pool, Workers::new(threads)?)).into(),
                steps_in_background: target.is_none() && step_nanos > BACKGROUND_MIN_NANOS,
                vector_arrays: VectorArrays::new(&spec),
                single_arrays: SingleArrays::new(&spec),
                spec,
                frames: Frames::default(),
            })
        })
    }

    #[getter]
    fn action_count(&self) -> usize {
        self.spec.config.actions.count()
    }

    /// The cells along one side of a board, and its two walls.
    #[getter]
    fn places_across(&self) -> u16 {
        self.spec.config.size + 2
    }

    /// The bounds, shape and dtype of one observation.
    #[getter]
    fn observation_box(&self) -> (f32, f32, Vec<usize>, &'static str) {
        observation_box(&self.spec)
    }

    /// `mask` picks the envs. `starts` is empty, or has an entry for each of them.
    #[pyo3(signature = (reset, mask=None))]
    fn reset<'py>(
        &mut self,
        py: Python<'py>,
        reset: &Bound<PyAny>,
        mask: Option<PyReadonlyArray1<u8>>,
    ) -> PyResult<VectorStep<'py>> {
        let mut reset: Reset = from_python(reset)?;
        let chosen: Option<Vec<usize>> = mask.map(|mask| {
            let chosen = (0..).zip(mask.as_array()).filter(|&(_, &set)| set != 0);
            chosen.map(|(index, _)| index).collect()
        });
        if let Some(chosen) = chosen.as_ref().filter(|_| reset.starts.is_empty()) {
            let start = |&index| Start { index: index as i64, ..Start::default() };
            reset.starts = chosen.iter().map(start).collect();
        }
        let sets_all = reset.count(self.spec.num_envs) == self.spec.num_envs;
        let (slot, mut arrays) = (unlocked(&mut self.slot), self.vector_arrays.take(py)?);
        detached(py, || slot.restart(sets_all, |pool| pool.reset(&reset, arrays.rows())))?;
        arrays.share(py, chosen.as_deref())
    }

    fn step<'py>(
        &mut self,
        py: Python<'py>,
        actions: PyReadonlyArray1<i64>,
    ) -> PyResult<VectorStep<'py>> {
        let (actions, mut arrays) = (self.pack(actions.as_slice()?)?, self.vector_arrays.take(py)?);
        let finals = self.call(py, |pool| pool.step(&actions, arrays.rows()))?;
        self.share_step(py, arrays, &finals)
    }

    fn send(&mut self, py: Python, actions: PyReadonlyArray1<i64>) -> PyResult<()> {
        let actions = self.pack(actions.as_slice()?)?;
        let arrays = self.steps_in_background.then(|| self.vector_arrays.take(py)).transpose()?;
        self.call(py, |pool| pool.send(&actions))?;
        if let Some(arrays) = arrays {
            unlocked(&mut self.slot).step_in_background(arrays);
        }
        Ok(())
    }

    fn recv<'py>(&mut self, py: Python<'py>) -> PyResult<VectorStep<'py>> {
        let slot = unlocked(&mut self.slot);
        if slot.is_in_background() {
            let (arrays, finals) = *detached(py, || slot.collect())?;
            return self.share_step(py, arrays, &finals.map_err(exception)?);
        }
        let mut arrays = self.vector_arrays.take(py)?;
        let finals = self.call(py, |pool| pool.recv(arrays.rows()))?;
        self.share_step(py, arrays, &finals)
    }

    fn observe<'py>(&mut self, py: Python<'py>) -> PyResult<VectorStep<'py>> {
        let mut arrays = self.vector_arrays.take(py)?;
        self.call(py, |pool| pool.observe(arrays.rows()))?;
        arrays.share(py, None)
    }

    fn reset_one<'py>(
        &mut self,
        py: Python<'py>,
        seed: Option<u64>,
        start: Option<&Bound<PyAny>>,
    ) -> PyResult<SingleStep<'py>> {
        let reset =
            Reset { seed, starts: start.map(from_python).into_iter().collect::<PyResult<_>>()? };
        let slot = unlocked(&mut self.slot);
        self.single_arrays.filled(py, |rows| detached(py, || slot.get()?.reset(&reset, rows)))
    }

    fn step_one<'py>(&mut self, py: Python<'py>, action: i64) -> PyResult<SingleStep<'py>> {
        // The pool checks whatever fits in a byte, and this saves a list.
        let actions = [u8::try_from(action).or_else(|_| self.pack(&[action]).map(|one| one[0]))?];
        let slot = unlocked(&mut self.slot);
        (self.single_arrays)
            .filled(py, |rows| detached(py, || slot.get()?.step(&actions, rows).map(drop)))
    }

    fn observe_one<'py>(&mut self, py: Python<'py>) -> PyResult<SingleStep<'py>> {
        let slot = unlocked(&mut self.slot);
        self.single_arrays.filled(py, |rows| detached(py, || slot.get()?.observe(rows)))
    }

    /// The episode so far as a judge's file.
    fn export_one(&mut self, py: Python) -> PyResult<String> {
        self.call(py, |pool| Ok(pool.export()?.to_string()))
    }

    fn row_one<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize::pythonize(
            py,
            &self.call(py, |pool| dummy_snake::scoring::episode_row(pool))?,
        )?)
    }

    fn agent_actions<'py>(
        &mut self,
        agent: &Bound<'py, PyAny>,
        indices: Option<Vec<usize>>,
    ) -> PyResult<Array<'py, i64>> {
        let (py, kind) = (agent.py(), argument("agent", agent)?);
        let indices = indices.unwrap_or_else(|| (0..self.spec.num_envs).collect());
        let mut wide = UnsharedArray::zeros(py, &[indices.len()])?;
        let actions = self.call(py, |pool| pool.agent_actions(kind, &indices, interrupted))?;
        wide.slice().iter_mut().zip(actions).for_each(|(to, from)| *to = i64::from(from));
        Ok(wide.share(py))
    }

    fn snapshot(&mut self, py: Python, indices: Option<Vec<i64>>) -> PyResult<Vec<u8>> {
        self.call(py, |pool| pool.snapshot(indices.as_deref()))
    }

    fn restore(
        &mut self,
        py: Python,
        snapshots: Vec<PyBackedBytes>,
        indices: Option<Vec<i64>>,
        seed: Option<u64>,
    ) -> PyResult<()> {
        let snapshots: Vec<&[u8]> = snapshots.iter().map(|snapshot| &snapshot[..]).collect();
        let restore = Restore { snapshots: &snapshots, indices: indices.as_deref(), seed };
        let sets_all = indices.as_ref().is_none_or(|indices| indices.len() == self.spec.num_envs);
        let slot = unlocked(&mut self.slot);
        detached(py, || slot.restart(sets_all, |pool| pool.restore(restore)))
    }

    fn set_curriculum(&mut self, change: &Bound<PyAny>) -> PyResult<()> {
        let (py, change) = (change.py(), from_python(change)?);
        self.call(py, |pool| pool.set_curriculum(&change))
    }

    fn save_history(&mut self, py: Python) -> PyResult<Vec<u8>> {
        self.call(py, |pool| Ok(pool.save_history()))
    }

    fn load_history(&mut self, py: Python, history: &[u8]) -> PyResult<()> {
        self.call(py, |pool| pool.load_history(history))
    }

    #[pyo3(signature = (mode, index, side_max=None))]
    fn render<'py>(
        &mut self,
        mode: &Bound<'py, PyAny>,
        index: usize,
        side_max: Option<usize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let episode = unlocked(&mut self.slot).get().and_then(|pool| pool.episode(index));
        self.frames.draw(mode.py(), from_python(mode)?, episode.map_err(exception)?, side_max)
    }

    /// The snake, apples, heading and time of one env.
    fn state(&mut self, index: usize) -> PyResult<(Cells, Cells, u8, u64)> {
        let episode = unlocked(&mut self.slot).get().and_then(|pool| pool.episode(index));
        let state = episode.map_err(exception)?.board.state();
        let pairs = |cells: Vec<Cell>| cells.iter().map(|cell| (cell.row, cell.column)).collect();
        Ok((pairs(state.snake), pairs(state.apples), state.heading as u8, state.time))
    }

    fn close(&mut self, py: Python) {
        self.vector_arrays = VectorArrays::new(&self.spec);
        self.single_arrays = SingleArrays::new(&self.spec);
        let slot = unlocked(&mut self.slot);
        py.detach(|| slot.close());
    }
}
