//! One task while it is being answered.

use super::{Answer, Grade, Kind, TaskSpec, Verdict, predict, prompt};
use crate::agents::solver::{self, Effort};
use crate::env::{Config, Env, Episode, Error};
use crate::game::{Ending, Heading, Layout};
use crate::script::{Game, Script};

/// The env that a task is played in, which a server keeps in a pool.
pub trait TaskEnv {
    fn config(&self) -> &Config;
    fn episode(&self) -> &Episode;
    /// Only called while the episode is running.
    fn step(&mut self, heading: Heading);
}

pub(super) struct LocalEnv<'a>(&'a Config, Env);

impl<'a> LocalEnv<'a> {
    pub fn new(config: &'a Config, level: u64) -> Self {
        Self(config, Env::at_level(config, Some(level)))
    }
}

impl TaskEnv for LocalEnv<'_> {
    fn config(&self) -> &Config {
        self.0
    }

    fn episode(&self) -> &Episode {
        self.1.episode()
    }

    fn step(&mut self, heading: Heading) {
        self.1.step(self.0, heading);
    }
}

pub struct Attempt {
    goal: Goal,
    turns_left: u32,
    /// How many apples the snake can eat in all.
    apples: u32,
}

enum Goal {
    Plan { shortest: Option<u32> },
    Predict(Game),
    Play { rules: String },
}

impl Attempt {
    /// For an env that has just started an episode with the spec's config.
    pub fn new(spec: &TaskSpec, env: &impl TaskEnv) -> Self {
        let (config, level) = (&spec.config, env.episode().level);
        let goal = match spec.kind {
            Kind::Plan => Goal::Plan { shortest: None },
            Kind::Predict => Goal::Predict(predict::game(Env::layout_at(config, level), level)),
            Kind::Play => Goal::Play { rules: prompt::play_rules(config) },
        };
        let apples =
            if config.respawn { Layout::apples_max(config.size) } else { config.apples.count() };
        Self { goal, turns_left: spec.max_turns, apples }
    }

    pub fn kind(&self) -> Kind {
        match self.goal {
            Goal::Plan { .. } => Kind::Plan,
            Goal::Predict(_) => Kind::Predict,
            Goal::Play { .. } => Kind::Play,
        }
    }

    /// The replies that the model may still give. It is 0 once the task is over.
    pub fn turns_left(&self) -> u32 {
        self.turns_left
    }

    pub(super) fn game(&self) -> Option<&Game> {
        if let Goal::Predict(game) = &self.goal { Some(game) } else { None }
    }

    /// A plan's board, until [`Self::learn_shortest`] has been told its fewest steps.
    pub fn unsolved_board(&self, env: &impl TaskEnv) -> Option<Layout> {
        let is_unsolved = matches!(self.goal, Goal::Plan { shortest: None });
        is_unsolved.then(|| Env::layout_at(env.config(), env.episode().level))
    }

    pub fn learn_shortest(&mut self, steps: u32) {
        if let Goal::Plan { shortest } = &mut self.goal {
            *shortest = Some(steps);
        }
    }

    /// All that a model needs for its next reply, given the grade of its last one.
    pub fn prompt(&self, env: &impl TaskEnv, last: Option<&Grade>) -> String {
        let board = &env.episode().board;
        match (&self.goal, last) {
            (Goal::Play { rules }, Some(Grade { update: Some(update), .. })) => {
                [&**rules, update].concat()
            }
            (_, Some(Grade { feedback, .. })) => feedback.clone(),
            (Goal::Plan { .. }, None) => prompt::plan(board),
            (Goal::Predict(game), None) => prompt::predict(board, &game.script),
            (Goal::Play { rules }, None) => {
                rules.clone() + &prompt::turn(board, "", self.turns_left)
            }
        }
    }

