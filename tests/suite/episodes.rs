//! Single envs, against the model.

use dummy_snake::env::{Config, Env, Settings, Start};
use dummy_snake::game::Ending;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::driver::assert_refused;
use crate::support::players::{Wanderer, along_cycle};
use crate::support::twin::{Twin, apples_of};
use crate::support::{SHORT_GAME, seeded, settings, started};

prop_compose! {
    fn any_settings()(size in prop_oneof![2..6i64, 2..19i64])(
        size in Just(size),
        apples in option::of(prop_oneof![0..3i64, 0..size * size]),
        respawn in any::<Option<bool>>(),
        actions in option::of(select(&["relative", "absolute"])),
        radius in option::of(select(&[1, 2, 3, 5, 7, 8, 20])),
        rewards in prop::array::uniform4(option::of((-8..8).prop_map(|n| f64::from(n) / 4.0))),
        max_idle_steps in option::of(1..30),
        max_episode_steps in option::of(1..60),
    ) -> Settings {
        let [apple, crash, step, clear] = rewards;
        settings!(
            "size": size, "apples": apples, "respawn": respawn, "actions": actions,
            "observation": radius.map(|_| "window"), "radius": radius.filter(|&radius| radius != 5),
            "rewards": {"apple": apple, "crash": crash, "step": step, "clear": clear},
            "max_idle_steps": max_idle_steps, "max_episode_steps": max_episode_steps,
        )
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn episodes_run_as_in_the_model(settings in any_settings(), seed: u64) {
        let (mut twin, mut player) = (Twin::new(&settings, seed), Wanderer::new(seed));
        for _ in 0..150 {
            if twin.model.has_ended() {
                twin.restart(&Start::default());
            } else {
                twin.step(player.action(&twin.model.mask()));
            }
            twin.assert_alike();
        }
    }
}

#[test]
fn games_that_fill_the_board_run_as_in_the_model() {
    let boards = [(2, 1), (2, 3), (4, 1), (6, 20), (12, 1), (12, 143), (34, 40), (48, 2000)];
    for (size, apples) in boards {
        for respawn in [false, true] {
            let settings = settings!("size": size, "apples": apples, "respawn": respawn, "actions": "absolute");
            let mut twin = Twin::new(&settings, 1);
            for _ in 0..2 {
                while !twin.model.has_ended() {
                    twin.step(along_cycle(&twin.env.episode().board) as u8);
                    if size <= 12 || twin.model.game.time.is_multiple_of(499) {
                        twin.assert_alike();
                    }
                }
                twin.assert_alike();
                let length = if respawn { size * size } else { apples + 1 };
                assert_eq!(twin.model.ending, Ending::Cleared);
                assert_eq!(twin.model.game.snake.len(), length);
                twin.restart(&Start::default());
                twin.assert_alike();
            }
        }
    }
}

#[test]
fn the_margin_that_an_observation_needs_does_not_change_the_episode() {
    for (size, apples) in [(6, 1), (34, 1000), (48, 2200)] {
        let config =
            Config::new(&settings!("size": size, "apples": apples, "respawn": true)).unwrap();
        let respawns = |margin| {
            let (mut env, mut cells) = (Env::new(&config, margin, 5), Vec::new());
            env.start(&config);
            let first_apples = apples_of(&env);
            while !env.episode().has_ended() {
                let step = env.step(&config, along_cycle(&env.episode().board));
                cells.extend(step.respawned.map(|spot| env.episode().board.grid().cell(spot)));
            }
            assert_eq!(cells.len(), size * size - 1 - apples);
            (first_apples, cells)
        };
        for margin in [2, 5, 40, 1024] {
            assert_eq!(respawns(margin), respawns(1), "size {size}, margin {margin}");
        }
    }
}

fn play(settings: &Settings, actions: &[u8]) -> (Ending, (bool, bool)) {
    let mut twin = Twin::new(settings, 0);
    for &action in actions {
        assert!(!twin.model.has_ended());
        twin.step(action);
        twin.assert_alike();
    }
    (twin.model.ending, twin.model.flags())
}

#[test]
fn a_board_without_apples_times_out_after_twice_its_cells() {
    let laps = [0, 2, 2, 2, 2, 2, 2, 2];
    assert_eq!(play(&settings!("size": 2, "apples": 0), &laps), (Ending::Timeout, (false, true)));
}

#[test]
fn a_crash_wins_over_the_idle_limit() {
    let settings = settings!("apples": 0, "max_idle_steps": 2);
    assert_eq!(play(&settings, &[0, 1]), (Ending::Wall, (true, false)));
}

#[test]
fn the_step_limit_sets_truncated_and_nothing_else() {
    let settings = settings!("apples": 0, "max_episode_steps": 2);
    assert_eq!(play(&settings, &[0, 0]), (Ending::Running, (false, true)));
    assert_eq!(play(&settings, &[0, 1]), (Ending::Wall, (true, true)));
}

#[test]
fn apples_default_to_the_size_or_to_one_that_respawns() {
    let count = |settings| apples_of(&started(&settings, 0).1).len();
    assert_eq!(
        [settings!(), settings!("size": 7), settings!("respawn": true)].map(count),
        [12, 7, 1]
    );
}

#[test]
fn a_judges_file_gives_the_size_and_the_apples() {
    let (config, env) = started(&settings!("board": SHORT_GAME), 0);
    assert_eq!((config.size, apples_of(&env)), (4, vec![(1, 3)]));
}

#[test]
fn a_bad_setting_is_refused_by_name() {
    for (settings, words) in [
        (settings!("size": 1), "size must be from 2 to 1024"),
        (settings!("size": 65548), "size must be from 2 to 1024"),
        (settings!("size": 3, "apples": 9), "apples must be from 0 to 8"),
        (settings!("apples": [[1, 1]]), "apples[0]"),
        (settings!("apples": [[2, 2], [2, 2]]), "apples[1]"),
        (settings!("apples": [[2, 13]]), "from 1 to 12"),
        (settings!("board": SHORT_GAME, "size": 4), "board"),
        (settings!("board": "4\nx"), "board: line 2"),
        (settings!("levels": [-1, 1]), "levels"),
        (settings!("levels": [0, 0]), "levels"),
        (settings!("levels": [(1u64 << 53) - 1, 2]), "levels"),
        (settings!("radius": 3), "radius"),
        (settings!("observation": "window", "radius": 0), "radius"),
        (settings!("max_idle_steps": 0), "max_idle_steps"),
        (settings!("max_episode_steps": -1), "max_episode_steps"),
    ] {
        assert_refused!(Config::new(&settings), Invalid, words);
    }
}
