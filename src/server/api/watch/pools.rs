//! The server at a glance, and one pool with its curves.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use http::Response;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tonic::body::Body;

use super::Watch;
use super::episodes::{self, Replay, Replayed};
use super::timeline::Timeline;
use crate::env::{Apples, Config, Error, Rewards};
use crate::game::Ending;
use crate::server::api::web;
use crate::server::limits::{Need, RequestContext};
use crate::server::pools::activity::{Activity, History, Rank, Tally, ending_label};
use crate::server::work;

const PAGE_POOLS: usize = 25;
const TREND_POINTS: usize = 32;
/// A page of pools or one pool's curves, as values and as text.
const RESPONSE_BYTES: u64 = 384 << 10;
/// What it takes to filter and sort one pool.
const POOL_BYTES: u64 = 64;
const POOL_NANOS: u64 = 500;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ListRequest {
    /// A part of the name, in any letter case.
    filter: String,
    page: usize,
}

/// A pool's number holds only on the server that gave it. Its name also finds it once it has been
/// rebuilt.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PoolRequest {
    instance: String,
    number: u64,
    name: String,
}

/// All that a pool's view asks for each second is one request, since each costs a browser much.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ViewRequest {
    pool: PoolRequest,
    /// The envs whose latest episodes are wanted.
    #[serde(default)]
    envs: Vec<usize>,
}

#[derive(Serialize)]
struct View {
    #[serde(flatten)]
    pool: Value,
    /// By env: its episode, or null if that is too large to draw. An env is left out if it has none,
    /// or if memory is short for now.
    latest: BTreeMap<usize, Option<Replayed>>,
}

impl PoolRequest {
    pub fn find(&self, Watch { directory, instance }: &Watch) -> Result<Arc<Activity>, Error> {
        let numbered = directory.numbered(self.number).filter(|_| self.instance == *instance);
        let named = || (!self.name.is_empty()).then(|| directory.newest_named(&self.name))?;
        numbered.or_else(named).ok_or_else(|| Error::NotFound("there is no such pool".into()))
    }
}

pub async fn server(
    watch: Arc<Watch>,
    request: ListRequest,
    mut context: RequestContext,
) -> Result<Response<Body>, Error> {
    let (count, memory_bytes) = (watch.directory.count() as u64, context.budget().memory.used());
    context.reserve(RESPONSE_BYTES + count * POOL_BYTES, Need::REQUEST)?;
    work::run(count * POOL_NANOS, move || {
        let (now, filter) = (Instant::now(), request.filter.to_lowercase());
        let paced = |pool: Arc<Activity>| {
            let pace = pool.progress().history.steps_per_sec(now);
            (pool, pace)
        };
        let mut pools = Vec::from_iter(watch.directory.all().into_iter().map(paced));
        let (pool_count, envs) =
            (pools.len(), pools.iter().map(|(pool, _)| pool.num_envs).sum::<usize>());
        let steps_per_sec = pools.iter().fold(0.0, |sum, (_, pace)| sum + pace);
        pools.retain(|(pool, _)| filter.is_empty() || pool.name.to_lowercase().contains(&filter));
        pools.sort_by(|first, second| list_order(first).cmp(&list_order(second)));
        let pages = pools.len().div_ceil(PAGE_POOLS).max(1);
        let page = request.page.min(pages - 1);
        let shown = pools.iter().skip(page * PAGE_POOLS).take(PAGE_POOLS);
        let budget = context.budget();
        let response = json!({
            "version": env!("CARGO_PKG_VERSION"),
            "instance": watch.instance,
            "steps_per_sec": steps_per_sec,
            "memory_bytes": memory_bytes,
            "memory_max_bytes": budget.memory.max,
            "connections": budget.connections.used(),
            "connections_max": budget.limits.connections_max,
            "pool_count": pool_count,
            "envs": envs,
            "matches": pools.len(),
            "page": page,
            "pages": pages,
            "pools": Vec::from_iter(shown.map(|(pool, _)| summary(pool).0)),
        });
        Ok(web::json(&response, Some(context)))
    })
    .await
}

/// Pools that are stepping come first, and then those with a name.
fn list_order((pool, pace): &(Arc<Activity>, f64)) -> (bool, bool, &str) {
    (*pace == 0.0, pool.name.is_empty(), &pool.name)
}

