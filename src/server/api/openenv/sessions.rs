//! A session is a pool of one env, and the task that is being answered in it.

use std::sync::Arc;

use tokio::sync::Semaphore;

use super::messages::{Observation, ResetRequest, State, StepResult};
use crate::agents::solver::{self, Effort};
use crate::env::{Autoreset, Error, PoolSpec, Reset, Start, fresh_seed};
use crate::game::Layout;
use crate::platform::cores;
use crate::script::TURN_BYTES;
use crate::server::limits::{Need, RequestContext};
use crate::server::pools::activity;
use crate::server::pools::{Command, HostedPool, NewPool, Output, Pools, ProtocolState};
use crate::server::work;
use crate::tasks::{Answer, Attempt, Grade, Kind, TaskEnv, unproved};

const REPLY_BYTE_NANOS: u64 = 20;
const MOVE_NANOS: u64 = 200;
const GRADING: Need = Need { thing: "grading", remedy: "try again later" };

pub struct Sessions {
    pools: Arc<Pools>,
    /// For a quick and for a full proof. A crowd that finishes at once waits, and is not refused.
    solvers: [Semaphore; 2],
}

#[derive(Default)]
pub struct Session {
    attempt: Option<Attempt>,
    /// On the last reply.
    grade: Option<Grade>,
    state: State,
    chosen_by: ChosenBy,
    /// Rises with each reset and step, since two connections may share a session.
    version: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum ChosenBy {
    #[default]
    Model,
    /// The model may then not trade its task for an easier one.
    Trainer,
}

/// Ends its session when it is dropped.
pub struct OpenSession {
    pub id: String,
    pools: Arc<Pools>,
}

impl OpenSession {
    /// The session then lasts until it is closed, or its lease runs out.
    pub fn detach(mut self) -> String {
        std::mem::take(&mut self.id)
    }
}

impl Drop for OpenSession {
    fn drop(&mut self) {
        self.pools.discard(&self.id);
    }
}

impl Sessions {
    pub fn new(pools: Arc<Pools>) -> Arc<Self> {
        Arc::new(Self { pools, solvers: [cores(), 1].map(Semaphore::new) })
    }

    pub async fn open(&self, context: &RequestContext) -> Result<OpenSession, Error> {
        let (id, ..) = self.pools.create::<Session>(new_pool(), context.part()).await?;
        Ok(OpenSession { id, pools: self.pools.clone() })
    }

    /// Without a seed or other settings than last time, it goes on to the session's next level.
    pub async fn reset(
        &self,
        id: &str,
        request: ResetRequest,
        by: ChosenBy,
        context: &RequestContext,
    ) -> Result<StepResult, Error> {
        let ResetRequest { spec, seed, level, episode_id } = request;
        let cell_nanos = if spec.kind == Kind::Predict { 500 } else { 20 };
        let nanos = cell_nanos * u64::from(spec.config.size).pow(2);
        let reset =
            move |pool: &mut HostedPool, session: &mut Session, mut context: RequestContext| {
                if (session.chosen_by, by) == (ChosenBy::Trainer, ChosenBy::Model) {
                    return Err(Error::OutOfOrder(
                        "this session gets its tasks from its trainer".into(),
                    ));
                }
                let wanted = PoolSpec::new(&spec.config.settings(), 1, Autoreset::Disabled)?;
                if wanted != *pool.spec() {
                    pool.rebuild(wanted, &new_pool(), context.budget())?;
                    session.attempt = None;
                }
                let reset = Reset { seed, starts: vec![Start { level, ..Start::default() }] };
                pool.apply(Command::Reset(&reset), 0, &mut context)?;
                let episode_id = episode_id.unwrap_or_else(|| format!("{:016x}", fresh_seed()));
                *session = Session {
                    attempt: Some(Attempt::new(&spec, pool)),
                    grade: None,
                    state: State { episode_id: Some(episode_id), step_count: 0 },
                    chosen_by: by,
                    version: session.version + 1,
                };
                session.result(pool)
            };
        self.pools.with(id, context.part(), |_, _| nanos, reset).await
    }

