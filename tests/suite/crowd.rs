//! Many clients at once.

use std::thread;
use std::time::Duration;

use dummy_snake::client::{Connection, RemotePool, Target};
use dummy_snake::env::{Autoreset, PoolSpec, Reset, Settings};
use dummy_snake::platform::process::raise_open_files_limit;

use crate::support::driver::{Driver, Host};
use crate::support::players::Wanderer;
use crate::support::program::Serving;

const CLIENTS: u64 = 1000;

/// Runs `work` for each item on a thread of its own.
fn all_at_once<T: Send, R: Send>(
    items: impl Iterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    thread::scope(|scope| {
        let threads: Vec<_> = items.map(|item| scope.spawn(|| work(item))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn a_thousand_clients_at_once_each_get_their_own_episodes() {
    let server = Serving::start("127.0.0.1:0");
    // Each client has a few descriptors.
    raise_open_files_limit();
    // Recovery would hide an error.
    let target = Target { recovery: Duration::ZERO, ..server.address.parse().unwrap() };
    let spec = PoolSpec::new(&Settings::default(), 2, Autoreset::NextStep).unwrap();

    let mut pools = all_at_once(0..CLIENTS, |_| {
        let connection = Connection::open(&target).unwrap();
        Driver::new(RemotePool::new(connection, spec.clone(), None).unwrap())
    });
    all_at_once(pools.iter_mut().zip(0..), |(remote, seed)| {
        let mut local = Host::InProcess.open(&spec, None).unwrap();
        let mut player = Wanderer::new(seed);
        assert_eq!(remote.reset(&Reset::seeded(seed)), local.reset(&Reset::seeded(seed)));
        for _ in 0..5 {
            let actions = local.actions(&mut player);
            assert_eq!(remote.step(&actions), local.step(&actions));
        }
    });
}
