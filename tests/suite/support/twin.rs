//! One env of the engine beside the model of it.

use dummy_snake::env::{Apples, Config, Env, Settings, Start};
use dummy_snake::game::Cell;

use super::model::{self, Place};

pub struct Twin {
    pub env: Env,
    pub model: model::Episode,
    settings: Settings,
    config: Config,
}

pub fn place(cell: Cell) -> Place {
    (cell.row.into(), cell.column.into())
}

pub fn apples_of(env: &Env) -> Vec<Place> {
    env.episode().board.state().apples.into_iter().map(place).collect()
}

impl Twin {
    /// At the start of its first episode.
    pub fn new(settings: &Settings, seed: u64) -> Self {
        let (config, env) = super::started(settings, seed);
        let model = model::Episode::new(settings, env.episode().level, apples_of(&env));
        Self { env, model, settings: settings.clone(), config }
    }

    pub fn restart(&mut self, start: &Start) {
        if let Some(seed) = start.seed {
            self.env.seed(seed);
        }
        let chosen = start.apples.as_ref().map(|set| Apples::new(self.config.size, set).unwrap());
        let apples = chosen.as_ref().unwrap_or(&self.config.apples);
        self.env.start_with(&self.config, start.level.map(|level| level as u64), Some(apples));
        let placed = apples_of(&self.env);
        assert_eq!(placed.len(), apples.count() as usize);
        self.model = model::Episode::new(&self.settings, self.env.episode().level, placed);
    }

    /// Steps both, and gives the reward on which they agree.
    pub fn step(&mut self, action: u8) -> f64 {
        let heading = self.config.actions.steer(self.env.episode().board.heading(), action);
        let step = self.env.step(&self.config, heading);
        let episode = self.env.episode();
        let respawned = step.respawned.map(|spot| place(episode.board.grid().cell(spot)));
        let reward = self.model.step(action, respawned);
        assert_eq!(episode.result(&self.config).0, reward);
        assert_eq!(episode.ending, self.model.ending);
        reward
    }

    pub fn assert_alike(&self) {
        let (episode, model) = (self.env.episode(), &self.model);
        let state = episode.board.state();
        assert_eq!(model.game.snake, state.snake.into_iter().map(place).collect::<Vec<_>>());
        assert_eq!(apples_of(&self.env), Vec::from_iter(model.game.apples.clone()));
        assert_eq!((state.heading as usize, state.time), (model.game.heading, model.game.time));
        assert_eq!((episode.terminated(), episode.truncated()), model.flags());
        assert_eq!(model.shown(&episode.info(self.config.actions)), model.info());
        let mut observation = vec![0xFF; self.config.observation.bytes(self.config.size)];
        self.config.observation.write(&episode.board, &mut observation);
        assert_eq!(observation, model.observation());
    }
}
