//! What only a remote pool can meet.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use dummy_snake::client::{Connection, RemotePool, Target};
use dummy_snake::env::{
    ApplesSetting, Autoreset, Error, PoolSpec, Reset, Restore, Settings, Start,
};
use dummy_snake::server::Limits;

use crate::support::driver::{Driver, Host, assert_refused, reset_of, start};
use crate::support::grpc::Caller;
use crate::support::program::Serving;
use crate::support::relay::Relay;
use crate::support::server::Server;
use crate::support::signals::Signal;
use crate::support::{free_addresses, settings};

#[test]
fn the_call_after_an_interruption_never_reads_the_old_reply() {
    let folder = tempfile::tempdir().unwrap();
    for listen in free_addresses(folder.path()) {
        let server = Serving::start(&listen);
        let spec = PoolSpec::new(&Settings::default(), 2, Autoreset::NextStep).unwrap();
        let interrupt = Arc::new(AtomicBool::new(false));
        let asked = interrupt.clone();
        let connection =
            Connection::open_interruptible(&server.address.parse().unwrap(), move || {
                asked.load(Ordering::SeqCst)
            });
        let mut remote =
            Driver::new(RemotePool::new(connection.unwrap(), spec.clone(), None).unwrap());
        let mut local = Host::InProcess.open(&spec, None).unwrap();
        remote.reset(&Reset::seeded(0)).unwrap();

        let calls: [fn(&mut Driver) -> Option<Error>; 2] =
            [|pool| pool.step(&[0, 0]).err(), |pool| pool.reset(&Reset::seeded(1)).err()];
        for call in calls {
            server.signal(Signal::Freeze);
            interrupt.store(true, Ordering::SeqCst);
            assert_eq!(call(&mut remote), Some(Error::Interrupted));
            assert_eq!(remote.reset(&Reset::seeded(2)), Err(Error::Interrupted));
            interrupt.store(false, Ordering::SeqCst);
            server.signal(Signal::Thaw);

            assert_refused!(remote.step(&[0, 0]), NeedsReset, "interrupted");
            assert_refused!(remote.reset(&reset_of([start(0)])), NeedsReset, "every env");
            assert_eq!(remote.reset(&Reset::seeded(3)), local.reset(&Reset::seeded(3)));
            assert_eq!(remote.step(&[2, 1]), local.step(&[2, 1]));
        }
    }
}

#[test]
fn a_server_that_stays_lost_is_an_error_on_every_later_call() {
    for (recovery_millis, words) in [(0, "serve"), (100, "gave up on the server")] {
        let folder = tempfile::tempdir().unwrap();
        // Another test could take a port once it is free.
        let server = Serving::start(&free_addresses(folder.path()).last().unwrap());
        let recovery = Duration::from_millis(recovery_millis);
        let connection = Connection::open(&Target { recovery, ..server.address.parse().unwrap() });
        let spec = PoolSpec::new(&Settings::default(), 1, Autoreset::NextStep).unwrap();
        let mut driver = Driver::new(RemotePool::new(connection.unwrap(), spec, None).unwrap());
        driver.reset(&Reset::seeded(0)).unwrap();
        drop(server);
        assert_refused!(driver.step(&[0]), Connection, words);
        assert_refused!(driver.step(&[0]), Connection, words);
        assert_refused!(driver.reset(&Reset::seeded(0)), Connection, words);
    }
}

fn with_requests_of_one_mib() -> Host {
    Host::Remote(Server::limited(Limits { request_max_mib: 1, ..Limits::default() }))
}

#[test]
fn a_request_past_the_size_limit_is_refused_and_the_pool_carries_on() {
    let (host, settings) = (with_requests_of_one_mib(), settings!("size": 1024));
    let [mut remote, mut local] =
        [&host, &Host::InProcess].map(|host| host.pool(&settings, 1, Autoreset::NextStep));
    assert_eq!(remote.reset(&Reset::seeded(0)), local.reset(&Reset::seeded(0)));
    let cells: Vec<_> = (200..600).flat_map(|row| (200..600).map(move |at| (row, at))).collect();
    let long = reset_of([Start { apples: Some(ApplesSetting::Cells(cells)), ..start(0) }]);
    assert_refused!(remote.reset(&long), TooLarge, "--request-max-mib");
    assert_eq!(remote.step(&[0]), local.step(&[0]));
}

