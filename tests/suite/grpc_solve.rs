//! Levels, regret and the solver, through the generated client.

use dummy_snake::server::Limits;
use dummy_snake::wire::proto::score_service_client::ScoreServiceClient;
use dummy_snake::wire::proto::{self, Notation, entry, level_game::Moves, puzzle::Content};
use tonic::Code;

use crate::support::grpc::{assert_status, channel};
use crate::support::server::Server;

fn level(size: i64, apples: i32, respawn: bool) -> proto::Level {
    let apples = Some(proto::Apples { count: Some(apples), cells: Vec::new() });
    let settings =
        proto::Settings { size: Some(size), apples, respawn: Some(respawn), ..Default::default() };
    proto::Level { settings: Some(settings), number: 7 }
}

fn request(contents: Vec<Content>, time_limit_secs: Option<f64>) -> proto::SolveRequest {
    let puzzles = contents.into_iter().map(|content| proto::Puzzle { content: Some(content) });
    proto::SolveRequest {
        puzzles: puzzles.collect(),
        time_limit_secs,
        moves: Notation::Absolute.into(),
    }
}

#[tokio::test]
async fn a_solved_level_scores_without_regret() {
    let server = Server::tcp();
    let mut client = ScoreServiceClient::new(channel(&server.address).await);
    let puzzles = vec![Content::Text("4 1 1 3".into()), Content::Level(level(8, 5, false))];
    let solutions = client.solve(request(puzzles, None)).await.unwrap().into_inner().solutions;
    assert_eq!(
        solutions[0],
        proto::Solution { steps: 2, shortest: true, lower_bound: 2, script: "RR".into() }
    );

    let moves = Some(Moves::Text(solutions[1].script.clone()));
    let game = proto::LevelGame { level: Some(level(8, 5, false)), episode: true, moves };
    let request = proto::ScoreRequest {
        entries: vec![proto::Entry { content: Some(entry::Content::LevelGame(game.into())) }],
        moves: Notation::Absolute.into(),
        regret: true,
        summary: true,
        ..Default::default()
    };
    let response = client.score(request).await.unwrap().into_inner();
    let regret =
        proto::Regret { shortest: Some(solutions[1].steps), proved: Some(true), regret: Some(0) };
    assert_eq!(response.results[0].regret, Some(regret));
    let summary = response.summary.unwrap();
    assert_eq!((summary.optimal, summary.endings), (1, vec![0, 0, 0, 1, 0]));
}

#[tokio::test]
async fn the_limits_cover_solving() {
    let usual = Limits::default();
    let easy = || vec![Content::Level(level(8, 5, false))];
    let cases = [
        (usual, request(easy(), Some(61.0)), Code::InvalidArgument, "--solve-max-secs"),
        (usual, request(easy(), Some(f64::NAN)), Code::InvalidArgument, "at least 0"),
        (
            usual,
            request(vec![Content::Level(level(8, 1, true))], None),
            Code::InvalidArgument,
            "puzzles[0]",
        ),
        (
            Limits { runs_max: 0, ..usual },
            request(easy(), None),
            Code::ResourceExhausted,
            "--runs-max",
        ),
        (
            Limits { memory_max_mib: Some(64), ..usual },
            request(easy(), None),
            Code::ResourceExhausted,
            "--memory-max-mib",
        ),
    ];
    for (limits, request, code, message) in cases {
        let server = Server::limited(limits);
        let mut client = ScoreServiceClient::new(channel(&server.address).await);
        assert_status(client.solve(request).await, code, message);
    }
}

#[tokio::test]
async fn a_call_that_is_given_up_frees_its_place() {
    let server = Server::limited(Limits { runs_max: 1, solve_max_secs: 3600, ..Limits::default() });
    let mut client = ScoreServiceClient::new(channel(&server.address).await);
    let mut endless =
        tonic::Request::new(request(vec![Content::Level(level(100, 500, false))], Some(3600.0)));
    endless.set_timeout(std::time::Duration::from_millis(200));
    assert!(client.solve(endless).await.is_err());
    // The test's time limit ends this if the place stays taken.
    while let Err(status) = client.solve(request(Vec::new(), None)).await {
        assert_eq!(status.code(), Code::ResourceExhausted);
    }
}
