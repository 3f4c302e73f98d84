//! Health watches, which load balancers keep open for as long as a server lives.

use std::process::Command;
use std::time::Duration;

use tonic::Streaming;
use tonic_health::pb::health_check_response::ServingStatus::{self, NotServing, Serving as Up};
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse, health_client::HealthClient};

use crate::support::grpc::channel;
use crate::support::program::{PROGRAM, Serving};
use crate::support::signals::Signal;

type Watch = Streaming<HealthCheckResponse>;

async fn watch(server: &Serving) -> Watch {
    let mut client = HealthClient::new(channel(&server.address.parse().unwrap()).await);
    let mut watch = client.watch(HealthCheckRequest::default()).await.unwrap().into_inner();
    assert_eq!(next(&mut watch).await, Some(Up));
    watch
}

async fn next(watch: &mut Watch) -> Option<ServingStatus> {
    watch.message().await.ok().flatten().map(|response| response.status())
}

#[tokio::test]
async fn a_watch_outlasts_silence_sees_the_shutdown_and_does_not_hold_it_up() {
    let flags = "serve --listen 127.0.0.1:0 --lease-secs 1 --lost-lease-secs 1 --drain-secs 600 \
                 --connections-max 4";
    let mut server = Serving::spawn(Command::new(PROGRAM).args(flags.split_whitespace()));
    let mut kept = watch(&server).await;
    tokio::time::sleep(Duration::from_millis(500)).await;
    // Watches need no token, so only a quarter of the connections may be kept by them.
    assert_eq!(next(&mut watch(&server).await).await, None);
    server.signal(Signal::Terminate);
    assert_eq!([next(&mut kept).await, next(&mut kept).await], [Some(NotServing), None]);
    let exit = tokio::task::spawn_blocking(move || server.terminate());
    assert_eq!(exit.await.unwrap(), Some(0));
}
