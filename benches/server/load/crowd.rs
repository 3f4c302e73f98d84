//! Throughput and waits with few clients and with many.

use std::thread;
use std::time::{Duration, Instant};

use dummy_snake::env::Error;

use crate::player::Player;
use crate::server::Server;
use crate::{Arguments, quantile};

pub struct Figures {
    pub env_steps_a_second: f64,
    mean: Duration,
    p99: Duration,
    max: Duration,
}

/// Steps each player on a thread of its own, for `time` to warm up and as long again to measure.
pub fn measure(players: Vec<Player>, num_envs: i64, time: Duration) -> Result<Figures, Error> {
    let began = Instant::now();
    let play = |mut player: Player| {
        let mut waits = Vec::new();
        while began.elapsed() < 2 * time {
            let sent = Instant::now();
            player.step()?;
            if sent - began >= time {
                waits.push(sent.elapsed());
            }
        }
        // Handed back, so that closing it does not delay the last steps of the others.
        Ok::<_, Error>((waits, player))
    };
    let played: Result<Vec<_>, _> = thread::scope(|scope| {
        let threads = Vec::from_iter(players.into_iter().map(|one| scope.spawn(|| play(one))));
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let mut waits = Vec::from_iter(played?.into_iter().flat_map(|(waits, _)| waits));
    waits.sort_unstable();
    Ok(Figures {
        env_steps_a_second: waits.len() as f64 * num_envs as f64 / time.as_secs_f64(),
        mean: waits.iter().sum::<Duration>().div_f64(waits.len() as f64),
        p99: *quantile(&waits, 0.99),
        max: *quantile(&waits, 1.0),
    })
}

/// The run of median throughput for each case. Cases take turns, so that a drift in the machine's
/// speed falls on all alike.
pub fn medians<T>(
    cases: &[T],
    repeats: u8,
    run: impl Fn(&T) -> Result<Figures, Error>,
) -> Result<Vec<Figures>, Error> {
    let mut runs = Vec::from_iter(cases.iter().map(|_| Vec::new()));
    for _ in 0..repeats {
        for (case, runs) in cases.iter().zip(&mut runs) {
            runs.push(run(case)?);
        }
    }
    let median = |mut runs: Vec<Figures>| {
        runs.sort_by(|a, b| a.env_steps_a_second.total_cmp(&b.env_steps_a_second));
        runs.swap_remove(runs.len() / 2)
    };
    Ok(runs.into_iter().map(median).collect())
}

pub fn print(server: &Server, arguments: &Arguments, time: Duration) -> Result<(), Error> {
    println!(
        "| Envs each | Clients | Env-steps a second | Against the first | Mean step | p99 \
         | p99 / mean | Max |\n|---|---|---|---|---|---|---|---|"
    );
    for &num_envs in &arguments.envs {
        let figures = medians(&arguments.clients, arguments.repeats, |&clients| {
            let open = |seed| Player::open(&server.target, num_envs, seed);
            measure((0..clients).map(open).collect::<Result<_, _>>()?, num_envs, time)
        })?;
        for (clients, row) in arguments.clients.iter().zip(&figures) {
            let Figures { env_steps_a_second: rate, mean, p99, max } = *row;
            let (share, tail) = (rate / figures[0].env_steps_a_second, p99.div_duration_f64(mean));
            println!(
                "| {num_envs} | {clients} | {rate:.0} | {share:.2}x | {mean:.1?} | {p99:.1?} \
                 | {tail:.1}x | {max:.1?} |"
            );
        }
    }
    Ok(())
}
