//! The greedy agent.

use dummy_snake::agents::{Agent, Greedy};
use dummy_snake::env::Config;
use dummy_snake::game::Heading::{Down, Left, Right, Up};
use dummy_snake::game::{Board, Cell, Heading, Layout, Outcome, Turn};
use proptest::prelude::*;

use crate::support::{seeded, settings, started};

fn greedy(size: u16) -> Greedy {
    Greedy::new(&Config::new(&settings!("size": size)).unwrap())
}

/// A snake that has eaten an apple on each of these moves, and then one more apple.
fn grown(size: u16, moves: &[Heading], (row, column): (u16, u16)) -> Board {
    let mut board = Board::new(size, 1);
    for &heading in moves {
        board.place_apple(board.grid().neighbour(board.head(), heading));
        assert_eq!(board.advance(heading), Outcome::Ate);
    }
    board.place_apples(&[Cell { row, column }]);
    board
}

fn path_to_apple(mut board: Board) -> Vec<Heading> {
    let (mut agent, mut path) = (greedy(board.size()), Vec::new());
    while board.apple_count() > 0 {
        path.push(agent.steer(&board));
        assert!(!board.advance(path[path.len() - 1]).ending().is_crash() && path.len() < 3000);
    }
    path
}

#[test]
fn greedy_goes_round_to_an_apple_behind_it() {
    let mut board = Board::new(4, 1);
    board.advance(Right);
    board.place_apples(&[Cell::START]);
    assert_eq!(path_to_apple(board), [Down, Left, Up]);
}

#[test]
fn greedy_crosses_a_cell_that_the_tail_will_have_left() {
    // The snake walls off the left column, but its tail leaves (1, 1) with the first move.
    let mut board = grown(5, &[Right, Down, Down, Down, Down, Right], (2, 1));
    assert_eq!(path_to_apple(board.clone()).len(), 5);
    board = grown(3, &[Down, Right, Up], (3, 1));
    // The tail is next to the head, and would kill it.
    assert_eq!(path_to_apple(board)[0], Right);
}

#[test]
fn greedy_takes_the_roomier_side_when_no_apple_can_be_reached() {
    // The snake shuts the apple in, and then meets the bottom wall.
    let rows = [[Right; 6], [Left; 6]].map(|row| [&row[..], &[Down]].concat());
    let top = [&rows[0][..], &rows[1], &rows[0], &[Left, Left, Left, Left, Left, Down]].concat();
    let near_the_right = [Up, Right, Right, Right, Right, Down, Left, Down];
    for (last, roomier) in [(&[Down][..], Right), (&near_the_right, Left)] {
        let board = grown(7, &[&top[..], &[Left, Down, Right, Right], last].concat(), (4, 1));
        assert!(board.ahead(Left).is_open() && board.ahead(Right).is_open());
        assert_eq!(greedy(7).steer(&board), roomier);
    }
}

#[test]
fn greedy_crosses_the_largest_board_and_survives_on_an_empty_one() {
    let board = Board::from(&Layout::new(1024, [(1024, 1024)]).unwrap());
    assert_eq!(path_to_apple(board).len(), 2046);
    for size in [2, 3, 1024] {
        let (mut board, mut agent) = (Board::new(size, 3), greedy(size));
        assert!((0..5000).all(|_| board.advance(agent.steer(&board)) == Outcome::Moved));
    }
}

/// The fewest moves to any apple, up to `most`, by trying them all.
fn nearest(board: &Board, most: usize) -> Option<usize> {
    let after = |turn| {
        let mut board = board.clone();
        match board.advance(board.heading().turned(turn)) {
            Outcome::Ate => Some(1),
            Outcome::Moved if most > 1 => nearest(&board, most - 1).map(|moves| moves + 1),
            _ => None,
        }
    };
    Turn::ALL.into_iter().filter_map(after).min()
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn greedy_takes_shortest_paths_while_it_is_short(size in 2..7u16, apples in 1..4, seed: u64) {
        let (_, env) = started(&settings!("size": size, "apples": apples), seed);
        let (mut board, mut agent) = (env.episode().board.clone(), greedy(size));
        while board.apple_count() > 0 {
            let Some(moves) = nearest(&board, 10) else { break };
            let outcomes: Vec<_> = (0..moves).map(|_| board.advance(agent.steer(&board))).collect();
            prop_assert_eq!(outcomes.last(), Some(&Outcome::Ate));
        }
    }

    #[test]
    fn greedy_is_repeatable_and_crashes_only_when_it_must(size in 2..12u16, share in 0..100u32, seed: u64) {
        let apples = Layout::apples_max(size) * share / 100;
        let (_, env) = started(&settings!("size": size, "apples": apples), seed);
        let (mut board, mut agent) = (env.episode().board.clone(), greedy(size));
        // This one has a path left over from another episode, and sees a thicker wall.
        let (mut twin_board, mut twin) = (Board::new(size, 4), greedy(size));
        twin.steer(&grown(size, &[], (size, size)));
        twin_board.place_apples(&board.state().apples);
        for _ in 0..300 {
            let heading = agent.steer(&board);
            prop_assert_eq!([agent.steer(&board), twin.steer(&twin_board)], [heading; 2]);
            prop_assert_ne!(heading, board.heading().reversed());
            let ways = Turn::ALL.map(|turn| board.ahead(board.heading().turned(turn)).is_open());
            twin_board.advance(heading);
            if board.advance(heading).ending().is_crash() {
                prop_assert_eq!(ways, [false; 3]);
                break;
            }
        }
    }
}
