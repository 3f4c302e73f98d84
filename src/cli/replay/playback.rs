use std::iter::Peekable;
use std::slice;

use crate::agents::{AgentKind, AnyAgent};
use crate::env::{Config, Env, Step};
use crate::game::{Board, Ending};
use crate::render::Scene;
use crate::run::Plan;
use crate::script::{Game, TimedTurn};

/// A game that unfolds one move at a time. A clone goes on in the same way.
pub trait Playback: Clone {
    fn scene(&self) -> Scene<'_>;

    /// Makes the next move, or gives `None` once the game is over.
    fn advance(&mut self) -> Option<Step>;
}

/// A script on its board.
#[derive(Clone)]
pub struct Scripted<'a> {
    board: Board,
    ending: Ending,
    turns: Peekable<slice::Iter<'a, TimedTurn>>,
}

impl<'a> Scripted<'a> {
    pub fn new(game: &'a Game) -> Self {
        let turns = game.script.turns().iter().peekable();
        Self { board: Board::from(&game.layout), ending: Ending::Running, turns }
    }
}

impl Playback for Scripted<'_> {
    fn scene(&self) -> Scene<'_> {
        Scene { board: &self.board, ending: self.ending }
    }

    fn advance(&mut self) -> Option<Step> {
        (self.ending == Ending::Running).then(|| {
            let (time, heading) = (self.board.time(), self.board.heading());
            let due = self.turns.next_if(|next| u64::from(next.after) == time);
            let outcome = self.board.advance(due.map_or(heading, |due| heading.turned(due.turn)));
            self.ending = outcome.ending();
            Step { outcome, respawned: None }
        })
    }
}

/// The first episode of a plan, played by an agent.
#[derive(Clone)]
pub struct Played<'a> {
    config: &'a Config,
    env: Env,
    player: AnyAgent,
}

impl<'a> Played<'a> {
    pub fn new(plan: &'a Plan, agent: AgentKind) -> Self {
        let config = &plan.config;
        let (mut env, mut player) = (Env::new(config, 1, 0), AnyAgent::new(agent, config));
        plan.start(plan.episodes.start, &mut env, player.agent());
        Self { config, env, player }
    }
}

impl Playback for Played<'_> {
    fn scene(&self) -> Scene<'_> {
        Scene { board: &self.env.episode().board, ending: self.env.episode().ending }
    }

    fn advance(&mut self) -> Option<Step> {
        (!self.env.episode().has_ended()).then(|| {
            let heading = self.player.agent().steer(&self.env.episode().board);
            self.env.step(self.config, heading)
        })
    }
}
