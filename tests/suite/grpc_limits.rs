//! What one client may take from a server, and how it comes back.

use std::time::Duration;

use dummy_snake::server::Limits;
use dummy_snake::wire::proto::{self, entry::Content, score_request::SharedBoard};
use proto::play_request::Request;
use proto::run_service_client::RunServiceClient;
use proto::score_service_client::ScoreServiceClient;
use tonic::Code;

use crate::support::grpc::{Caller, assert_status, channel, close, create, observe, reset, step};
use crate::support::model::places;
use crate::support::server::Server;

/// A pool of a little over `mib` MiB.
fn pool_of(mib: i64) -> proto::CreateRequest {
    proto::CreateRequest { encoding: proto::Encoding::Changes.into(), ..create(1024, mib) }
}

#[tokio::test]
async fn a_batch_over_four_mebibytes_arrives() {
    let server = Server::tcp();
    for mut caller in Caller::both(&server.address).await {
        let id = caller.started(create(1024, 5)).await;
        let batch = caller.step(step(&id, 0, &[0; 5])).await.unwrap().batch.unwrap();
        let grids = batch.observations.unwrap().data;
        assert_eq!(grids.chunks(1 << 20).map(|grid| grid[1]).collect::<Vec<_>>(), [8; 5]);
    }
}

#[tokio::test]
async fn a_pool_whose_batch_could_never_be_sent_is_refused_at_once() {
    let server = Server::limited(Limits { memory_max_mib: Some(u32::MAX), ..Limits::default() });
    let refused = Caller::unary(&server.address).await.create(create(1024, 2048)).await;
    assert_status(refused, Code::ResourceExhausted, "a response could take");
}

#[tokio::test]
async fn pools_share_a_memory_budget_that_close_refills() {
    let server = Server::limited(eight_mib());
    let mut caller = Caller::unary(&server.address).await;
    assert_status(caller.create(pool_of(9)).await, Code::ResourceExhausted, "--memory-max-mib");
    let id = caller.create(pool_of(5)).await.unwrap().pool_id;
    assert_status(caller.create(pool_of(5)).await, Code::ResourceExhausted, "close a pool");
    caller.close(close(&id)).await.unwrap();
    caller.create(pool_of(5)).await.unwrap();
}

