//! The solver and its command.

use std::collections::HashSet;
use std::time::Duration;

use dummy_snake::agents::solver::{self, Solution};
use dummy_snake::env::{Error, Transcript};
use dummy_snake::game::{Layout, Turn};
use proptest::prelude::*;
use serde_json::Value;

use crate::support::program::{assert_fails, run};
use crate::support::{model, seeded, settings, started};

fn drawn(size: u16, apples: u32, seed: u64) -> Layout {
    let (_, env) = started(&settings!("size": size, "apples": apples), seed);
    Transcript::default().game(&env.episode().board).unwrap().layout
}

/// Solves, and checks that the script clears the board when it says.
#[track_caller]
fn solved(layout: &Layout, time_limit: Duration) -> Solution {
    let solution = solver::solve(layout, time_limit, || false).unwrap();
    let cleared_at = solution.game(layout.clone()).score().cleared_at;
    assert_eq!(cleared_at, (!layout.apples().is_empty()).then_some(solution.steps().into()));
    assert!(solution.lower_bound() <= solution.steps());
    assert!(solution.steps() < u32::from(layout.size()).pow(2));
    solution
}

/// Plays every game of the naive model, a second at a time, until one has no apples left.
fn brute_force(layout: &Layout) -> u32 {
    let apples = layout.apples().iter().map(|cell| (cell.row.into(), cell.column.into()));
    let mut games = vec![model::Game::new(layout.size().into(), apples)];
    let mut seen = HashSet::new();
    while games.iter().all(|game| !game.apples.is_empty()) {
        let moves = games.iter().flat_map(|game| Turn::ALL.map(|turn| (game.clone(), turn)));
        let next = moves.filter_map(|(mut game, turn)| {
            game.turn(turn);
            game.advance().ok()?;
            seen.insert((game.snake.clone(), game.apples.clone(), game.heading)).then_some(game)
        });
        games = next.collect();
    }
    games[0].time as u32
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn shortest_agrees_with_brute_force(
        (size, apples) in prop_oneof![
            30 => (2..=4u16).prop_flat_map(|size| (Just(size), 0..=Layout::apples_max(size))),
            1 => (Just(5), 22..=24u32),
            5 => (Just(5), 1..=6u32),
            5 => (6..=8u16, 1..=4u32),
        ],
        seed: u64,
    ) {
        let layout = drawn(size, apples, seed);
        let solution = solved(&layout, Duration::MAX);
        prop_assert!(solution.is_shortest());
        prop_assert_eq!(solution.steps(), brute_force(&layout));
    }

    #[test]
    fn a_script_clears_its_board_wherever_the_search_stops(
        size in 2..40u16,
        share in 0.0..=1.0f64,
        micros in prop_oneof![Just(0), 0..10_000u64],
        seed: u64,
    ) {
        let apples = (share.powi(2) * f64::from(Layout::apples_max(size))) as u32;
        solved(&drawn(size, apples, seed), Duration::from_micros(micros));
    }
}

#[test]
fn default_boards_are_proved_in_whatever_order_their_apples_come() {
    for seed in 0..100 {
        let layout = drawn(12, 12, seed);
        let cells = layout.apples().iter().rev().map(|cell| (cell.row.into(), cell.column.into()));
        let solution = solved(&layout, Duration::MAX);
        assert!(solution.is_shortest());
        assert_eq!(solved(&Layout::new(12, cells).unwrap(), Duration::MAX), solution);
    }
}

#[test]
fn the_largest_boards_get_an_answer() {
    let full = solved(&drawn(1024, Layout::apples_max(1024), 0), Duration::MAX);
    assert_eq!((full.steps(), full.is_shortest()), (Layout::apples_max(1024), true));
    assert!(!solved(&drawn(1024, 500_000, 0), Duration::MAX).is_shortest());
    assert!(solved(&drawn(1024, 4, 0), Duration::MAX).is_shortest());
}

#[test]
fn a_callback_interrupts_a_search_without_a_limit() {
    let stopped = solver::solve(&drawn(100, 500, 0), Duration::MAX, || true);
    assert_eq!(stopped, Err(Error::Interrupted));
}

#[test]
fn solve_prints_a_file_that_score_reads_back() {
    let (status, file, stderr) = run(&["solve"], "6 2 3 4 2 5  1 1 L");
    assert_eq!((status, &*stderr), (0, "7 steps, proved shortest\n"));
    assert!(file.starts_with("6\n2\n3 4\n2 5\n") && !file.contains('#'));
    let score: Value = serde_json::from_str(&run(&["score", "--format", "json"], &file).1).unwrap();
    assert_eq!(score["cleared_at"], 7);
    assert_eq!(run(&["solve"], "3 0").1, "3\n0\n0\n");
}

#[test]
fn solve_labels_a_script_that_is_not_proved() {
    let board = run(&["board", "--size", "40", "--level", "0"], "").1;
    let (status, json, stderr) = run(&["solve", "--time-limit", "0", "--format", "json"], &board);
    let report: Value = serde_json::from_str(&json).unwrap();
    let (steps, bound) = (&report["steps"], &report["lower_bound"]);
    assert!(status == 0 && report["shortest"] == false && bound.as_u64() < steps.as_u64());
    assert_eq!(
        stderr,
        format!("{steps} steps, the best found; the shortest has at least {bound}\n")
    );
    assert_eq!(report["text"], run(&["solve", "--time-limit", "0"], &board).1);
}

#[test]
fn solve_refuses_bad_input() {
    assert_fails(&["solve"], "6 1 9 9", 1, "stdin: ");
    assert_fails(&["solve", "--time-limit", "-1"], "3 0", 1, "at least 0 seconds");
    assert_fails(&["solve", "--time-limit", "soon"], "3 0", 2, "--time-limit");
}
