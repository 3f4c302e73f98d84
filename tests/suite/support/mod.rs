//! What the topics share.

pub mod calls;
pub mod driver;
pub mod grpc;
pub mod guarded;
pub mod model;
pub mod players;
pub mod program;
pub mod proxy;
pub mod relay;
pub mod scoring;
pub mod server;
pub mod signals;
pub mod twin;

use std::path::Path;

use dummy_snake::env::{ApplesSetting, Config, Env, Settings};
use proptest::test_runner::RngSeed;

/// A judge's file that scores 6: one apple, then down into the wall.
pub const SHORT_GAME: &str = "4\n1\n1 3\n1\n2 D\n";

/// Nothing can listen on port 0.
pub const NO_SERVER: &str = "127.0.0.1:0";

/// A free port and, except on Windows, a Unix socket in this folder.
pub fn free_addresses(folder: &Path) -> impl Iterator<Item = String> {
    let socket = cfg!(unix).then(|| format!("unix:{}/s.sock", folder.display()));
    ["127.0.0.1:0".into()].into_iter().chain(socket)
}

/// Settings from JSON members, as in `settings!("size": 4, "respawn": true)`.
macro_rules! settings {
    ($($members:tt)*) => {
        serde_json::from_value::<dummy_snake::env::Settings>(serde_json::json!({$($members)*}))
            .unwrap()
    };
}
pub(crate) use settings;

/// The same cases in every run. `PROPTEST_RNG_SEED` picks others.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let mut config = proptest::test_runner::Config::with_cases(cases);
    config.failure_persistence = None;
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(3190);
    }
    config
}

/// An env at the start of its first episode.
pub fn started(settings: &Settings, seed: u64) -> (Config, Env) {
    let config = Config::new(settings).unwrap();
    let mut env = Env::new(&config, config.observation.margin(), seed);
    env.start(&config);
    (config, env)
}

pub fn cells(cells: &[(i64, i64)]) -> Option<ApplesSetting> {
    Some(ApplesSetting::Cells(cells.to_vec()))
}
