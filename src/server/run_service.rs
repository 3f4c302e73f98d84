use std::pin::Pin;
use std::time::{Duration, Instant};

use futures_util::{Stream, StreamExt, stream};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tonic::{Request, Response, Status};

use super::budget::Need;
use super::call::Call;
use super::threads::{in_background, off_thread};
use crate::agents::AgentKind;
use crate::env::{Env, Error};
use crate::machine::cores;
use crate::run::{Part, Plan, Totals};
use crate::wire::proto::{self, run_service_server::RunService};

/// Without records, results are gathered for this long before they are sent.
const REPORT_INTERVAL: Duration = Duration::from_millis(200);
/// A client that does not read holds this many responses, and then its run waits for one lease.
const QUEUED_RESPONSES: usize = 4;
/// A thread's stack, and the records that it is ahead by.
const THREAD_BYTES: u64 = 4 << 20;

const RUN: Need = Need { thing: "run", remedy: "lower size, or try again later" };

type Outbox = mpsc::Sender<proto::RunResponse>;

pub struct Service;

#[tonic::async_trait]
impl RunService for Service {
    type RunStream = Pin<Box<dyn Stream<Item = Result<proto::RunResponse, Status>> + Send>>;

    async fn run(
        &self,
        request: Request<proto::RunRequest>,
    ) -> Result<Response<Self::RunStream>, Status> {
        let (call, records) = (Call::of(&request), request.get_ref().records);
        let place = call.budget.admit_run()?;
        let (plan, agent) = off_thread(|| request.into_inner().unpack()).await?;
        let thread_bytes = THREAD_BYTES
            + Env::memory_bytes(&plan.config, 1) as u64
            + agent.memory_bytes(plan.config.size);
        let memory = call.budget.reserve(cores() as u64 * thread_bytes, RUN)?;
        let (outbox, mut responses) = mpsc::channel(QUEUED_RESPONSES);
        let (lease, runtime) = (call.budget.limits.lease(), Handle::current());
        let playing = in_background(move || {
            // Free before the client hears of the end, since it may ask again at once.
            let _held = (place, memory);
            play(&plan, agent, records, &outbox, lease, &runtime)
        });
        let last = async { playing.await? };
        let responses = stream::poll_fn(move |context| responses.poll_recv(context));
        Ok(Response::new(Box::pin(responses.map(Ok).chain(stream::once(last)))))
    }
}

/// Sends every response but the last, which it returns.
fn play(
    plan: &Plan,
    agent: AgentKind,
    records: bool,
    outbox: &Outbox,
    lease: Duration,
    runtime: &Handle,
) -> Result<proto::RunResponse, Status> {
    let mut unsent = Part { first_episode: plan.episodes.start, ..Part::default() };
    let (mut totals, mut last_sent) = (Totals::default(), Instant::now());
    plan.play(agent, cores(), records, std::convert::identity, |part| {
        if let Some(part) = part {
            totals.add(&part.totals);
            unsent.totals.add(&part.totals);
            unsent.records = part.records;
        }
        if !unsent.records.is_empty() || last_sent.elapsed() >= REPORT_INTERVAL {
            runtime.block_on(outbox.send_timeout((&unsent).into(), lease)).map_err(|_| {
                Status::deadline_exceeded(format!(
                    "the run was given up, since its results lay unread for {lease:?} (--lease-secs)"
                ))
            })?;
            unsent =
                Part { first_episode: plan.episodes.start + totals.episodes(), ..Part::default() };
            last_sent = Instant::now();
        }
        if outbox.is_closed() { Err(Status::from(Error::Interrupted)) } else { Ok(()) }
    })?;
    metrics::counter!("dummy_snake_run_episodes_total").increment(totals.episodes());
    Ok(proto::RunResponse { summary: Some(proto::Summary::new(plan, &totals)), ..(&unsent).into() })
}