    /// Reads the answer, solves a plan's board without holding the session, and then makes the moves.
    pub async fn step(
        &self,
        id: &str,
        reply: String,
        context: &RequestContext,
    ) -> Result<StepResult, Error> {
        let (mut reading, length) = (context.part(), reply.len() as u64);
        // Each byte of a reply may be a turn.
        reading.reserve(TURN_BYTES * length.min(crate::tasks::REPLY_MAX_BYTES as u64), GRADING)?;
        let read = move |pool: &mut HostedPool, session: &mut Session, reading| {
            let attempt = session.running()?;
            let answer =
                Answer::read(attempt.kind(), &reply, TaskEnv::episode(pool).board.heading());
            let unsolved =
                (answer.move_count() > 0).then(|| attempt.unsolved_board(pool)).flatten();
            Ok((answer, unsolved, session.version, reading))
        };
        let (answer, unsolved, version, _reading) =
            self.pools.with(id, reading, |_, _| REPLY_BYTE_NANOS * length, read).await?;
        let shortest = match unsolved {
            Some(board) => Some(self.prove(board, context).await?),
            None => None,
        };
        let nanos = MOVE_NANOS * u64::from(answer.move_count());
        let play = move |pool: &mut HostedPool, session: &mut Session, _| {
            if session.version != version {
                return Err(Error::OutOfOrder(
                    "another request changed the session meanwhile".into(),
                ));
            }
            let attempt = session.running()?;
            shortest.into_iter().for_each(|steps| attempt.learn_shortest(steps));
            session.grade = Some(attempt.answer(answer, pool));
            (session.version, session.state.step_count) =
                (version + 1, session.state.step_count + 1);
            session.result(pool)
        };
        self.pools.with(id, context.part(), |pool, _| nanos + pool.nanos(1), play).await
    }

    /// The result of the last reset or step again.
    pub async fn look(&self, id: &str, context: &RequestContext) -> Result<StepResult, Error> {
        let look = |pool: &mut HostedPool, session: &mut Session, _| session.result(pool);
        self.pools.with(id, context.part(), |pool, _| pool.nanos(1), look).await
    }

    pub async fn state(&self, id: &str, context: &RequestContext) -> Result<State, Error> {
        self.pools
            .with(
                id,
                context.part(),
                |_, _| 0,
                |_, session: &mut Session, _| Ok(session.state.clone()),
            )
            .await
    }

    pub async fn close(&self, id: &str, context: &RequestContext) -> Result<(), Error> {
        self.pools.close(id, context, |_: &Session| Ok(())).await
    }

    async fn prove(&self, board: Layout, context: &RequestContext) -> Result<u32, Error> {
        for (effort, solvers) in [Effort::Quick, Effort::Full].into_iter().zip(&self.solvers) {
            let (_turn, mut memory, board) =
                (solvers.acquire().await, context.part(), board.clone());
            memory.reserve(effort.memory_bytes(), GRADING)?;
            let proving = work::run_in_background(move |is_abandoned| {
                let _held = memory;
                solver::prove(&board, effort, is_abandoned)
            });
            if let Some(steps) = proving.await? {
                return Ok(steps);
            }
        }
        Err(unproved())
    }
}

impl Session {
    fn running(&mut self) -> Result<&mut Attempt, Error> {
        let attempt = self.attempt.as_mut().ok_or_else(no_task)?;
        let is_over = || Error::NeedsReset("the task is over; reset before the next step".into());
        (attempt.turns_left() > 0).then_some(attempt).ok_or_else(is_over)
    }

    fn result(&self, pool: &HostedPool) -> Result<StepResult, Error> {
        let (attempt, grade) = (self.attempt.as_ref().ok_or_else(no_task)?, self.grade.as_ref());
        let episode = TaskEnv::episode(pool);
        let observation = Observation {
            prompt: attempt.prompt(pool, grade),
            update: grade.map(|grade| grade.update.as_ref().unwrap_or(&grade.feedback).clone()),
            task: attempt.kind(),
            level: episode.level,
            time: episode.board.time(),
            length: episode.board.length(),
            ending: episode.ending.name(),
            turns_left: attempt.turns_left(),
            progress: grade.map_or(0.0, |grade| grade.progress),
            verdict: grade.map(|grade| grade.verdict),
            feedback: grade.map(|grade| grade.feedback.clone()),
        };
        let (reward, done) = (grade.map(|grade| grade.reward), attempt.turns_left() == 0);
        Ok(StepResult { observation, reward, done })
    }
}

impl ProtocolState for Session {
    const KIND: activity::Kind = activity::Kind::Session;
    const NOT_FOUND: &str = "the session was closed, has expired, or is not from this server";
}

fn new_pool() -> NewPool {
    NewPool { autoreset: Autoreset::Disabled, output: Output::Changes, ..NewPool::default() }
}

fn no_task() -> Error {
    Error::NeedsReset("the session has no task yet; reset first".into())
}
