//! A step through the Rust pools beside its floor: filling its arrays and, if remote, a round trip.

use std::hint::black_box;
use std::time::{Duration, Instant};

use dummy_snake::client::{Connection, RemotePool, Target};
use dummy_snake::env::{Autoreset, Error, LocalPool, Pool, PoolSpec, Settings};

use crate::player::Player;

const TIME: Duration = Duration::from_millis(200);
const CASES: &[(i64, i64, &str)] = &[
    (1, 12, "grid"),
    (16, 4, "pixels"),
    (16, 1024, "grid"),
    (256, 12, "window"),
    (256, 31, "features"),
    (256, 100, "planes"),
    (4096, 12, "window"),
    (4096, 31, "grid"),
    (65536, 12, "window"),
];

fn seconds_of(mut work: impl FnMut() -> Result<(), Error>) -> Result<f64, Error> {
    work()?;
    let (began, mut count) = (Instant::now(), 0);
    while began.elapsed() < TIME {
        // Reading the clock takes as long as the smallest step.
        (0..16).try_for_each(|_| work())?;
        count += 16;
    }
    Ok(began.elapsed().as_secs_f64() / f64::from(count))
}

fn step_seconds(pool: impl Pool + 'static) -> Result<f64, Error> {
    let mut player = Player::new(Box::new(pool), 0)?;
    seconds_of(|| player.step())
}

pub fn print(target: &Target) -> Result<(), Error> {
    println!("| Envs | Size | Observation | In-process µs | Floor | Remote µs | Floor |");
    println!("|---|---|---|---|---|---|---|");
    let target = Target { recovery: Target::DEFAULT_RECOVERY, ..target.clone() };
    let mut round_trip = None;
    for &(num_envs, size, observation) in CASES {
        let settings =
            serde_json::json!({"size": size, "observation": observation, "respawn": true});
        let settings: Settings = serde_json::from_value(settings).expect("valid settings");
        let spec = PoolSpec::new(&settings, num_envs, Autoreset::NextStep)?;
        let mut bytes = vec![0_u8; spec.batch_bytes() as usize];
        let filling = seconds_of(|| {
            black_box(&mut bytes).fill(1);
            Ok(())
        })?;
        let local = step_seconds(LocalPool::new(spec.clone(), None)?)?;
        let remote = step_seconds(RemotePool::new(Connection::open(&target)?, spec, None)?)?;
        let remote_floor = *round_trip.get_or_insert(remote) + filling;
        let [local, filling, remote, remote_floor] =
            [local, filling, remote, remote_floor].map(|seconds| format!("{:.2}", seconds * 1e6));
        println!(
            "| {num_envs} | {size} | {observation} | {local} | {filling} | {remote} | {remote_floor} |"
        );
    }
    Ok(())
}
