//! What our client receives for each env-step, counted on the socket with recovery's snapshots.

use std::sync::atomic::Ordering::SeqCst;

use dummy_snake::client::{Connection, RemotePool};
use dummy_snake::env::{Autoreset, Batch, Pool, PoolSpec, Reset};
use dummy_snake::game::{Board, Heading};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::support::players::along_cycle;
use crate::support::relay::Relay;
use crate::support::server::Server;
use crate::support::settings;

const ENVS: usize = 64;
/// Enough for two snapshots.
const STEPS: usize = 2100;

fn check(play: &str, size: u16, autoreset: Autoreset, mut steer: impl FnMut(&Board) -> Heading) {
    let server = Server::tcp();
    let relay = Relay::start(&server.address);
    let settings =
        settings!("size": size, "respawn": true, "actions": "absolute", "observation": "window");
    let spec = PoolSpec::new(&settings, ENVS as i64, autoreset).unwrap();
    let mut batch = Batch::new(&spec);
    let mut pool =
        RemotePool::new(Connection::open(&relay.address.into()).unwrap(), spec, None).unwrap();
    pool.reset(&Reset::seeded(0), batch.rows()).unwrap();
    for _ in 0..STEPS {
        let actions: [u8; ENVS] =
            std::array::from_fn(|index| steer(&pool.episode(index).unwrap().board) as u8);
        pool.step(&actions, batch.rows()).unwrap();
    }
    let bytes = relay.state.received_bytes.load(SeqCst) as f64 / (ENVS * STEPS) as f64;
    println!("{play}, size {size}, {autoreset:?}: {bytes:.1} bytes an env-step");
    assert!((1.0..=16.0).contains(&bytes));
}

#[test]
fn an_env_step_takes_at_most_16_bytes_at_any_size() {
    let mut random = SplitMix64::seed_from_u64(0);
    for size in [2, 12, 1024] {
        let mut any = |_: &Board| Heading::from_quarters(random.next_u32() as u8);
        check("random", size, Autoreset::NextStep, &mut any);
        check("never crashing", size, Autoreset::NextStep, along_cycle);
        check("always crashing", size, Autoreset::SameStep, |_| Heading::Up);
    }
}
