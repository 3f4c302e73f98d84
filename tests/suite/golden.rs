//! Seeded episodes are the same in every release. A change that fails here breaks that promise.

use dummy_snake::env::Settings;

use crate::support::model::Place;
use crate::support::players::along_cycle;
use crate::support::twin::{apples_of, place};
use crate::support::{settings, started};

fn levels(settings: &Settings, seed: u64) -> [u64; 3] {
    let (config, mut env) = started(settings, seed);
    [(); 3].map(|()| {
        let level = env.episode().level;
        env.start(&config);
        level
    })
}

/// Where apples come back while the snake fills the board, and how long that takes.
fn respawns(size: i64, apples: i64, level: i64) -> (Vec<Place>, u64) {
    let settings = settings!("size": size, "apples": apples, "respawn": true, "levels": [level, 1]);
    let ((config, mut env), mut places) = (started(&settings, 0), Vec::new());
    while !env.episode().has_ended() {
        let step = env.step(&config, along_cycle(&env.episode().board));
        places.extend(step.respawned.map(|spot| place(env.episode().board.grid().cell(spot))));
    }
    (places, env.episode().board.time())
}

#[test]
fn a_seed_fixes_the_levels() {
    let all = settings!("levels": [0, 1u64 << 53]);
    assert_eq!(levels(&all, 0), [3919880235273357, 6740983113361426, 2566654381647387]);
    assert_eq!(levels(&all, u64::MAX), [6494729383388953, 5160619690957011, 4258339497750522]);
    // The same draws, cut down to 31 bits.
    assert_eq!(levels(&settings!(), 0), [934572275, 1607175615, 611938090]);
    assert_eq!(levels(&settings!("levels": [100, 1000]), 7), [729, 219, 488]);
}

#[test]
fn a_level_fixes_the_first_apples() {
    let apples = |settings| apples_of(&started(&settings, 0).1);
    assert_eq!(
        apples(settings!("levels": [7, 1])),
        [
            (1, 4),
            (2, 4),
            (2, 8),
            (3, 12),
            (4, 11),
            (5, 5),
            (5, 12),
            (6, 3),
            (6, 6),
            (7, 8),
            (11, 2),
            (12, 7)
        ]
    );
    assert_eq!(
        apples(settings!("size": 3, "apples": 6, "levels": [0, 1])),
        [(1, 2), (1, 3), (2, 1), (3, 1), (3, 2), (3, 3)]
    );
    assert_eq!(
        apples(settings!("size": 1024, "apples": 2, "levels": [(1u64 << 53) - 1, 1])),
        [(147, 918), (196, 64)]
    );
}

#[test]
fn a_level_fixes_the_respawns_until_the_board_is_full() {
    assert_eq!(
        respawns(4, 1, 7),
        (
            vec![
                (1, 1),
                (4, 3),
                (3, 2),
                (1, 3),
                (2, 3),
                (4, 4),
                (4, 3),
                (4, 2),
                (3, 1),
                (1, 2),
                (2, 3),
                (3, 2),
                (3, 3),
                (3, 4)
            ],
            73
        )
    );
    assert_eq!(
        respawns(48, 2291, 7),
        (
            vec![
                (17, 43),
                (20, 43),
                (29, 37),
                (9, 33),
                (39, 22),
                (8, 37),
                (27, 35),
                (5, 16),
                (5, 40),
                (48, 45),
                (41, 37),
                (2, 29)
            ],
            2303
        )
    );
}

#[test]
fn a_long_game_takes_the_same_number_of_steps() {
    assert_eq!(respawns(12, 1, 0).1, 5276);
    assert_eq!(respawns(34, 3, 1).1, 112099);
}
