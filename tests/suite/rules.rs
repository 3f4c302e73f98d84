//! The game and its scores, against the model.

use dummy_snake::env::Settings;
use dummy_snake::game::{Board, Ending, Layout, Turn};
use dummy_snake::scoring::{Entry, Scorer};
use dummy_snake::script::{self, Notation, Score, Script};
use proptest::prelude::*;

use crate::support::model::{Game, Place, places};
use crate::support::players::Wanderer;
use crate::support::twin::Twin;
use crate::support::{cells, seeded, settings};

#[derive(Clone, Debug)]
struct Case {
    size: i64,
    apples: Vec<Place>,
    turns: Vec<(i64, Turn)>,
}

impl Case {
    fn game(&self) -> script::Game {
        let layout = Layout::new(self.size, self.apples.clone()).unwrap();
        script::Game { layout, script: Script::new(self.turns.clone()).unwrap() }
    }

    fn model_score(&self) -> Score {
        Game::new(self.size, self.apples.clone()).score(&self.turns)
    }
}

/// Turns are recorded from careful play, since random ones hit the wall within a few seconds.
fn cases() -> impl Strategy<Value = Case> {
    let board = prop_oneof![2..6i64, 2..20i64].prop_flat_map(|size| {
        let free: Vec<_> = places(size).skip(1).collect();
        (Just(size), prop::sample::subsequence(free.clone(), 0..=free.len()).prop_shuffle())
    });
    (board, any::<u64>(), 0..200i64).prop_map(|((size, apples), seed, moves)| {
        let mut episode =
            crate::support::model::Episode::new(&settings!("size": size), 0, apples.clone());
        let (mut player, mut turns) = (Wanderer::new(seed), Vec::new());
        for after in 0..moves {
            let action = player.action(&episode.mask());
            episode.step(action, None);
            turns.extend((action != 0).then_some((after, Turn::ALL[usize::from(action)])));
        }
        Case { size, apples, turns }
    })
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn scripts_score_as_in_the_model_whatever_was_scored_before(
        cases in prop::collection::vec(cases(), 1..5),
    ) {
        for case in cases {
            prop_assert_eq!(case.game().score(), case.model_score());
        }
    }

    #[test]
    fn each_script_finds_a_shared_board_as_it_was(shared in cases(), other in cases()) {
        let borrowing = Case { turns: other.turns.clone(), ..shared.clone() };
        let script = |case: &Case| (case.game().script.into(), case.model_score());
        let own = (other.game().into(), other.model_score());
        let games = [script(&shared), script(&borrowing), script(&shared), own, script(&shared)];
        let scorer = Scorer { board: Some(shared.game().layout), ..Scorer::default() };
        let verdicts = scorer.score_batch(games.clone().map(|(game, _)| Entry::Read(Ok(game))));
        let expected: Vec<_> = games.into_iter().map(|(_, score)| Ok(score)).enumerate().collect();
        prop_assert_eq!(verdicts, expected);
    }

    #[test]
    fn a_printed_game_reads_back(case in cases()) {
        let text = case.game().to_string();
        prop_assert_eq!(script::parse_game(text.as_bytes(), Notation::Turns), Ok(case.game()));
    }

    #[test]
    fn a_script_played_as_actions_ends_as_scored_unless_it_clears_or_times_out(case in cases()) {
        let settings = Settings { apples: cells(&case.apples), ..settings!("size": case.size) };
        let mut twin = Twin::new(&settings, 0);
        while !twin.model.has_ended() {
            let turn = case.turns.iter().find(|turn| turn.0 as u64 == twin.model.game.time);
            twin.step(turn.map_or(0, |turn| turn.1 as u8));
        }
        let (score, episode) = (case.game().score(), twin.env.episode());
        let time = episode.board.time();
        match episode.ending {
            Ending::Cleared => prop_assert_eq!(score.cleared_at, Some(time)),
            Ending::Timeout => prop_assert!(score.seconds > time),
            ending => prop_assert_eq!((score.seconds, score.ending), (time, ending)),
        }
    }
}

fn outcome(size: i64, apples: &[Place], right_turns: &[i64]) -> (u64, Ending) {
    let turns = right_turns.iter().map(|&after| (after, Turn::Right)).collect();
    let case = Case { size, apples: apples.into(), turns };
    let score = case.game().score();
    assert_eq!(score, case.model_score());
    (score.seconds, score.ending)
}

#[test]
fn head_dies_on_the_cell_the_tail_is_leaving() {
    assert_eq!(outcome(5, &[(1, 2), (2, 2), (2, 1)], &[1, 2, 3]), (4, Ending::Body));
}

#[test]
fn the_start_cell_is_free_once_the_tail_has_left_it() {
    assert_eq!(outcome(2, &[(1, 2), (2, 2)], &[1, 2, 3]), (5, Ending::Wall));
}

#[test]
fn a_turn_at_zero_comes_before_the_first_move() {
    assert_eq!(outcome(5, &[], &[0, 2]), (3, Ending::Wall));
}

#[test]
fn a_turn_after_the_end_changes_nothing() {
    assert_eq!(outcome(5, &[], &[u32::MAX.into()]), (5, Ending::Wall));
}

#[test]
fn walls_and_apples_of_one_board_do_not_haunt_the_next() {
    for size in [1024, 2, 1023, 33, 3, 1024, 100] {
        let lap = [size - 1, 2 * (size - 1), 3 * (size - 1)];
        assert_eq!(outcome(size, &[(size, size)], &lap).0, 4 * (size as u64 - 1) + 1);
        assert_eq!(outcome(size, &[(2, 1)], &[]).0, size as u64);
    }
}

/// How many lines of play survive `depth` moves, hit a wall, and hit the body.
fn count_games(board: &Board, depth: u32, counts: &mut [u64; 3]) {
    for turn in Turn::ALL {
        let mut board = board.clone();
        match board.advance(board.heading().turned(turn)).ending() {
            Ending::Running if depth > 1 => count_games(&board, depth - 1, counts),
            ending => counts[ending as usize] += 1,
        }
    }
}

fn count_model_games(game: &Game, depth: u32, counts: &mut [u64; 3]) {
    for turn in Turn::ALL {
        let mut game = game.clone();
        game.turn(turn);
        match game.advance() {
            Ok(_) if depth > 1 => count_model_games(&game, depth - 1, counts),
            moved => counts[moved.err().unwrap_or(Ending::Running) as usize] += 1,
        }
    }
}

#[test]
fn move_trees_have_as_many_games_as_in_the_model() {
    for (size, depth) in [(2, 12), (3, 16), (4, 14), (5, 12)] {
        for spacing in [1, 2, 3, 100] {
            let apples: Vec<_> = places(size).skip(1).step_by(spacing).collect();
            let (mut counts, mut expected) = ([0; 3], [0; 3]);
            count_games(
                &Board::from(&Layout::new(size, apples.clone()).unwrap()),
                depth,
                &mut counts,
            );
            count_model_games(&Game::new(size, apples), depth, &mut expected);
            assert_eq!(counts, expected, "size {size}, an apple every {spacing} cells");
        }
    }
}