pub async fn pool(
    watch: &Watch,
    ViewRequest { pool, envs }: ViewRequest,
    mut context: RequestContext,
) -> Result<Response<Body>, Error> {
    context.reserve(RESPONSE_BYTES, Need::REQUEST)?;
    let (pool, mut replays) = (pool.find(watch)?, Vec::new());
    let (followed, mut board) = (pool.progress().samples.followed(), None);
    for env in (0..followed).filter(|env| envs.contains(env)) {
        let Some(sample) = pool.progress().samples.latest(env).cloned() else { continue };
        let board =
            board.get_or_insert_with(|| Timeline::reserve_board(&pool.config, &mut context));
        match board.clone().and_then(|()| Replay::reserve(sample, &pool.config, &mut context)) {
            Err(Error::Busy(_)) => break,
            replay => replays.push((env, replay.ok())),
        }
    }
    let nanos = replays.iter().flat_map(|(_, replay)| replay).map(|replay| replay.nanos).sum();
    let pool = details(&pool, &watch.instance);
    work::run(nanos, move || {
        let latest = replays.into_iter().map(|(env, replay)| (env, replay.map(Replay::play)));
        Ok(web::json(&View { pool, latest: latest.collect() }, Some(context)))
    })
    .await
}

fn details(pool: &Activity, instance: &str) -> Value {
    let (rewards, (mut response, history)) = (&pool.config.rewards, summary(pool));
    let (followed, [best, worst]) = {
        let samples = &pool.progress().samples;
        let ends = |rank| Vec::from_iter(samples.ranked(rank).filter_map(|sample| sample.end));
        (samples.followed(), [Rank::Best, Rank::Worst].map(ends))
    };
    for (key, ends) in [("best", best), ("worst", worst)] {
        response[key] = ends.into_iter().map(|end| episodes::result(end, rewards)).collect();
    }
    let points = || history.points.iter();
    let curve = |of: &dyn Fn(&Tally) -> f64| {
        Value::from_iter(points().map(|point| mean(of(&point.tally), &point.tally)))
    };
    let share = |ending| {
        (ending_label(ending).to_owned(), curve(&|tally| tally.endings[ending as usize] as f64))
    };
    response["curves"] = json!({
        "steps": Value::from_iter(points().map(|point| point.steps)),
        "returns": curve(&|tally| tally.total_return(rewards)),
        "moves": curve(&|tally| tally.moves as f64),
        "endings": Map::from_iter(Ending::ALL.map(share)),
    });
    response["followed"] = followed.into();
    response["instance"] = instance.into();
    response
}

/// A pool's line in the list, and the copy of its history that the line was made from.
fn summary(pool: &Activity) -> (Value, History) {
    let (memory_bytes, history) = {
        let progress = pool.progress();
        (progress.memory_bytes, progress.history.clone())
    };
    let (now, recent, rewards) = (Instant::now(), history.recent(), &pool.config.rewards);
    let summary = json!({
        "number": pool.number,
        "name": pool.name,
        "kind": pool.kind,
        "num_envs": pool.num_envs,
        "autoreset": pool.autoreset,
        "settings": settings(&pool.config),
        "has_fixed_apples": matches!(pool.config.apples, Apples::Fixed(_)),
        "memory_bytes": memory_bytes,
        "age_secs": history.age(now).as_secs(),
        "steps": history.steps,
        "episodes": history.episodes,
        "steps_per_sec": history.steps_per_sec(now),
        "mean_return": mean(recent.total_return(rewards), &recent),
        "trend": trend(&history, rewards),
    });
    (summary, history)
}

/// With the count of the apples, since their list may be a million long.
fn settings(config: &Config) -> Value {
    config.with_apples(Apples::Count(config.apples.count())).json()
}

/// The curve of returns, in fewer points.
fn trend(history: &History, rewards: &Rewards) -> Value {
    let spans = history.points.chunks(history.points.len().div_ceil(TREND_POINTS).max(1));
    Value::from_iter(spans.map(|span| {
        let mut tally = Tally::default();
        span.iter().for_each(|point| tally += point.tally);
        mean(tally.total_return(rewards), &tally)
    }))
}

/// Null without episodes.
fn mean(sum: f64, tally: &Tally) -> Value {
    (sum / tally.episodes() as f64).into()
}
