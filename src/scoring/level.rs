//! Scripts that are played on a level of an env, whose apples may respawn.

use std::cell::RefCell;
use std::sync::Arc;

use serde_json::json;

use crate::agents::TrackedPool;
use crate::env::{Apples, Config, Env, Error, Pool, Settings, Step};
use crate::game::{Layout, Outcome};
use crate::script::{MoveLog, Notation, Score, Script, TimedTurn};

#[derive(Clone, Debug, PartialEq)]
pub struct Level {
    pub config: Arc<Config>,
    pub number: u64,
    /// Whether the game ends as an episode does. Otherwise it goes on until the snake crashes.
    pub is_episode: bool,
}

thread_local! {
    /// Reused, so that a short game on a large board does not pay for the whole board.
    static ENV: RefCell<Option<Env>> = const { RefCell::new(None) };
}

impl Level {
    /// The board at the start, unless apples respawn.
    pub fn fixed_layout(&self) -> Option<Layout> {
        (!self.config.respawn).then(|| Env::layout_at(&self.config, self.number))
    }

    pub fn score(&self, script: &Script) -> Score {
        ENV.with_borrow_mut(|kept| {
            let config = &*self.config;
            kept.take_if(|env| env.episode().board.size() != config.size);
            let env = kept.get_or_insert_with(|| Env::new(config, 1, 0));
            env.start_with(config, Some(self.number), None);
            let (mut turns, mut cleared_at) = (script.turns(), None);
            while let Some(step) = self.advance(env, &mut turns) {
                let board = &env.episode().board;
                if step.outcome == Outcome::Ate && board.apple_count() == 0 {
                    cleared_at = Some(board.time());
                }
            }
            let (board, ending) = (&env.episode().board, env.episode().ending);
            let (seconds, length) = (board.time(), board.length());
            Score { seconds, ending, length, apples_eaten: length - 1, cleared_at }
        })
    }

    /// Makes the next move, unless the game is over. `turns` are those that are still to come.
    #[inline(always)]
    pub(crate) fn advance(&self, env: &mut Env, turns: &mut &[TimedTurn]) -> Option<Step> {
        let episode = env.episode();
        if episode.ending.is_crash() || self.is_episode && episode.has_ended() {
            return None;
        }
        let mut heading = episode.board.heading();
        if let [next, later @ ..] = *turns
            && u64::from(next.after) == episode.board.time()
        {
            (heading, *turns) = (heading.turned(next.turn), later);
        }
        Some(env.step(&self.config, heading))
    }
}

/// A judge's board.
impl From<Layout> for Level {
    fn from(layout: Layout) -> Self {
        let settings = Settings { size: Some(layout.size().into()), ..Settings::default() };
        let mut config = Config::new(&settings).expect("a layout has a valid size");
        config.apples = Apples::Fixed(layout);
        Self { config: config.into(), number: 0, is_episode: false }
    }
}

/// The episode so far of a pool of one env, as a row that scores and replays as it was played.
///
/// # Errors
/// [`Error::Invalid`] if its earlier moves are not known, or its apples are not its level's.
pub fn episode_row(pool: &TrackedPool) -> Result<serde_json::Value, Error> {
    let (episode, script) = (pool.episode(0)?, pool.transcript()?.script()?);
    let (mut config, time) = (pool.spec().config.clone(), episode.board.time());
    if time == 0 {
        return Err(Error::Invalid("the episode has no moves yet".into()));
    } else if !episode.has_ended() {
        config.max_episode_steps = time;
    }
    let later = episode.curriculum.as_ref().and_then(|curriculum| curriculum.apples.clone());
    let replayed = |apples| {
        let level = Level {
            config: Config { apples, ..config.clone() }.into(),
            number: episode.level,
            is_episode: true,
        };
        let (mut env, mut turns) =
            (Env::at_level(&level.config, Some(level.number)), script.turns());
        let mut log = MoveLog::default();
        while level.advance(&mut env, &mut turns).is_some() {
            log.push(env.episode().board.heading());
        }
        (env.episode().board.state() == episode.board.state()).then_some((level, log.take()))
    };
    let problem = "a row has only settings and a level, and this episode was reset with apples";
    let (level, actions) = later
        .into_iter()
        .chain([config.apples.clone()])
        .find_map(replayed)
        .ok_or_else(|| Error::Invalid(problem.into()))?;
    let (script, moves) = match actions.is_empty() {
        true => (script.text(Notation::Turns), Notation::Turns),
        false => (actions, Notation::Absolute),
    };
    Ok(row_of(&level.config, level.number, &script, moves))
}

/// An episode as a row that `score` and `replay` read.
pub(crate) fn row_of(
    config: &Config,
    level: u64,
    script: &str,
    moves: Notation,
) -> serde_json::Value {
    json!({"settings": config.json(), "level": level, "script": script, "moves": moves})
}
