//! An episode that was sampled from a pool, played again for the page.

use http::Response;
use serde::Deserialize;
use serde_json::{Value, json};
use tonic::body::Body;

use super::Watch;
use super::pools::PoolRequest;
use super::timeline::Timeline;
use crate::env::{Apples, Config, Error, Rewards};
use crate::replay::Recording;
use crate::scoring::{Level, row_of};
use crate::script::{Notation, Script};
use crate::server::api::web;
use crate::server::limits::RequestContext;
use crate::server::pools::activity::{End, Rank, Sample, ending_label};
use crate::server::work;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EpisodeRequest {
    pool: PoolRequest,
    rank: Rank,
    index: usize,
}

#[derive(serde::Serialize)]
pub struct Replayed {
    env: usize,
    level: u64,
    /// Null while the episode goes on.
    result: Option<Value>,
    /// For `replay` and `score`. Null until there is a move.
    row: Option<String>,
    /// How the workbench gets this board, if a level gives it.
    start: Option<Value>,
    timeline: Timeline,
}

pub async fn episode(
    watch: &Watch,
    EpisodeRequest { pool, rank, index }: EpisodeRequest,
    mut context: RequestContext,
) -> Result<Response<Body>, Error> {
    let pool = pool.find(watch)?;
    let sample = pool.progress().samples.ranked(rank).nth(index).cloned();
    let sample = sample.ok_or_else(|| Error::NotFound("there is no such episode".into()))?;
    let replay = Replay::reserve(sample, &pool.config, &mut context)?;
    Timeline::reserve_board(&pool.config, &mut context)?;
    work::run(replay.nanos, move || Ok(web::json(&replay.play(), Some(context)))).await
}

/// A sample whose timeline has been reserved.
pub struct Replay {
    sample: Sample,
    config: Config,
    /// Roughly how long it takes to play.
    pub nanos: u64,
}

impl Replay {
    pub fn reserve(
        mut sample: Sample,
        pool: &Config,
        context: &mut RequestContext,
    ) -> Result<Self, Error> {
        let own_apples = sample.own_apples.take();
        let apples = own_apples.as_ref().unwrap_or(&pool.apples);
        let counted = pool.with_apples(Apples::Count(apples.count()));
        let nanos = Timeline::reserve(&counted, sample.moves.len(), context)?;
        Ok(Self { sample, config: counted.with_apples(apples.clone()), nanos })
    }

    pub fn play(self) -> Replayed {
        let Self { sample, mut config, .. } = self;
        let (moves, level) = (sample.moves.len(), sample.level);
        let script =
            Script::from_actions(&sample.moves, Notation::Absolute).expect("they were played");
        let recording = Recording::new(
            Level { config: config.clone().into(), number: level, is_episode: true },
            script,
        );
        let timeline = Timeline::new(recording.play(), |played| played == moves);
        if sample.end.is_none_or(|end| end.moves > moves as u64) {
            config.max_episode_steps = moves as u64;
        }
        let row = || row_of(&config, level, timeline.moves(), Notation::Absolute);
        let start = match config.apples {
            Apples::Count(apples) => Some(
                json!({"size": config.size, "apples": apples, "respawn": config.respawn, "level": level}),
            ),
            Apples::Fixed(_) => None,
        };
        let (result, row) = (
            sample.end.map(|end| result(end, &config.rewards)),
            (moves > 0).then(|| row().to_string()),
        );
        Replayed { env: sample.env, level, result, row, start, timeline }
    }
}

pub fn result(end: End, rewards: &Rewards) -> Value {
    json!({
        "ending": ending_label(end.ending),
        "moves": end.moves,
        "apples": end.apples,
        "episode_return": end.episode_return(rewards),
    })
}
