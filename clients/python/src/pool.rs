use std::sync::{Mutex, PoisonError};

use dummy_snake::agents::Advisor;
use dummy_snake::client::RemotePool;
use dummy_snake::env::{
    Error, Finals, LocalPool, Pool, PoolSpec, Reset, Restore, Rows, Settings, Start, Transcript,
    Workers,
};
use dummy_snake::game::Cell;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::arrays::{SingleArrays, SingleStep, VectorArrays, VectorStep};
use crate::convert::{argument, connect, detached, exception, from_python};
use crate::frames::Frames;
use crate::target::target_of;

/// A pool in this process or on a server. The methods named `…_one` are for a pool of one env.
#[pyclass(name = "Pool", module = "_dummy_snake.native")]
pub struct PyPool {
    /// `None` once closed. Never locked: the mutex only makes the class `Sync`.
    pool: Mutex<Option<Box<dyn Pool>>>,
    spec: PoolSpec,
    advisor: Advisor,
    /// Of the episode that the `…_one` methods play, unless its apples respawn.
    /// `None` after a restore, since a snapshot has no history.
    transcript: Option<Transcript>,
    frames: Frames,
    vector_arrays: VectorArrays,
    single_arrays: SingleArrays,
}

type Cells = Vec<(u16, u16)>;

impl PyPool {
    fn open(&mut self) -> PyResult<&mut (dyn Pool + 'static)> {
        Self::opened(&mut self.pool)
    }

    fn opened(slot: &mut Mutex<Option<Box<dyn Pool>>>) -> PyResult<&mut (dyn Pool + 'static)> {
        let slot = slot.get_mut().unwrap_or_else(PoisonError::into_inner);
        slot.as_deref_mut()
            .ok_or_else(|| PyRuntimeError::new_err("the env is closed; make another"))
    }

