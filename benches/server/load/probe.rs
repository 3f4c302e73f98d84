//! Two trainers, with and without a health probe that connects between them.

use std::time::Duration;

use dummy_snake::env::Error;
use tokio::runtime::Builder;
use tonic::transport::Endpoint;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::crowd::{measure, medians};
use crate::player::Player;
use crate::server::Server;

const NUM_ENVS: i64 = 1024;

#[derive(Debug, PartialEq)]
enum Probe {
    Absent,
    Leaves,
    Stays,
}

pub fn print(server: &Server, repeats: u8, time: Duration) -> Result<(), Error> {
    let runtime = Builder::new_current_thread().enable_all().build().expect("a runtime");
    let endpoint = Endpoint::from_shared(format!("http://{}", server.target.address));
    let endpoint = endpoint.expect("the server printed an address");
    let probes = [Probe::Absent, Probe::Leaves, Probe::Stays];
    let figures = medians(&probes, repeats, |probe| {
        let first = Player::open(&server.target, NUM_ENVS, 0)?;
        let _open = runtime.block_on(async {
            if *probe == Probe::Absent {
                return Ok(None);
            }
            let mut client = HealthClient::new(endpoint.connect().await.expect("a connection"));
            client.check(HealthCheckRequest::default()).await?;
            Ok::<_, Error>((*probe == Probe::Stays).then_some(client))
        })?;
        // A connection closes only while its runtime runs.
        runtime.block_on(async { tokio::time::sleep(Duration::from_millis(50)).await });
        measure(vec![first, Player::open(&server.target, NUM_ENVS, 1)?], NUM_ENVS, time)
    })?;
    println!("| Probe | Env-steps a second | Against none |\n|---|---|---|");
    for (probe, row) in probes.iter().zip(&figures) {
        let rate = row.env_steps_a_second;
        println!("| {probe:?} | {rate:.0} | {:.2}x |", rate / figures[0].env_steps_a_second);
    }
    Ok(())
}
