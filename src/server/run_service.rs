use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{Stream, StreamExt, stream};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, mpsc};
use tonic::{Request, Response, Status};

use super::{Limits, off_thread};
use crate::agents::AgentKind;
use crate::env::Error;
use crate::parallel::cores;
use crate::run::{Part, Plan, Totals};
use crate::wire::proto::{self, run_service_server::RunService};

/// Without records, results are gathered for this long before they are sent.
const REPORT_INTERVAL: Duration = Duration::from_millis(200);
/// A client that does not read holds this many responses, and then its run waits for one lease.
const QUEUED_RESPONSES: usize = 4;

type Outbox = mpsc::Sender<proto::RunResponse>;

pub struct Service {
    limits: Limits,
    slots: Arc<Semaphore>,
}

impl Service {
    pub fn new(limits: Limits) -> Self {
        Self { limits, slots: Arc::new(Semaphore::new(limits.runs_max.into())) }
    }
}

#[tonic::async_trait]
impl RunService for Service {
    type RunStream = Pin<Box<dyn Stream<Item = Result<proto::RunResponse, Status>> + Send>>;

    async fn run(
        &self,
        request: Request<proto::RunRequest>,
    ) -> Result<Response<Self::RunStream>, Status> {
        let slot = self.slots.clone().try_acquire_owned().map_err(|_| {
            let runs = self.limits.runs_max;
            Error::TooLarge(format!(
                "the server already has its {runs} runs going (--runs-max); try again later"
            ))
        })?;
        let records = request.get_ref().records;
        let (plan, agent) = off_thread(|| request.into_inner().unpack()).await?;
        let (outbox, mut responses) = mpsc::channel(QUEUED_RESPONSES);
        let lease = self.limits.lease();
        let playing = tokio::task::spawn_blocking(move || {
            // Free before the client hears of the end, since it may ask again at once.
            let _slot = slot;
            play(&plan, agent, records, &outbox, lease)
        });
        let last = async { playing.await.map_err(|error| Status::internal(error.to_string()))? };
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
) -> Result<proto::RunResponse, Status> {
    let runtime = Handle::current();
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
    Ok(proto::RunResponse { summary: Some(proto::Summary::new(plan, &totals)), ..(&unsent).into() })
}
