//! What one client may take from a server, and how it comes back.

use std::time::Duration;

use dummy_snake::server::Limits;
use dummy_snake::wire::proto::{self, entry::Content, score_request::SharedBoard};
use proto::score_service_client::ScoreServiceClient;
use tonic::Code;

use crate::support::grpc::{Caller, assert_status, channel, close, create, reset, step};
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
    let server = Server::limited(Limits { memory_max_mib: u32::MAX, ..Limits::default() });
    let refused = Caller::unary(&server.address).await.create(create(1024, 2048)).await;
    assert_status(refused, Code::ResourceExhausted, "a response could take");
}

#[tokio::test]
async fn pools_share_a_memory_budget_that_close_refills() {
    let server = Server::limited(Limits { memory_max_mib: 8, ..Limits::default() });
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

#[tokio::test]
async fn an_idle_pool_expires_unless_an_open_stream_has_used_it() {
    let server = Server::limited(Limits { memory_max_mib: 8, lease_secs: 1, ..Limits::default() });
    let [mut unary, mut stream] = Caller::both(&server.address).await;
    let held = stream.started(pool_of(1)).await;
    let idle = unary.create(pool_of(5)).await.unwrap().pool_id;
    create_once_there_is_room(&mut unary, 5).await;
    assert_status(unary.states(&idle).await, Code::NotFound, "expired");
    unary.states(&held).await.unwrap();

    drop(stream);
    create_once_there_is_room(&mut unary, 7).await;
    assert_status(unary.states(&held).await, Code::NotFound, "expired");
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
    // Minutes of work in a small request. It stops when its caller has gone.
    let apples = places(200).skip(1).flat_map(|(row, column)| [row as i32, column as i32]);
    let request = proto::ScoreRequest {
        entries: vec![proto::Entry { content: Some(Content::Script(Default::default())) }; 300_000],
        shared_board: Some(SharedBoard::Board(proto::Board {
            size: 200,
            apples: apples.collect(),
        })),
        moves: 0,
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