    /// Takes one turn. The reward is that of this turn alone.
    ///
    /// # Panics
    /// If no turn is left, or the answer is moves for an [unsolved board](Self::unsolved_board).
    pub fn answer(&mut self, answer: Answer, env: &mut impl TaskEnv) -> Grade {
        self.turns_left = self.turns_left.checked_sub(1).expect("the task is not over");
        let (reward, verdict, mut feedback) = match (&self.goal, answer) {
            (Goal::Predict(game), answer) => return predict::grade(game, answer),
            (_, Answer::Unreadable(why)) => (0.0, Verdict::Unreadable, why),
            (_, Answer::Second(_)) => unreachable!("only predict is answered with a second"),
            (&Goal::Plan { shortest }, Answer::Moves(script)) => {
                make_moves(&script, env);
                self.grade_plan(env.episode(), shortest.expect("the board is solved"))
            }
            (Goal::Play { .. }, Answer::Moves(script)) => {
                let reward = make_moves(&script, env);
                let (verdict, feedback) = self.describe(env.episode());
                (reward, verdict, feedback)
            }
        };
        let episode = env.episode();
        if episode.has_ended() {
            self.turns_left = 0;
        } else if self.turns_left == 0 && self.kind() == Kind::Play {
            feedback.insert_str(feedback.len() - 1, ", and no turns are left");
        }
        let progress = f64::from(episode.board.length() - 1) / f64::from(self.apples);
        let update =
            (self.turns_left > 0).then(|| prompt::turn(&episode.board, &feedback, self.turns_left));
        Grade { reward, progress, verdict, feedback, update }
    }

    fn grade_plan(&self, episode: &Episode, shortest: u32) -> (f64, Verdict, String) {
        let (steps, (verdict, feedback)) = (episode.board.time(), self.describe(episode));
        let cleared = format!("The plan eats every apple in {}", prompt::count(steps, "move"));
        match verdict {
            Verdict::Correct if steps > shortest.into() => (
                f64::from(shortest) / steps as f64,
                Verdict::Longer,
                format!("{cleared}, and the shortest takes {shortest}."),
            ),
            Verdict::Correct => (1.0, verdict, format!("{cleared}, and none is shorter.")),
            _ => (0.0, verdict, feedback),
        }
    }

    fn describe(&self, episode: &Episode) -> (Verdict, String) {
        let (time, eaten) = (episode.board.time(), episode.board.length() - 1);
        let moves = prompt::count(time, "move");
        let (verdict, event) = match episode.ending {
            Ending::Cleared => (Verdict::Correct, format!("The board is cleared after {moves}")),
            Ending::Wall => (Verdict::Crashed, format!("Move {time} runs into the wall")),
            Ending::Body => (Verdict::Crashed, format!("Move {time} runs into the snake itself")),
            _ if episode.truncated() => (Verdict::Unfinished, format!("Time is up after {moves}")),
            _ => (Verdict::Unfinished, format!("The snake has made {moves}")),
        };
        let apples = prompt::count(self.apples.into(), "apple");
        (verdict, format!("{event}, with {eaten} of {apples} eaten."))
    }
}

/// Makes the written moves and no others, until the episode ends. Returns their rewards.
fn make_moves(script: &Script, env: &mut impl TaskEnv) -> f64 {
    let mut reward = 0.0;
    for (_, heading) in script.each_move(env.episode().board.heading()) {
        env.step(heading);
        reward += env.episode().result(env.config()).0;
        if env.episode().has_ended() {
            break;
        }
    }
    reward
}

/// The fewest steps that clear a plan's board.
///
/// # Errors
/// [`Error::Interrupted`] once `interrupted` says so, and [`unproved`].
pub fn shortest_steps(board: &Layout, interrupted: impl FnMut() -> bool) -> Result<u32, Error> {
    solver::prove(board, Effort::Full, interrupted)?.ok_or_else(unproved)
}

/// The refusal of a board whose fewest steps the solver cannot prove.
pub fn unproved() -> Error {
    Error::Invalid("the solver cannot prove a plan shortest on this board; use fewer apples".into())
}
