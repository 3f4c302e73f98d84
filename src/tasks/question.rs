//! A stored task, read back so that a reply to it can be graded.

use std::borrow::Cow;

use super::attempt::LocalEnv;
use super::{Answer, Attempt, Grade, Kind, TaskEnv, TaskSpec, predict, shortest_steps};
use crate::env::{Apples, Env, Error, Levels, Settings};
use crate::game::Heading;
use crate::script::{self, Game, Notation, excerpt, printable};

/// The fields of a [`Task`](super::Task) that its grade depends on, as they were stored.
#[derive(Clone, Debug, Default, Hash)]
pub struct Fields<'a> {
    pub kind: Option<Cow<'a, str>>,
    pub level: Option<i64>,
    pub board: Option<Cow<'a, str>>,
    pub shortest: Option<i64>,
    pub game: Option<Cow<'a, str>>,
    /// As JSON.
    pub settings: Option<Cow<'a, str>>,
    pub max_turns: Option<i64>,
}

pub struct Question(Subject);

enum Subject {
    Game(Game),
    Level { spec: TaskSpec, level: u64, shortest: Option<u32> },
}

impl Question {
    /// # Errors
    /// [`Error::Invalid`] if a field that this kind needs is missing or wrong.
    pub fn read(fields: &Fields) -> Result<Self, Error> {
        let level = fields.level.map(|level| Levels::check("level", level)).transpose()?;
        Ok(Self(match kind(needed("kind", fields.kind.as_deref())?)? {
            Kind::Predict => {
                let text = needed("game", fields.game.as_deref())?;
                let game = script::parse_game(text.as_bytes(), Notation::Turns);
                Subject::Game(game.map_err(|error| Error::Invalid(format!("game: {error}")))?)
            }
            Kind::Plan => {
                let board = Some(needed("board", fields.board.as_deref())?.into());
                let spec =
                    TaskSpec::new(Kind::Plan, &Settings { board, ..Settings::default() }, None)?;
                // A board that was edited has another optimum than the stored one.
                let is_fresh = level.is_some_and(|level| is_board_of(level, &spec));
                let shortest = fields.shortest.and_then(|steps| steps.try_into().ok());
                Subject::Level {
                    spec,
                    level: 0,
                    shortest: shortest.filter(|&steps| is_fresh && steps > 0),
                }
            }
            Kind::Play => {
                let json = needed("settings", fields.settings.as_deref())?;
                let settings =
                    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json))
                        .map_err(|error| {
                            Error::Invalid(printable(&format!(
                                "settings must be the task's, as JSON: {error}"
                            )))
                        })?;
                let spec = TaskSpec::new(Kind::Play, &settings, fields.max_turns)?;
                Subject::Level { spec, level: needed("level", level)?, shortest: None }
            }
        }))
    }

    pub fn kind(&self) -> Kind {
        match &self.0 {
            Subject::Game(_) => Kind::Predict,
            Subject::Level { spec, .. } => spec.kind,
        }
    }

    /// Grades the last reply or, for `play`, all of them as its turns. Replies after the end of the
    /// game do not count.
    ///
    /// # Errors
    /// As [`shortest_steps`], for a plan whose task does not tell its fewest steps. No reply is an error.
    pub fn grade(
        &self,
        replies: &[impl AsRef<str>],
        mut interrupted: impl FnMut() -> bool,
    ) -> Result<Grade, Error> {
        let last = replies.last().map_or("", AsRef::as_ref);
        let (spec, level, shortest) = match &self.0 {
            Subject::Game(game) => {
                return Ok(predict::grade(game, Answer::read(Kind::Predict, last, Heading::START)));
            }
            Subject::Level { spec, level, shortest } => (spec, *level, *shortest),
        };
        let mut env = LocalEnv::new(&spec.config, level);
        let mut attempt = Attempt::new(spec, &env);
        shortest.into_iter().for_each(|steps| attempt.learn_shortest(steps));
        if let Some(board) = attempt.unsolved_board(&env) {
            attempt.learn_shortest(shortest_steps(&board, &mut interrupted)?);
        }
        let earlier = if spec.kind == Kind::Play { replies.len().saturating_sub(1) } else { 0 };
        let (mut earlier, mut reward) = (replies[..earlier].iter(), 0.0);
        loop {
            let reply = earlier.next().map(AsRef::as_ref);
            let answer =
                Answer::read(spec.kind, reply.unwrap_or(last), env.episode().board.heading());
            let grade = attempt.answer(answer, &mut env);
            reward += grade.reward;
            if reply.is_none() || attempt.turns_left() == 0 {
                let is_disproved = grade.progress == 1.0
                    && shortest.is_some_and(|steps| env.episode().board.time() < steps.into());
                let unsolved =
                    || Self(Subject::Level { spec: spec.clone(), level, shortest: None });
                let interrupted: &mut dyn FnMut() -> bool = &mut interrupted;
                return if is_disproved {
                    unsolved().grade(replies, interrupted)
                } else {
                    Ok(Grade { reward, ..grade })
                };
            }
        }
    }
}

fn needed<T>(name: &str, field: Option<T>) -> Result<T, Error> {
    field.ok_or_else(|| Error::Invalid(format!("the task has no `{name}`; keep all of its fields")))
}

fn kind(name: &str) -> Result<Kind, Error> {
    let mut kinds = <Kind as strum::VariantArray>::VARIANTS.iter().copied();
    kinds.find(|kind| kind.name().eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
        let found = excerpt(name.as_bytes());
        Error::Invalid(format!("kind must be plan, predict or play, not `{found}`"))
    })
}

fn is_board_of(level: u64, spec: &TaskSpec) -> bool {
    let mut drawn = spec.config.clone();
    let fixed = std::mem::replace(&mut drawn.apples, Apples::Count(spec.config.apples.count()));
    fixed == Apples::Fixed(Env::layout_at(&drawn, level))
}
