//! A remote pool gives the results of a local one, whatever befalls its connection and its server.
//!
//! `FAULTS` sets how many must strike, and `FAULTS_SEED` picks other calls and faults.

use std::collections::BTreeMap;

use dummy_snake::client::{Connection, RemotePool};
use dummy_snake::env::{PoolSpec, Settings};

use crate::support::calls::{Call, Dice, Mix};
use crate::support::driver::{Driver, Host, MODES};
use crate::support::proxy::{Fault, Kind, Proxy};
use crate::support::settings;

/// Only the last needs no traffic to strike, and the last four end the server.
const KINDS: [Kind; 7] = [
    Kind::CutRequest,
    Kind::CutReply,
    Kind::LostReply,
    Kind::Terminate,
    Kind::KillWithRequestUnread,
    Kind::KillWithReplyUnsent,
    Kind::KillBetweenCalls,
];
/// Enough for the client to take a snapshot of its own.
const LONG_STRETCH_CALLS: usize = 2000;

fn specs() -> Vec<PoolSpec> {
    let pools: [(Settings, i64); 4] = [
        (settings!("size": 4, "respawn": true, "observation": "features"), 1),
        (
            settings!("size": 6, "levels": [7, 3], "max_episode_steps": 9, "observation": "planes"),
            3,
        ),
        (settings!("size": 5, "apples": 4, "respawn": true, "actions": "absolute"), 8),
        (settings!("apples": 60, "max_idle_steps": 5, "observation": "window", "radius": 2), 50),
    ];
    let specs = pools.iter().flat_map(|(settings, num_envs)| {
        MODES.map(|autoreset| PoolSpec::new(settings, *num_envs, autoreset).unwrap())
    });
    specs.collect()
}

/// What really happened, as opposed to what was armed.
#[derive(Debug, Default)]
struct Tally {
    calls: usize,
    refused_calls: usize,
    faults: BTreeMap<Kind, usize>,
    /// Those of `faults` that struck while the client was recovering from another.
    in_recovery: BTreeMap<Kind, usize>,
    rebuilds_from_own_snapshot: usize,
}

struct Trial<'a> {
    proxy: &'a Proxy,
    tally: &'a mut Tally,
    dice: &'a mut Dice,
    mix: Mix,
    local: Driver,
    remote: Driver,
}

impl Trial<'_> {
    /// Makes the next call on both pools, and says whether the server's answer to it has arrived.
    fn call(&mut self) -> bool {
        let call = self.mix.next(&mut self.local);
        let expected = call.make(&mut self.local);
        assert_eq!(call.make(&mut self.remote), expected, "call {}: {call:?}", self.tally.calls);
        self.tally.calls += 1;
        self.tally.refused_calls += usize::from(expected.is_err());
        expected.is_ok() && !matches!(call, Call::Send(_) | Call::Observe)
    }

    fn round_trips(&mut self, count: usize) {
        for _ in 0..count {
            while !self.call() {}
        }
    }

    /// Calls until a fault of this kind has struck. Up to three more lie in wait for the recovery.
    fn suffer(&mut self, kind: Kind) {
        let mut faults = vec![self.fault(kind, 4)];
        for _ in 0..self.dice.below(4) {
            let kind = KINDS[self.dice.below(KINDS.len() - 1)];
            // From the handshake to the middle of a replay.
            let frames_max = [1, 3, 8, 100][self.dice.below(4)];
            faults.push(self.fault(kind, frames_max));
        }
        self.proxy.arm(faults);
        let struck = loop {
            self.round_trips(1);
            match self.proxy.take_struck() {
                none if none.is_empty() => {}
                struck => break struck,
            }
        };
        for (index, kind) in struck.into_iter().enumerate() {
            *self.tally.faults.entry(kind).or_default() += 1;
            if index > 0 {
                *self.tally.in_recovery.entry(kind).or_default() += 1;
            }
        }
        // A fault may have struck behind the last answer, and the next must find a live connection.
        self.round_trips(1);
    }

    fn fault(&mut self, kind: Kind, frames_max: usize) -> Fault {
        Fault { kind, frames_spared: self.dice.below(frames_max), byte: self.dice.below(1 << 24) }
    }

    fn run(mut self) {
        for _ in 0..3 {
            // With none, the first fault can strike before the first reset.
            let calls_max = [1, 40, 40, LONG_STRETCH_CALLS][self.dice.below(4)];
            let (calls, kind) = (self.dice.below(calls_max), KINDS[self.dice.below(KINDS.len())]);
            self.round_trips(calls);
            self.suffer(kind);
        }
        self.round_trips(LONG_STRETCH_CALLS);
        let kill = KINDS[3 + self.dice.below(4)];
        self.suffer(kill);
        self.round_trips(20);
        // The random streams too, which no observation shows.
        assert_eq!(self.remote.pool.snapshot(None), self.local.pool.snapshot(None));
    }
}

fn number_from_environment(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

#[test]
fn no_fault_changes_a_trajectory() {
    let wanted = number_from_environment("FAULTS", 60) as usize;
    let seed = number_from_environment("FAULTS_SEED", 3190);
    println!("FAULTS={wanted} FAULTS_SEED={seed}");
    let (proxy, specs) = (Proxy::start(), specs());
    let (mut dice, mut tally) = (Dice::new(seed), Tally::default());
    for (index, spec) in specs.iter().cycle().enumerate() {
        if index >= specs.len() && tally.faults.values().sum::<usize>() >= wanted {
            break;
        }
        let connection = Connection::open(&proxy.address.clone().into()).unwrap();
        let remote = Driver::new(RemotePool::new(connection, spec.clone(), None).unwrap());
        let local = Host::InProcess.open(spec, None).unwrap();
        // Where the caller restores nothing, a snapshot on the wire must be the client's own.
        let restores = (index + index / specs.len()).is_multiple_of(2);
        let (mix, snapshots_before) = (Mix::new(dice.any(), restores), proxy.snapshots_sent());
        Trial { proxy: &proxy, tally: &mut tally, dice: &mut dice, mix, local, remote }.run();
        if !restores {
            tally.rebuilds_from_own_snapshot += proxy.snapshots_sent() - snapshots_before;
        }
    }
    println!("{} faults struck: {tally:#?}", tally.faults.values().sum::<usize>());
    assert!(tally.faults.keys().eq(&KINDS), "a kind of fault never struck");
    assert!(tally.in_recovery.len() > 1, "too few kinds of fault struck a recovery");
    assert!(tally.rebuilds_from_own_snapshot > 0, "no recovery began from a snapshot");
    assert!(tally.refused_calls > 0, "no call was refused");
}
