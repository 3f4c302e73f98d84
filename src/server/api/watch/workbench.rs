//! A game that a person gives, and what the solver or an agent does on the same board.

use std::time::Instant;

use http::{Response, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tonic::body::Body;

use super::timeline::Timeline;
use crate::agents::{AgentKind, solver};
use crate::env::{ApplesSetting, Config, Error, Levels, Settings};
use crate::replay::{Played, Recording};
use crate::run::Plan;
use crate::scoring::Level;
use crate::script::{self, Notation, ParseError, Script, TURN_BYTES, TURNS_MAX};
use crate::server::api::grpc::Solving;
use crate::server::api::web;
use crate::server::limits::{Need, RequestContext};
use crate::server::pools::activity::MOVES_MAX;
use crate::server::work;

/// Somebody is waiting at the page.
const TIME_LIMIT_SECS: u32 = 2;
/// What a byte of text can become as an apple or a turn, in each copy that is made.
const TEXT_BYTE_BYTES: u64 = 16;
const AGENT: Need = Need { thing: "agent", remedy: "pick a smaller board, or try again later" };

/// Where a game starts.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Start {
    /// A judge's file, with or without its turns. It takes the place of the other fields.
    game: Option<String>,
    size: Option<i64>,
    apples: Option<i64>,
    respawn: Option<bool>,
    level: Option<i64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlayRequest {
    start: Start,
    /// Unless it is blank, it takes the place of the game's own turns.
    moves: String,
    notation: Notation,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RivalRequest {
    start: Start,
    /// Without one, the solver plays.
    agent: Option<AgentKind>,
}

#[derive(Serialize)]
struct Outcome {
    timeline: Timeline,
    /// How many moves were written, if there is one for each step.
    written: Option<u32>,
    /// For the solver: whether no script is shorter.
    proved: Option<bool>,
}

enum Fault {
    /// A mistake in the text of the request's field of this name.
    Text(&'static str, ParseError),
    Refused(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

pub async fn play(request: PlayRequest, context: RequestContext) -> Result<Response<Body>, Error> {
    answer(context, move |context, _| {
        let (level, mut script) = request.start.read(context)?;
        if !request.moves.trim().is_empty() {
            let turns = request.moves.len() + request.notation.repeats_max(&request.moves);
            context.reserve(turns.min(TURNS_MAX) as u64 * TURN_BYTES, Need::REQUEST)?;
            let parsed = script::parse_script(request.moves.as_bytes(), request.notation);
            script = parsed.map_err(|error| Fault::Text("moves", error))?;
        }
        let written = script.written_moves().or(script.turns().is_empty().then_some(0));
        let timeline = Timeline::new(Recording::new(level, script).play(), is_long);
        Ok(Outcome { timeline, written, proved: None })
    })
    .await
}

pub async fn rival(
    request: RivalRequest,
    context: RequestContext,
) -> Result<Response<Body>, Error> {
    answer(context, move |context, is_abandoned| {
        let (level, _) = request.start.read(context)?;
        let secs = f64::from(TIME_LIMIT_SECS.min(context.budget().limits.solve_max_secs));
        let Some(agent) = request.agent else {
            let respawns = || Error::Invalid("apples respawn, so no solution is shortest".into());
            let layout = level.fixed_layout().ok_or_else(respawns)?;
            let solving = Solving::admit(Some(secs), 1, context)?;
            let steps = solver::steps_max(layout.size(), layout.apples().len());
            context.reserve(steps as u64 * TEXT_BYTE_BYTES, Need::REQUEST)?;
            let solution = solver::solve(&layout, solving.time_limit, is_abandoned)?;
            let recording = Recording::new(Level { is_episode: true, ..level }, solution.script());
            let timeline = Timeline::new(recording.play(), is_long);
            return Ok(Outcome { timeline, written: None, proved: Some(solution.is_shortest()) });
        };
        let (_place, began) = (context.budget().admit_run()?, Instant::now());
        context.reserve(agent.memory_bytes(level.config.size), AGENT)?;
        let settings =
            Settings { levels: Some((level.number as i64, 1)), ..level.config.settings() };
        let plan = Plan::of_episode(&settings, 0)?;
        let is_late = || began.elapsed().as_secs() >= TIME_LIMIT_SECS.into() || is_abandoned();
        let timeline =
            Timeline::new(Played::new(&plan, agent), |moves| is_long(moves) || is_late());
        Ok(Outcome { timeline, written: None, proved: None })
    })
    .await
}

fn is_long(moves: usize) -> bool {
    moves == MOVES_MAX
}

/// Plays at a low priority, and tells where a mistake in a text is.
async fn answer(
    mut context: RequestContext,
    play: impl FnOnce(&mut RequestContext, &dyn Fn() -> bool) -> Result<Outcome, Fault> + Send + 'static,
) -> Result<Response<Body>, Error> {
    work::run_in_background(move |is_abandoned| match play(&mut context, is_abandoned) {
        Ok(outcome) => Ok(web::json(&outcome, Some(context))),
        Err(Fault::Refused(error)) => Err(error),
        Err(Fault::Text(field, error)) => {
            let (line, column) = (error.position.line, error.position.column);
            let place = json!({"field": field, "line": line, "column": column});
            let mut response =
                web::json(&json!({"detail": error.to_string(), "place": place}), None);
            *response.status_mut() = StatusCode::UNPROCESSABLE_ENTITY;
            Ok(response)
        }
    })
    .await
}

impl Start {
    /// Also reserves the game's timeline.
    fn read(&self, context: &mut RequestContext) -> Result<(Level, Script), Fault> {
        let (level, script) = match &self.game {
            Some(text) => {
                context.reserve(text.len() as u64 * TEXT_BYTE_BYTES, Need::REQUEST)?;
                let (layout, script) = script::parse_game(text.as_bytes(), Notation::Turns)
                    .map(|game| (game.layout, game.script))
                    .or_else(|_| Ok((script::parse_board(text.as_bytes())?, Script::default())))
                    .map_err(|error| Fault::Text("game", error))?;
                (Level::from(layout), script)
            }
            None => {
                let (size, apples) = (self.size, self.apples.map(ApplesSetting::Count));
                let settings = Settings { size, apples, respawn: self.respawn, ..<_>::default() };
                let number = Levels::check("level", self.level.unwrap_or(0))?;
                let config = Config::new(&settings)?.into();
                (Level { config, number, is_episode: false }, Script::default())
            }
        };
        Timeline::reserve(&level.config, MOVES_MAX, context)?;
        Timeline::reserve_board(&level.config, context)?;
        Ok((level, script))
    }
}
