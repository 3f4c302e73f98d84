//! Seeded chi-square tests of the random draws.

use std::collections::BTreeMap;

use dummy_snake::env::{Config, Env};

use crate::support::model::places;
use crate::support::players::along_cycle;
use crate::support::twin::{apples_of, place};
use crate::support::{settings, started};

/// Draws 30 samples for each of `kinds` values, which must all be equally likely.
#[track_caller]
fn assert_uniform<T: Ord>(kinds: usize, mut draw: impl FnMut() -> T) {
    const EXPECTED: usize = 30;
    let mut counts = BTreeMap::new();
    for _ in 0..kinds * EXPECTED {
        *counts.entry(draw()).or_insert(0.0) += 1.0;
    }
    assert_eq!(counts.len(), kinds);
    let term = |count: &f64| (count - EXPECTED as f64).powi(2) / EXPECTED as f64;
    let (chi_square, freedom) = (counts.values().map(term).sum::<f64>(), (kinds - 1) as f64);
    let limit = freedom + 4.5 * (2.0 * freedom).sqrt();
    assert!(chi_square < limit, "chi-square is {chi_square}, over {limit}");
}

#[test]
fn every_set_of_first_apples_is_equally_likely() {
    for (size, apples, sets) in [(12, 1, 143), (4, 2, 105), (3, 4, 70), (4, 13, 105)] {
        let (config, mut env) = started(&settings!("size": size, "apples": apples), 0);
        assert_uniform(sets, || {
            env.start(&config);
            apples_of(&env)
        });
    }
}

#[test]
fn every_level_of_a_range_is_equally_likely() {
    let (config, mut env) = started(&settings!("levels": [1000, 37]), 0);
    assert_uniform(37, || {
        env.start(&config);
        assert!((1000..1037).contains(&env.episode().level));
        env.episode().level
    });
}

/// The rank among the free cells of the apple that respawns `nth` in the next episode.
fn respawn_rank(config: &Config, env: &mut Env, nth: usize) -> usize {
    env.start(config);
    let steps = std::iter::repeat_with(|| env.step(config, along_cycle(&env.episode().board)));
    let spot = steps.filter_map(|step| step.respawned).nth(nth).unwrap();
    let grid = env.episode().board.grid();
    let codes = grid.rows().flatten().zip(places(config.size.into()));
    let before = codes.take_while(|&(_, cell)| cell != place(grid.cell(spot)));
    before.filter(|&(&code, _)| code == 0).count()
}

#[test]
fn an_apple_respawns_on_every_free_cell_alike() {
    for (size, apples, nth) in [(6, 1, 0), (6, 1, 28), (12, 125, 0), (48, 2200, 0), (48, 2200, 60)]
    {
        let settings = settings!("size": size, "apples": apples, "respawn": true);
        let (config, mut env) = started(&settings, 0);
        assert_uniform(size * size - 1 - apples - nth, || respawn_rank(&config, &mut env, nth));
    }
}
