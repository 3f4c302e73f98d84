//! What a model is shown. The same task has the same prompt in every release, so these words are
//! fixed, and a test holds their checksums.

use std::fmt::Write;

use crate::env::Config;
use crate::game::{Board, Cell, Heading, Tile, Turn};
use crate::script::Script;

const MOVES: &str = "\
A move is U (up), R (right), D (down) or L (left). The snake cannot reverse: a move against its \
heading is played as a move straight on.";
const FORM: &str = "as letters between <answer> and </answer>.";

pub fn plan(board: &Board) -> String {
    format!(
        "{rules}- An eaten apple does not come back.\n\n{MOVES}\n\n{board}\n\
         Find the shortest list of moves that eats every apple without a crash. The game ends when \
         the last apple is eaten. The snake makes only the moves that you write. Give your moves \
         {FORM}",
        rules = rules(board.size()),
        board = describe(board),
    )
}

pub fn predict(board: &Board, script: &Script) -> String {
    let mut turns = String::new();
    for turn in script.turns() {
        let side = if turn.turn == Turn::Left { "left" } else { "right" };
        writeln!(turns, "- After second {}, turn {side}.", turn.after).ok();
    }
    format!(
        "{rules}- An eaten apple does not come back, and the game goes on when none is left.\n\n\
         {board}\n\
         The snake makes one move a second, the first in second 1. It always moves the way that it \
         is heading. It changes its heading by a quarter turn, to its own left or right, at these \
         times:\n{turns}\n\
         After the last turn it goes straight on. The game may end before all turns are made.\n\n\
         In which second does the snake make the move that crashes? Give the number \
         between <answer> and </answer>.",
        rules = rules(board.size()),
        board = describe(board),
    )
}

pub fn play_rules(config: &Config) -> String {
    let mut text = rules(config.size);
    text += match config.respawn {
        true => "- When an apple is eaten, a new one appears on a free cell, if there is one.\n",
        false => "- An eaten apple does not come back.\n",
    };
    let idle = count(config.max_idle_steps, "move");
    write!(text, "- The game ends when no apple is left, or after {idle} in a row without one")
        .ok();
    if config.max_episode_steps != u64::MAX {
        write!(text, ", or after {} in all", count(config.max_episode_steps, "move")).ok();
    }
    text.extend([
        ".\n\n",
        MOVES,
        "\n\nEat as many apples as you can without a crash. In each turn, you give one or more \
         moves, and then see the board again. The snake makes only the moves that you write.\n\n",
    ]);
    text
}

/// One turn of `play`.
pub fn turn(board: &Board, feedback: &str, turns_left: u32) -> String {
    let (gap, turns) =
        (if feedback.is_empty() { "" } else { "\n\n" }, count(turns_left.into(), "turn"));
    format!(
        "{feedback}{gap}{}\nYou have {turns} left. Give your next moves {FORM}",
        describe(board)
    )
}

/// Such as "1 move" or "2 moves".
pub fn count(number: u64, thing: &str) -> String {
    format!("{number} {thing}{}", if number == 1 { "" } else { "s" })
}

fn rules(size: u16) -> String {
    format!(
        "This is a game of snake on a board of {size} rows and {size} columns. A cell is written as \
         (row, column). Row 1 is at the top, and column 1 is at the left.\n\n\
         Rules:\n\
         - The snake starts as a single cell at (1, 1), heading right.\n\
         - In each move, its head goes to the next cell up, right, down or left.\n\
         - If that cell is off the board or is part of the snake, the snake crashes and the game \
         ends.\n\
         - The head moves before the tail does, so a move into the cell where the tail is now is a \
         crash too.\n\
         - If the cell has an apple, the snake eats it and grows by one cell: its tail stays where \
         it is. Otherwise the tail moves up by one cell, and the snake keeps its length.\n"
    )
}

/// The board as a picture and as coordinates.
fn describe(board: &Board) -> String {
    let (state, size) = (board.state(), board.size());
    let mut text = String::with_capacity(3 * usize::from(size + 1).pow(2) + 512);
    text +=
        "The board, where H is the head, o the body, T the tail, A an apple and . an empty cell:\n";
    let push_mark = |text: &mut String, tens: u16, mark: u8| {
        text.extend((size > 9).then_some(if tens > 0 {
            char::from(b'0' + tens as u8)
        } else {
            ' '
        }));
        text.push(mark.into());
    };
    let push_number =
        |text: &mut String, number: u16| push_mark(text, number / 10, b'0' + (number % 10) as u8);
    push_mark(&mut text, 0, b' ');
    for column in 1..=size {
        text.push(' ');
        push_number(&mut text, column);
    }
    for row in 1..=size {
        text.push('\n');
        push_number(&mut text, row);
        for spot in (1..=size).map(|column| board.grid().spot(Cell { row, column })) {
            let mark = match board.grid().tile(spot) {
                Tile::EMPTY => b'.',
                Tile::APPLE => b'A',
                _ if spot == board.head() => b'H',
                _ if spot == board.tail() => b'T',
                _ => b'o',
            };
            text.push(' ');
            push_mark(&mut text, 0, mark);
        }
    }
    let heading = match state.heading {
        Heading::Up => "up",
        Heading::Right => "right",
        Heading::Down => "down",
        Heading::Left => "left",
    };
    for (label, cells) in [("Snake, from head to tail", &state.snake), ("Apples", &state.apples)] {
        text.extend(["\n", label]);
        for (index, cell) in cells.iter().enumerate() {
            write!(text, "{}{cell}", if index == 0 { ": " } else { ", " }).ok();
        }
    }
    text.extend(["\nHeading: ", heading, "\n"]);
    text
}
