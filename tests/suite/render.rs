//! Text and pictures of a board.

use std::collections::HashSet;

use dummy_snake::game::{Board, Ending, Heading, Layout};
use dummy_snake::render::{Picture, Scene, Text};

/// A snake of four that has run into its own tail.
fn curled(size: i64, margin: u16) -> Board {
    let mut board = Board::new(2, margin);
    board.load(&Layout::new(size, [(1, 2), (2, 2), (2, 1)]).unwrap());
    for heading in [Heading::Right, Heading::Down, Heading::Left, Heading::Up] {
        board.advance(heading);
    }
    board
}

fn rgb(picture: &Picture, board: &Board, ending: Ending) -> Vec<u8> {
    let mut pixels = vec![7; 3 * picture.side().pow(2)];
    picture.draw_rgb(Scene { board, ending }, &mut pixels);
    pixels
}

#[test]
fn text_marks_only_a_crash() {
    let board = &curled(2, 1);
    let text = |ending| Text::plain(Scene { board, ending }).to_string();
    assert_eq!(text(Ending::Body), "########\n##XXvv##\n##@^<<##\n########\n");
    assert_eq!(text(Ending::Timeout), "########\n##>>vv##\n##@^<<##\n########\n");
}

#[test]
fn coloured_text_is_plain_text_with_escape_codes() {
    let scene = Scene { board: &curled(4, 1), ending: Ending::Body };
    let coloured = Text::new(scene, true).to_string();
    let bare: String =
        coloured.split('\x1b').skip(1).map(|part| part.split_once('m').unwrap().1).collect();
    assert_eq!(bare, Text::plain(scene).to_string());
}

#[test]
fn indices_and_rgb_agree_and_show_the_crash_at_any_size_and_margin() {
    for size in [2, 3, 12, 34, 100, 300, 1024] {
        let (board, padded) = (&curled(size.into(), 1), &curled(size.into(), 5));
        for picture in
            [Picture::for_viewing(size), Picture::new(size, Picture::scale_for(size, 36))]
        {
            assert!((36..=1280).contains(&picture.side()));
            let mut indices = vec![0; picture.side().pow(2)];
            picture.draw(Scene { board, ending: Ending::Body }, &mut indices);
            let colours = indices.iter().flat_map(|&index| picture.palette()[usize::from(index)]);
            let crashed = rgb(&picture, padded, Ending::Body);
            assert!(colours.eq(crashed.iter().copied()));
            assert!(crashed != rgb(&picture, padded, Ending::Running));
        }
    }
}

#[test]
fn three_pixels_a_cell_show_the_heading() {
    let picture = Picture::new(3, 3);
    let arriving = Heading::ALL.map(|heading| {
        let mut board = Board::new(3, 1);
        for heading in [Heading::Right, Heading::Down, heading.reversed(), heading] {
            board.advance(heading);
        }
        rgb(&picture, &board, Ending::Running)
    });
    assert_eq!(HashSet::from(arriving).len(), 4);
}