async fn create_once_there_is_room(caller: &mut Caller, mib: i64) {
    for _ in 0..1200 {
        match caller.create(pool_of(mib)).await {
            Ok(_) => return,
            refused => assert_status(refused, Code::ResourceExhausted, "MiB"),
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("the memory never came back");
}

fn eight_mib() -> Limits {
    Limits { memory_max_mib: Some(8), ..Limits::default() }
}

#[tokio::test]
async fn an_idle_pool_expires_even_if_its_stream_is_open() {
    let server = Server::limited(Limits { lease_secs: 1, ..eight_mib() });
    let [mut unary, mut stream] = Caller::both(&server.address).await;
    let idle = stream.started(pool_of(5)).await;
    create_once_there_is_room(&mut unary, 5).await;
    assert_status(stream.states(&idle).await, Code::NotFound, "expired");
}

#[tokio::test]
async fn a_recoverable_pool_goes_soon_after_its_stream_and_others_stay() {
    let server = Server::limited(Limits { lost_lease_secs: 1, ..eight_mib() });
    let recoverable = |mib| proto::CreateRequest { recoverable: true, ..pool_of(mib) };
    let [mut unary, mut open] = Caller::both(&server.address).await;
    let connected = open.started(recoverable(1)).await;
    let mut lost = Caller::play(&server.address).await;
    let (plain, orphan) = (lost.started(pool_of(1)).await, lost.started(recoverable(5)).await);
    drop(lost);
    create_once_there_is_room(&mut unary, 5).await;
    assert_status(unary.states(&orphan).await, Code::NotFound, "expired");
    unary.states(&plain).await.unwrap();
    open.states(&connected).await.unwrap();
}

#[tokio::test]
async fn the_number_of_pools_and_of_their_envs_is_limited() {
    let server = Server::limited(Limits { pools_max: 1, pool_envs_max: 8, ..Limits::default() });
    let mut caller = Caller::unary(&server.address).await;
    assert_status(caller.create(create(4, 9)).await, Code::InvalidArgument, "--pool-envs-max");
    let id = caller.create(create(4, 8)).await.unwrap().pool_id;
    assert_status(caller.create(create(4, 1)).await, Code::ResourceExhausted, "--pools-max");
    caller.close(close(&id)).await.unwrap();
    caller.create(create(4, 1)).await.unwrap();
}

#[tokio::test]
async fn a_connection_past_the_limit_hears_why() {
    let server = Server::limited(Limits { connections_max: 1, ..Limits::default() });
    let mut first = Caller::unary(&server.address).await;
    let id = first.started(create(4, 1)).await;
    let refused = Caller::unary(&server.address).await.states(&id).await;
    assert_status(refused, Code::ResourceExhausted, "--connections-max");
    first.states(&id).await.unwrap();
}

#[tokio::test]
async fn a_request_is_refused_by_its_size_and_by_what_it_would_decode_to() {
    let server = Server::limited(Limits { request_max_mib: 1, ..eight_mib() });
    let mut caller = Caller::unary(&server.address).await;
    let id = caller.started(create(4, 1)).await;
    let long = step(&id, 0, &vec![1; 1 << 20]);
    assert_status(caller.step(long).await, Code::ResourceExhausted, "--request-max-mib");
    let swelling = proto::ResetRequest { starts: vec![Default::default(); 100_000], ..reset(&id) };
    assert_status(caller.reset(swelling).await, Code::ResourceExhausted, "--memory-max-mib");
    caller.step(step(&id, 0, &[0])).await.unwrap();
}

#[tokio::test]
async fn apples_for_one_episode_count_against_the_budget() {
    let server = Server::limited(eight_mib());
    let mut caller = Caller::unary(&server.address).await;
    let id = caller.started(pool_of(1)).await;
    let before = caller.states(&id).await.unwrap();
    let with_apples = |count| {
        let apples = Some(proto::Apples { count: Some(count), cells: vec![] });
        proto::ResetRequest {
            starts: vec![proto::Start { apples, ..Default::default() }],
            ..reset(&id)
        }
    };
    assert_status(caller.reset(with_apples(1_000_000)).await, Code::ResourceExhausted, "apples");
    assert_eq!(caller.states(&id).await.unwrap(), before);
    // The same env again takes no more.
    for _ in 0..5 {
        caller.reset(with_apples(100_000)).await.unwrap();
    }
}

#[tokio::test]
async fn one_more_apple_takes_no_second_room_for_replies() {
    let server = Server::limited(Limits { memory_max_mib: Some(50), ..Limits::default() });
    let apples = |count| Some(proto::Apples { count: Some(count), cells: vec![] });
    let mut request =
        proto::CreateRequest { encoding: proto::Encoding::Changes.into(), ..create(32, 2048) };
    request.settings.as_mut().unwrap().apples = apples(1000);
    let mut caller = Caller::play(&server.address).await;
    let id = caller.started(request).await;
    let starts = vec![proto::Start { apples: apples(1001), ..Default::default() }];
    caller.reset(proto::ResetRequest { starts, ..reset(&id) }).await.unwrap();
}

#[tokio::test]
async fn scoring_and_runs_count_against_the_budget() {
    let server = Server::limited(eight_mib());
    let channel = channel(&server.address).await;
    let games = |count| proto::ScoreRequest {
        entries: vec![proto::Entry { content: Some(Content::Text("2 0 0\n".repeat(count))) }],
        ..Default::default()
    };
    let mut scoring = ScoreServiceClient::new(channel.clone());
    assert_status(scoring.score(games(50_000)).await, Code::ResourceExhausted, "--memory-max-mib");
    scoring.score(games(10)).await.unwrap();

    let (settings, agent) = (create(1024, 1).settings, proto::Agent::Expert.into());
    let run = proto::RunRequest { settings, agent, episodes: 1, ..Default::default() };
    let refused = RunServiceClient::new(channel).run(run).await;
    assert_status(refused, Code::ResourceExhausted, "--memory-max-mib");
}

/// Streams that ask for large replies and stop reading them, until the server refuses one.
async fn hoard(server: &Server, id: &str) -> Vec<Caller> {
    let mut hoarders = Vec::new();
    for _ in 0..100 {
        let mut caller = Caller::play(&server.address).await;
        if let Err(refusal) = caller.observe(observe(id)).await {
            assert_status(Err::<(), _>(refusal), Code::ResourceExhausted, "--memory-max-mib");
            return hoarders;
        }
        let Caller::Play(requests, _) = &caller else { unreachable!() };
        for _ in 0..200 {
            let request = Some(Request::Observe(observe(id)));
            requests.send(proto::PlayRequest { request }).await.unwrap();
        }
        hoarders.push(caller);
    }
    panic!("unread replies never filled the budget");
}

#[tokio::test]
async fn unread_replies_are_bounded_and_cannot_fail_a_neighbours_step() {
    let limits =
        Limits { memory_max_mib: Some(24), lease_secs: 3, lost_lease_secs: 1, ..Limits::default() };
    let server = Server::limited(limits);
    let mut neighbour = Caller::play(&server.address).await;
    let own = neighbour.started(create(1024, 1)).await;
    let hoarded = Caller::unary(&server.address).await.started(create(1024, 1)).await;
    let _hoarders = hoard(&server, &hoarded).await;
    neighbour.step(step(&own, 0, &[0])).await.unwrap();
    // The server closes their connections in the end, which frees all.
    create_once_there_is_room(&mut Caller::unary(&server.address).await, 22).await;
}

#[tokio::test]
async fn a_full_server_still_steps_a_large_pool() {
    let server = Server::limited(Limits { memory_max_mib: Some(64), ..Limits::default() });
    let mut caller = Caller::unary(&server.address).await;
    let id = caller.started(create(4, 40_000)).await;
    caller.fill_memory().await;
    caller.step(step(&id, 0, &[1; 40_000])).await.unwrap();
}

#[tokio::test]
async fn a_long_script_counts_by_its_turns() {
    let server = Server::limited(Limits { memory_max_mib: Some(64), ..Limits::default() });
    let script = proto::Script { times: (1..=1_000_000).collect(), turns: "D".repeat(1_000_000) };
    let game =
        proto::Game { board: Some(proto::Board { size: 3, apples: vec![] }), script: Some(script) };
    let entries = vec![proto::Entry { content: Some(Content::Game(game)) }];
    let mut client = ScoreServiceClient::new(channel(&server.address).await);
    let response = client.score(proto::ScoreRequest { entries, ..Default::default() }).await;
    let result = response.unwrap().into_inner().results.remove(0);
    assert_eq!(result.unpack().unwrap().unwrap().seconds, 1_000_003);
}

#[tokio::test]
async fn a_stream_can_fill_the_budget_again_after_a_close() {
    let server = Server::limited(Limits { memory_max_mib: Some(9), ..Limits::default() });
    let mut caller = Caller::play(&server.address).await;
    for _ in 0..3 {
        let id = caller.started(create(1024, 2)).await;
        caller.close(close(&id)).await.unwrap();
    }
}

/// Another client must finish all its steps while `heavy` is still waiting for its reply.
async fn assert_overtaken(server: &Server, steps: usize, heavy: impl Future) {
    let mut caller = Caller::play(&server.address).await;
    let id = caller.started(create(12, 1)).await;
    let light = async {
        for _ in 0..steps {
            caller.step(step(&id, 0, &[0])).await.unwrap();
        }
    };
    tokio::select! {
        biased;
        _ = heavy => panic!("the heavy request was answered first"),
        () = light => {}
    }
}

#[tokio::test]
async fn heavy_scoring_does_not_block_another_client() {
    let server = Server::tcp();
    // Seconds of work in a small request. It stops when its caller has gone.
    let apples = places(200).skip(1).flat_map(|(row, column)| [row as i32, column as i32]);
    let request = proto::ScoreRequest {
        entries: vec![proto::Entry { content: Some(Content::Script(Default::default())) }; 300_000],
        shared_board: Some(SharedBoard::Board(proto::Board {
            size: 1024,
            apples: apples.collect(),
        })),
        ..Default::default()
    };
    let mut client = ScoreServiceClient::new(channel(&server.address).await);
    assert_overtaken(&server, 200, client.score(request)).await;
}

#[tokio::test]
async fn a_heavy_reset_does_not_block_another_client() {
    let server = Server::tcp();
    let mut request = create(1024, 24);
    let settings = request.settings.as_mut().unwrap();
    settings.apples = Some(proto::Apples { count: Some(1_000_000), cells: vec![] });
    settings.set_observation(proto::Observation::Window);
    let mut caller = Caller::unary(&server.address).await;
    let id = caller.create(request).await.unwrap().pool_id;
    assert_overtaken(&server, 5, caller.reset(reset(&id))).await;
}

#[tokio::test]
async fn a_refusal_says_whether_another_try_can_succeed() {
    let server = Server::limited(eight_mib());
    let mut caller = Caller::unary(&server.address).await;
    caller.create(pool_of(5)).await.unwrap();
    for (mib, is_temporary) in [(5, true), (9, false)] {
        let status = caller.create(pool_of(mib)).await.unwrap_err();
        assert_eq!(status.code(), Code::ResourceExhausted);
        assert_eq!(status.metadata().contains_key("grpc-retry-pushback-ms"), is_temporary);
    }
}

#[tokio::test]
async fn a_snapshot_that_no_request_could_restore_is_refused() {
    let server = Server::limited(Limits { request_max_mib: 1, ..Limits::default() });
    let pool_id = Caller::unary(&server.address).await.started(create(12, 20_000)).await;
    let mut client = crate::support::grpc::connect(&server.address).await;
    let mut request = proto::SnapshotRequest { pool_id, indices: Vec::new() };
    assert_status(client.snapshot(request.clone()).await, Code::ResourceExhausted, "save fewer");
    request.indices = (0..5000).collect();
    let snapshots = vec![client.snapshot(request.clone()).await.unwrap().into_inner().snapshot];
    let proto::SnapshotRequest { pool_id, indices } = request;
    let restore = proto::RestoreRequest { pool_id, indices, snapshots, ..Default::default() };
    client.restore(restore).await.unwrap();
}

#[tokio::test]
async fn a_pool_lasts_while_any_stream_that_has_used_it_is_open() {
    let server = Server::limited(Limits { lost_lease_secs: 1, ..eight_mib() });
    let recoverable = |mib| proto::CreateRequest { recoverable: true, ..pool_of(mib) };
    let [mut unary, mut second] = Caller::both(&server.address).await;
    let mut first = Caller::play(&server.address).await;
    let taken_over = first.started(recoverable(1)).await;
    second.states(&taken_over).await.unwrap();
    // This one goes no sooner than the other would have.
    first.started(recoverable(5)).await;
    drop(first);
    create_once_there_is_room(&mut unary, 5).await;
    second.states(&taken_over).await.unwrap();
}
