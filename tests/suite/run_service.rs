//! `RunService`, as a generated client sees it.

use std::time::Duration;

use dummy_snake::server::Limits;
use dummy_snake::wire::Address;
use dummy_snake::wire::proto::{self, run_service_client::RunServiceClient};
use tonic::transport::Channel;
use tonic::{Code, Status};

use crate::support::grpc::{assert_status, channel};
use crate::support::program::Serving;
use crate::support::server::Server;

type Client = RunServiceClient<Channel>;

async fn connect(address: &Address) -> Client {
    Client::new(channel(address).await)
}

fn request(episodes: i64, records: bool) -> proto::RunRequest {
    let agent = proto::Agent::Random.into();
    proto::RunRequest { agent, episodes, seed: Some(5), records, ..Default::default() }
}

/// Very many short episodes, and one that takes hours.
fn endless() -> [proto::RunRequest; 3] {
    let huge = proto::Settings { size: Some(1024), respawn: Some(true), ..Default::default() };
    let (settings, agent) = (Some(huge), proto::Agent::Cycle.into());
    let long = proto::RunRequest { settings, agent, ..request(1, false) };
    [request(1 << 52, false), request(1 << 52, true), long]
}

async fn finish(
    client: &mut Client,
    request: proto::RunRequest,
) -> Result<Vec<proto::RunResponse>, Status> {
    let (mut stream, mut responses) = (client.run(request).await?.into_inner(), Vec::new());
    while let Some(response) = stream.message().await? {
        responses.push(response);
    }
    Ok(responses)
}

/// A slot is given back only once every thread of its run has ended.
async fn wait_for_a_slot(address: &Address) {
    let mut client = connect(address).await;
    for _ in 0..3000 {
        match finish(&mut client, request(1, false)).await {
            Ok(_) => return,
            Err(status) => assert_eq!(status.code(), Code::ResourceExhausted),
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("the run goes on");
}

fn levels(responses: &[proto::RunResponse]) -> Vec<u64> {
    let records = responses.iter().filter_map(|response| response.records.clone());
    records.flat_map(|records| records.levels).collect()
}

#[tokio::test]
async fn responses_come_in_order_and_add_up_to_the_last_ones_summary() {
    let server = Server::tcp();
    let responses = finish(&mut connect(&server.address).await, request(30_000, true)).await;
    let responses = responses.unwrap();
    let (mut episodes, mut steps) = (0, 0);
    for response in &responses {
        assert_eq!(response.first_episode, episodes);
        episodes += response.totals.as_ref().unwrap().endings.iter().sum::<u64>();
        steps += response.records.iter().flat_map(|records| &records.steps).sum::<u64>();
    }
    let (last, others) = responses.split_last().unwrap();
    let summary = last.summary.as_ref().unwrap();
    assert_eq!((summary.seed, summary.episodes, summary.steps), (5, 30_000, steps));
    assert_eq!((episodes, levels(&responses).len()), (30_000, 30_000));
    assert!(others.iter().all(|response| response.summary.is_none()));
}

#[tokio::test]
async fn a_run_may_start_at_any_episode() {
    let server = Server::limited(Limits { runs_max: 1, ..Limits::default() });
    let mut client = connect(&server.address).await;
    let whole = finish(&mut client, request(50, true)).await.unwrap();
    let rest = proto::RunRequest { first_episode: 20, ..request(30, true) };
    assert_eq!(levels(&finish(&mut client, rest).await.unwrap()), levels(&whole)[20..]);
}

#[tokio::test]
async fn a_bad_request_is_refused_and_takes_no_slot() {
    let server = Server::limited(Limits { runs_max: 1, ..Limits::default() });
    let mut client = connect(&server.address).await;
    let settings = Some(proto::Settings { size: Some(1), ..Default::default() });
    for (bad, words) in [
        (request(0, false), "episodes"),
        (request(-1, false), "episodes"),
        (request(i64::MAX, false), "episodes"),
        (proto::RunRequest { agent: 0, ..request(1, false) }, "agent"),
        (proto::RunRequest { agent: 9, ..request(1, false) }, "agent"),
        (proto::RunRequest { first_episode: -1, ..request(1, false) }, "first_episode"),
        (proto::RunRequest { first_episode: 1 << 52, ..request(1, false) }, "first_episode"),
        (proto::RunRequest { settings, ..request(1, false) }, "size"),
    ] {
        assert_status(finish(&mut client, bad).await, Code::InvalidArgument, words);
    }
}

#[tokio::test]
async fn a_cancelled_call_stops_its_work_and_frees_its_slot() {
    let server = Server::limited(Limits { runs_max: 1, ..Limits::default() });
    let mut client = connect(&server.address).await;
    for endless in endless() {
        let mut stream = client.run(endless).await.unwrap().into_inner();
        stream.message().await.unwrap().unwrap();
        let refused = finish(&mut connect(&server.address).await, request(1, false)).await;
        assert_status(refused, Code::ResourceExhausted, "--runs-max");
        drop(stream);
        wait_for_a_slot(&server.address).await;
    }
}

#[tokio::test]
async fn a_client_that_stops_reading_loses_its_run_after_a_lease() {
    let server = Server::limited(Limits { runs_max: 1, lease_secs: 1, ..Limits::default() });
    let mut client = connect(&server.address).await;
    let mut stream = client.run(request(1 << 52, true)).await.unwrap().into_inner();
    wait_for_a_slot(&server.address).await;
    let rest = async {
        while stream.message().await?.is_some() {}
        Ok(())
    };
    assert_status(rest.await, Code::DeadlineExceeded, "--lease-secs");
}

#[tokio::test]
async fn sigterm_ends_a_server_with_runs_going() {
    let (mut server, mut streams) = (Serving::start("127.0.0.1:0"), Vec::new());
    let mut client = connect(&server.address.parse().unwrap()).await;
    for endless in endless() {
        streams.push(client.run(endless).await.unwrap());
    }
    assert_eq!(server.terminate(), Some(0));
}

#[tokio::test]
async fn the_server_keeps_a_deadline_that_its_client_does_not() {
    let server = Server::limited(Limits { runs_max: 1, ..Limits::default() });
    let mut client = connect(&server.address).await;
    for endless in endless() {
        // tonic's client sends the header, and stops counting once the response has begun.
        let mut request = tonic::Request::new(endless);
        request.set_timeout(Duration::from_millis(500));
        let mut stream = client.run(request).await.unwrap().into_inner();
        wait_for_a_slot(&server.address).await;
        let rest = async {
            while stream.message().await?.is_some() {}
            Ok(())
        };
        assert_status(rest.await, Code::DeadlineExceeded, "deadline");
    }
}