#[test]
fn a_pool_that_could_never_be_stepped_or_rebuilt_is_refused_when_it_is_made() {
    let host = with_requests_of_one_mib();
    for (settings, num_envs) in
        [(settings!("size": 2), 1 << 20), (settings!("size": 1024, "apples": 300_000), 1)]
    {
        let spec = PoolSpec::new(&settings, num_envs, Autoreset::NextStep).unwrap();
        assert_refused!(host.open(&spec, None), TooLarge, "--request-max-mib");
    }
}

#[test]
fn a_snapshot_larger_than_any_request_can_be_restored() {
    let (host, settings) = (with_requests_of_one_mib(), settings!("size": 20, "apples": 70));
    let [mut saved, mut restored, mut local] = [&host, &host, &Host::InProcess]
        .map(|host| host.pool(&settings, 9000, Autoreset::NextStep));
    assert!(saved.reset(&Reset::seeded(0)) == local.reset(&Reset::seeded(0)));
    let snapshot = saved.pool.snapshot(None).unwrap();
    assert!(snapshot.len() > 2 << 20 && snapshot == local.pool.snapshot(None).unwrap());
    let backwards: Vec<_> = (0..9000).rev().collect();
    for indices in [None, Some(&backwards[..])] {
        let restore = Restore { snapshots: &[&snapshot], indices, seed: Some(1) };
        assert_eq!((restored.pool.restore(restore), local.pool.restore(restore)), (Ok(()), Ok(())));
        assert!(restored.step(&[1; 9000]) == local.step(&[1; 9000]));
        assert!(restored.pool.snapshot(None) == local.pool.snapshot(None));
    }
}

#[test]
fn a_restore_that_is_refused_halfway_changes_nothing() {
    let host =
        Host::Remote(Server::limited(Limits { memory_max_mib: Some(16), ..Limits::default() }));
    let [mut remote, mut local, mut source] = [&host, &Host::InProcess, &Host::InProcess]
        .map(|host| host.pool(&settings!("size": 300), 20, Autoreset::NextStep));
    let crowded = |index| Start { apples: Some(ApplesSetting::Count(50_000)), ..start(index) };
    source.reset(&reset_of((0..20).map(crowded))).unwrap();
    assert!(remote.reset(&Reset::seeded(0)) == local.reset(&Reset::seeded(0)));
    let snapshot = source.pool.snapshot(None).unwrap();
    let restore = Restore { snapshots: &[&snapshot], indices: None, seed: None };
    assert!(remote.pool.restore(restore).unwrap_err().to_string().contains("--memory-max-mib"));
    assert!(remote.step(&[0; 20]) == local.step(&[0; 20]));
    assert!(remote.pool.snapshot(None) == local.pool.snapshot(None));
}

#[test]
fn a_refusal_after_a_lost_reply_is_not_taken_to_mean_that_nothing_changed() {
    let server = Server::limited(Limits { memory_max_mib: Some(16), ..Limits::default() });
    let relay = Relay::start(&server.address);
    let (connection, cut) = (Connection::open(&relay.address.into()), &relay.state.cut);
    let spec = PoolSpec::new(&Settings::default(), 8192, Autoreset::NextStep).unwrap();
    let mut remote = Driver::new(RemotePool::new(connection.unwrap(), spec.clone(), None).unwrap());
    let mut local = Host::InProcess.open(&spec, None).unwrap();
    assert!(remote.reset(&Reset::seeded(0)) == local.reset(&Reset::seeded(0)));
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime.block_on(async { Caller::unary(&server.address).await.fill_memory().await });

    cut.store(true, Ordering::SeqCst);
    assert!(remote.reset(&Reset::default()) == local.reset(&Reset::default()));
    assert!(!cut.load(Ordering::SeqCst), "no reply was lost");
    assert!(remote.step(&[0; 8192]) == local.step(&[0; 8192]));
}

#[test]
#[cfg(unix)]
fn a_missing_server_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let address = dummy_snake::wire::Address::Unix(folder.path().join("absent.sock"));
    assert_refused!(Connection::open(&address.into()), Connection, "absent.sock");
}

#[test]
fn dropping_a_pool_gives_its_memory_back_even_in_mid_step() {
    let host =
        Host::Remote(Server::limited(Limits { memory_max_mib: Some(8), ..Limits::default() }));
    let spec = PoolSpec::new(&settings!("size": 1024), 5, Autoreset::NextStep).unwrap();
    let mut first = host.open(&spec, None).unwrap();
    assert_refused!(host.open(&spec, None), Busy, "--memory-max-mib");
    first.reset(&Reset::seeded(0)).unwrap();
    first.pool.send(&[0; 5]).unwrap();
    drop(first);
    host.open(&spec, None).unwrap();
}
