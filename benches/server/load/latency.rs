//! The time of one env's step beside heavy neighbours.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use dummy_snake::agents::AgentKind;
use dummy_snake::client::{Connection, Target};
use dummy_snake::env::{Error, Settings};
use dummy_snake::run::{EPISODES_MAX, Keep, Plan};
use dummy_snake::scoring::{Entry, Judge, Scorer};
use dummy_snake::script::{Notation, parse_board};

use crate::player::Player;
use crate::quantile;

/// For a neighbour to get going.
const HEAD_START: Duration = Duration::from_millis(500);
/// A client that thinks between steps must be woken for each, which is the harder case.
const PAUSES: [Duration; 2] = [Duration::ZERO, Duration::from_millis(1)];
const BIG_BATCH_ENVS: i64 = 262_144;

/// Keeps the server busy until it is told to stop, and returns how much it got done.
type Neighbour = fn(&Target, &AtomicBool) -> Result<u64, Error>;

fn endless_run(target: &Target, stop: &AtomicBool) -> Result<u64, Error> {
    let plan = Plan::new(&Settings::default(), EPISODES_MAX as i64, Some(0))?;
    let mut episodes = 0;
    let ended = Connection::open(target)?.run(&plan, AgentKind::Greedy, Keep::Totals, |part| {
        episodes += part.totals.episodes();
        if stop.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    });
    match ended {
        Ok(()) | Err(Error::Interrupted) => Ok(episodes),
        Err(error) => Err(error),
    }
}

/// Laying out a board full of apples for each script is much work for the server and none for us.
fn heavy_scoring(target: &Target, stop: &AtomicBool) -> Result<u64, Error> {
    const SIZE: usize = 200;
    let apples = (1..SIZE * SIZE).map(|rank| format!("{} {}\n", rank / SIZE + 1, rank % SIZE + 1));
    let board = format!("{SIZE}\n{}\n{}", SIZE * SIZE - 1, String::from_iter(apples));
    let board = Some(parse_board(board.as_bytes()).expect("a valid board"));
    let scorer = Scorer { board, notation: Notation::Relative, lines: None };
    let (connection, mut games) = (Connection::open(target)?, 0);
    while !stop.load(Relaxed) {
        let scripts = (0..10_000).map(|_| Entry::Actions(vec![0].into())).collect();
        let verdicts = connection.score(&scorer, scripts)?;
        games += verdicts.iter().filter(|(_, verdict)| verdict.is_ok()).count() as u64;
    }
    Ok(games)
}

fn big_batch(target: &Target, stop: &AtomicBool) -> Result<u64, Error> {
    let (mut client, mut env_steps) = (Player::open(target, BIG_BATCH_ENVS, 0)?, 0);
    while !stop.load(Relaxed) {
        client.step()?;
        env_steps += BIG_BATCH_ENVS as u64;
    }
    Ok(env_steps)
}

/// The sorted times of one env's steps.
fn latencies(target: &Target, pause: Duration, time: Duration) -> Result<Vec<Duration>, Error> {
    let (mut client, mut times) = (Player::open(target, 1, 0)?, Vec::new());
    thread::sleep(HEAD_START);
    let began = Instant::now();
    while times.is_empty() || began.elapsed() < time {
        thread::sleep(pause);
        let sent = Instant::now();
        client.step()?;
        times.push(sent.elapsed());
    }
    times.sort_unstable();
    Ok(times)
}

pub fn print(target: &Target, time: Duration) -> Result<(), Error> {
    let neighbours: [(&str, Neighbour, &str); 4] = [
        ("Nothing", |_, _| Ok(0), "steps"),
        ("A run on every core", endless_run, "episodes"),
        ("Heavy scoring", heavy_scoring, "games"),
        ("A big batch", big_batch, "env-steps"),
    ];
    println!("| One env beside | Pause | Steps | p50 | p99 | Max | The neighbour's work |");
    println!("|---|---|---|---|---|---|---|");
    for (name, neighbour, unit) in neighbours {
        for pause in PAUSES {
            let stop = AtomicBool::new(false);
            let (times, work) = thread::scope(|scope| {
                let working = scope.spawn(|| neighbour(target, &stop));
                let times = latencies(target, pause, time);
                stop.store(true, Relaxed);
                (times, working.join().unwrap())
            });
            let (times, work) = (times?, work?);
            let [p50, p99, max] = [0.5, 0.99, 1.0].map(|share| quantile(&times, share));
            let steps = times.len();
            println!(
                "| {name} | {pause:?} | {steps} | {p50:.1?} | {p99:.1?} | {max:.1?} | {work} {unit} |"
            );
        }
    }
    Ok(())
}