    fn vector<'py, T: Send>(
        &mut self,
        py: Python<'py>,
        chosen: Option<&[usize]>,
        call: impl FnOnce(&mut dyn Pool, Rows) -> Result<T, Error> + Send,
    ) -> PyResult<(VectorStep<'py>, T)> {
        let pool = Self::opened(&mut self.pool)?;
        self.vector_arrays.filled(py, chosen, |rows| detached(py, || call(pool, rows)))
    }

    fn stepped<'py>(
        &mut self,
        py: Python<'py>,
        call: impl FnOnce(&mut dyn Pool, Rows) -> Result<Finals, Error> + Send,
    ) -> PyResult<VectorStep<'py>> {
        let (step, finals) = self.vector(py, None, call)?;
        self.vector_arrays.add_finals(&step.4, &self.spec, &finals)?;
        Ok(step)
    }

    fn single<'py>(
        &mut self,
        py: Python<'py>,
        call: impl FnOnce(&mut dyn Pool, Rows) -> Result<(), Error> + Send,
    ) -> PyResult<SingleStep<'py>> {
        let pool = Self::opened(&mut self.pool)?;
        self.single_arrays.filled(py, |rows| detached(py, || call(pool, rows)))
    }

    fn pack(&self, actions: &[i64]) -> PyResult<Vec<u8>> {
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
            let advisor = Advisor::new(spec.num_envs, Workers::new(threads)?);
            Ok(Self {
                pool: Mutex::new(Some(pool)),
                vector_arrays: VectorArrays::new(&spec),
                single_arrays: SingleArrays::new(&spec),
                spec,
                advisor,
                transcript: Some(Transcript::default()),
                frames: Frames::default(),
            })
        })
    }

    #[getter]
    fn action_count(&self) -> usize {
        self.spec.config.actions.count()
    }

    /// The bounds, shape and dtype of one observation.
    #[getter]
    fn observation_box(&self) -> (f32, f32, Vec<usize>, &'static str) {
        let observation = &self.spec.config.observation;
        let (low, high) = observation.bounds();
        (low, high, observation.shape(self.spec.config.size), observation.dtype().name())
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
            (0..)
                .zip(mask.as_array())
                .filter(|&(_, &set)| set != 0)
                .map(|(index, _)| index)
                .collect()
        });
        if let Some(chosen) = chosen.as_ref().filter(|_| reset.starts.is_empty()) {
            let start = |&index| Start { index: index as i64, ..Start::default() };
            reset.starts = chosen.iter().map(start).collect();
        }
        let (step, ()) =
            self.vector(py, chosen.as_deref(), |pool, rows| pool.reset(&reset, rows))?;
        self.advisor.note_reset(&reset);
        Ok(step)
    }

    fn step<'py>(
        &mut self,
        py: Python<'py>,
        actions: PyReadonlyArray1<i64>,
    ) -> PyResult<VectorStep<'py>> {
        let actions = self.pack(actions.as_slice()?)?;
        self.stepped(py, |pool, rows| pool.step(&actions, rows))
    }

    fn send(&mut self, py: Python, actions: PyReadonlyArray1<i64>) -> PyResult<()> {
        let actions = self.pack(actions.as_slice()?)?;
        let pool = self.open()?;
        detached(py, || pool.send(&actions))
    }

    fn recv<'py>(&mut self, py: Python<'py>) -> PyResult<VectorStep<'py>> {
        self.stepped(py, |pool, rows| pool.recv(rows))
    }

    fn observe<'py>(&mut self, py: Python<'py>) -> PyResult<VectorStep<'py>> {
        Ok(self.vector(py, None, |pool, rows| pool.observe(rows))?.0)
    }

    fn reset_one<'py>(
        &mut self,
        py: Python<'py>,
        seed: Option<u64>,
        start: Option<&Bound<PyAny>>,
    ) -> PyResult<SingleStep<'py>> {
        let reset =
            Reset { seed, starts: start.map(from_python).into_iter().collect::<PyResult<_>>()? };
        let step = self.single(py, |pool, rows| pool.reset(&reset, rows))?;
        self.transcript = Some(Transcript::default());
        self.advisor.note_reset(&reset);
        Ok(step)
    }

    fn step_one<'py>(&mut self, py: Python<'py>, action: i64) -> PyResult<SingleStep<'py>> {
        let actions = self.pack(&[action])?;
        let step = self.single(py, |pool, rows| pool.step(&actions, rows).map(drop))?;
        if let Some(transcript) = self.transcript.as_mut().filter(|_| !self.spec.config.respawn) {
            let episode = Self::opened(&mut self.pool)?.episode(0).map_err(exception)?;
            transcript.note_move(&episode.board);
        }
        Ok(step)
    }

    /// The episode so far as a judge's file.
    fn export_one(&mut self) -> PyResult<String> {
        if self.spec.config.respawn {
            return Err(PyValueError::new_err(
                "an episode with respawn cannot be exported: a judge's file has no later apples",
            ));
        }
        let episode = Self::opened(&mut self.pool)?.episode(0).map_err(exception)?;
        let transcript = self.transcript.as_ref().ok_or_else(|| {
            PyValueError::new_err(
                "a restored or copied episode cannot be exported: a snapshot has no earlier moves",
            )
        })?;
        Ok(transcript.game(&episode.board).map_err(exception)?.to_string())
    }

    fn agent_actions<'py>(
        &mut self,
        agent: &Bound<'py, PyAny>,
        indices: Option<Vec<usize>>,
    ) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let (py, kind) = (agent.py(), argument("agent", agent)?);
        let indices = indices.unwrap_or_else(|| (0..self.spec.num_envs).collect());
        let (pool, advisor) = (Self::opened(&mut self.pool)?, &mut self.advisor);
        let actions = detached(py, move || advisor.actions(kind, pool, &indices))?;
        Ok(PyArray1::from_iter(py, actions.into_iter().map(i64::from)))
    }

    fn observe_one<'py>(&mut self, py: Python<'py>) -> PyResult<SingleStep<'py>> {
        self.single(py, |pool, rows| pool.observe(rows))
    }

    fn snapshot(&mut self, py: Python, indices: Option<Vec<i64>>) -> PyResult<Vec<u8>> {
        let pool = self.open()?;
        detached(py, || pool.snapshot(indices.as_deref()))
    }

    fn restore(
        &mut self,
        py: Python,
        snapshots: Vec<PyBackedBytes>,
        indices: Option<Vec<i64>>,
        seed: Option<u64>,
    ) -> PyResult<()> {
        let snapshots: Vec<&[u8]> = snapshots.iter().map(|snapshot| &snapshot[..]).collect();
        let pool = self.open()?;
        detached(py, || {
            pool.restore(Restore { snapshots: &snapshots, indices: indices.as_deref(), seed })
        })?;
        self.advisor.note_restore(&self.spec.check_indices(indices.as_deref()).map_err(exception)?);
        self.transcript = None;
        Ok(())
    }

    fn render<'py>(
        &mut self,
        mode: &Bound<'py, PyAny>,
        index: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        let episode = Self::opened(&mut self.pool)?.episode(index).map_err(exception)?;
        self.frames.draw(mode.py(), from_python(mode)?, episode)
    }

    /// Roughly how long a step takes.
    #[getter]
    fn step_nanos(&self) -> u64 {
        self.spec.step_nanos(true) * self.spec.num_envs as u64
    }

    /// The snake, apples, heading and time of one env.
    fn state(&mut self, index: i64) -> PyResult<(Cells, Cells, u8, u64)> {
        let index = self.spec.check_index("each of indices", index).map_err(exception)?;
        let state = self.open()?.episode(index).map_err(exception)?.board.state();
        let pairs = |cells: Vec<Cell>| cells.iter().map(|cell| (cell.row, cell.column)).collect();
        Ok((pairs(state.snake), pairs(state.apples), state.heading as u8, state.time))
    }

    fn close(&mut self, py: Python) {
        let pool = self.pool.get_mut().unwrap_or_else(PoisonError::into_inner).take();
        self.vector_arrays = VectorArrays::new(&self.spec);
        self.single_arrays = SingleArrays::new(&self.spec);
        py.detach(|| drop(pool));
    }
}
