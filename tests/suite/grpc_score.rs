//! `ScoreService`, through the generated client.

use dummy_snake::wire::proto::score_service_client::ScoreServiceClient;
use dummy_snake::wire::proto::{self, entry::Content, result::Outcome, score_request::SharedBoard};
use tonic::{Code, Status};

use crate::support::SHORT_GAME;
use crate::support::grpc::{assert_status, channel};
use crate::support::server::Server;

const SHORT_SCORE: Outcome = Outcome::Score(proto::Score {
    seconds: 6,
    ending: proto::Ending::Wall as i32,
    length: 2,
    apples_eaten: 1,
    cleared_at: Some(2),
});

async fn score(
    shared_board: Option<SharedBoard>,
    moves: i32,
    contents: Vec<Content>,
) -> Result<Vec<(u32, Outcome)>, Status> {
    let server = Server::tcp();
    let entries = contents.into_iter().map(|content| proto::Entry { content: Some(content) });
    let request = proto::ScoreRequest {
        entries: entries.collect(),
        shared_board,
        moves,
        ..Default::default()
    };
    let reply = ScoreServiceClient::new(channel(&server.address).await).score(request).await?;
    let results = reply.into_inner().results.into_iter();
    Ok(results.map(|result| (result.entry, result.outcome.unwrap())).collect())
}

#[tokio::test]
async fn each_game_gets_its_score_or_its_error_in_order() {
    let game = proto::Game {
        board: Some(proto::Board { size: 4, apples: vec![1, 3] }),
        script: Some(proto::Script { times: vec![2], turns: "D".into() }),
    };
    let contents = vec![
        Content::Text(SHORT_GAME.repeat(2)),
        Content::Text("4\nx".into()),
        Content::Game(game),
    ];
    let mut results = score(None, 0, contents).await.unwrap();
    let bad = results.remove(2);
    assert!(matches!(&bad, (1, Outcome::Error(error)) if error.contains("line 2")), "{bad:?}");
    assert_eq!(results, [0, 0, 2].map(|entry| (entry, SHORT_SCORE)));
}

#[tokio::test]
async fn scripts_in_any_form_share_a_board() {
    let contents = vec![
        Content::Script(proto::Script { times: vec![2], turns: "R".into() }),
        Content::Text("SSR".into()),
        Content::Actions(vec![0, 0, 2].into()),
    ];
    let board = Some(SharedBoard::BoardText(SHORT_GAME.into()));
    let results = score(board, proto::Notation::Relative.into(), contents).await.unwrap();
    assert_eq!(results, [0, 1, 2].map(|entry| (entry, SHORT_SCORE)));
}

#[tokio::test]
async fn a_bad_shared_board_or_notation_fails_the_call() {
    let board = Some(SharedBoard::Board(proto::Board { size: 1, apples: vec![] }));
    assert_status(score(board, 0, vec![]).await, Code::InvalidArgument, "board: size");
    assert_status(score(None, 99, vec![]).await, Code::InvalidArgument, "moves");
}

#[tokio::test]
async fn a_bad_message_gets_an_error_and_loses_no_other() {
    let script =
        |times: &[u32], turns: &str| proto::Script { times: times.into(), turns: turns.into() };
    let game = |apples: &[i32], script| {
        let board = Some(proto::Board { size: 4, apples: apples.into() });
        Content::Game(proto::Game { board, script })
    };
    for (content, words) in [
        (game(&[1], None), "a row and a column"),
        (game(&[1, 1], None), "(1, 1)"),
        (game(&[], Some(script(&[1, 2], "D"))), "one letter"),
        (game(&[], Some(script(&[1], "S"))), "one letter"),
        (game(&[], Some(script(&[2, 2], "DL"))), "turns[1]"),
        (Content::Game(proto::Game::default()), "needs its board"),
        (Content::Script(script(&[], "")), "needs a board"),
        (Content::Actions(vec![0].into()), "relative or absolute"),
        (Content::Text(String::new()), "the end of the input"),
    ] {
        let results =
            score(None, 0, vec![content, Content::Text(SHORT_GAME.into())]).await.unwrap();
        let is_refused = matches!(&results[0], (0, Outcome::Error(error)) if error.contains(words));
        assert!(is_refused, "{results:?}");
        assert_eq!(results[1..], [(1, SHORT_SCORE)]);
    }
}

#[tokio::test]
async fn the_games_of_a_long_text_keep_their_entry() {
    let contents = [20_000, 1].map(|games| Content::Text(SHORT_GAME.repeat(games)));
    let mut expected = vec![(0, SHORT_SCORE); 20_000];
    expected.push((1, SHORT_SCORE));
    assert!(score(None, 0, contents.into()).await.unwrap() == expected);
}
