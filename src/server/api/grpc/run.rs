//! `RunService`.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, TryFutureExt, stream};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tonic::Status;

use crate::agents::AgentKind;
use crate::env::{Env, Error};
use crate::platform::cores;
use crate::run::{Keep, Part, Plan, Totals};
use crate::server::api::rpc::{Deadline, Replies, Reply, Requests};
use crate::server::limits::Need;
use crate::server::work;
use crate::wire::proto;

/// Without records, results are gathered for this long before they are sent.
const REPORT_INTERVAL: Duration = Duration::from_millis(200);
/// A client that does not read holds this many replies, and then its run waits for one lease.
const QUEUED_REPLIES: usize = 4;
/// A thread's stack, and the records that it is ahead by.
const THREAD_BYTES: u64 = 4 << 20;
/// The parts that a thread is ahead by, and its share of those that wait to be sent.
const PARTS_A_THREAD: u64 = 16;

const RUN: Need = Need { thing: "run", remedy: "lower size, or try again later" };

pub async fn run(requests: Requests, deadline: Deadline) -> Result<Replies, Status> {
    let (request, mut context): (proto::RunRequest, _) = requests.only().await?;
    let (agent, keep) = (request.checked_agent()?, request.keep());
    let (plan, mut context) = work::run(work::LONG_NANOS, move || {
        let settings = request.settings.unwrap_or_default().try_into()?;
        context.reserve_for(&settings)?;
        let plan = Plan::new(&settings, request.episodes, request.seed)?;
        Ok((plan.starting_at(request.first_episode)?, context))
    })
    .await?;
    let (place, lease) = (context.budget().admit_run()?, context.budget().limits.lease());
    let env_bytes =
        Env::memory_bytes(&plan.config, 1) as u64 + agent.memory_bytes(plan.config.size);
    let moves_bytes = u64::from(keep == Keep::Moves) * PARTS_A_THREAD * plan.part_moves_max();
    context.reserve(cores() as u64 * (THREAD_BYTES + env_bytes + moves_bytes), RUN)?;

    let ((queue, mut queued), runtime) = (mpsc::channel(QUEUED_REPLIES), Handle::current());
    let unread = format!("the run was given up, since its results lay unread for {lease:?}");
    let send = move |reply| {
        let given_up = |_| Status::deadline_exceeded(format!("{unread} (--lease-secs)"));
        runtime.block_on(deadline.keep(queue.send_timeout(reply, lease).map_err(given_up)))
    };
    let playing = work::run_in_background(move |is_abandoned| {
        // Free before the client hears of the end, since it may ask again at once.
        let _held = (place, context);
        Ok(play(&plan, agent, keep, send, is_abandoned))
    });
    let replies = stream::poll_fn(move |context| queued.poll_recv(context));
    Ok(replies.map(Ok).chain(stream::once(async { playing.await? })).boxed())
}

/// Sends every reply but the last, which it returns.
fn play(
    plan: &Plan,
    agent: AgentKind,
    keep: Keep,
    send: impl Fn(Reply) -> Result<(), Status>,
    is_abandoned: impl Fn() -> bool,
) -> Result<Reply, Status> {
    let mut unsent = Part { first_episode: plan.episodes.start, ..Part::default() };
    let (mut totals, mut last_sent) = (Totals::default(), Instant::now());
    plan.play(agent, cores(), keep, std::convert::identity, |part| {
        if let Some(part) = part {
            totals.add(&part.totals);
            unsent.totals.add(&part.totals);
            (unsent.records, unsent.scripts) = (part.records, part.scripts);
        }
        if !unsent.records.is_empty() || last_sent.elapsed() >= REPORT_INTERVAL {
            send(Reply::new(&proto::RunResponse::new(plan, &unsent), None))?;
            let first_episode = plan.episodes.start + totals.episodes();
            (unsent, last_sent) = (Part { first_episode, ..Part::default() }, Instant::now());
        }
        if is_abandoned() { Err(Status::from(Error::Interrupted)) } else { Ok(()) }
    })?;
    metrics::counter!("dummy_snake_run_episodes_total").increment(totals.episodes());
    let summary = Some(proto::Summary::new(plan, &totals));
    Ok(Reply::new(&proto::RunResponse { summary, ..proto::RunResponse::new(plan, &unsent) }, None))
}
