//! Env-steps a second with few clients and with many. Each has a connection and a pool of its own.

use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use dummy_snake::client::Target;
use dummy_snake::env::Error;
use futures_util::future::join_all;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};
use tokio::runtime::Builder;

use crate::player::Player;
use crate::server::Server;
use crate::stream::Stream;
use crate::{Arguments, quantile};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Kind {
    /// Our blocking clients, with a thread each
    Threads,
    /// Generated clients, all on one thread
    Tasks,
}

struct Throughput {
    env_steps_a_second: f64,
    /// Of the server, and of the clients.
    cpu_a_step: [Duration; 2],
    /// The steps of the client that made the fewest.
    fewest_steps: u64,
    errors: usize,
}

fn cpu_time(process: u32) -> Duration {
    let (pid, mut system) = (Pid::from_u32(process), System::new());
    let only_cpu = ProcessRefreshKind::nothing().without_tasks().with_cpu();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, only_cpu);
    Duration::from_millis(system.process(pid).expect("it is running").accumulated_cpu_time())
}

/// What the clients of one measurement share.
struct Crowd<'a> {
    target: &'a Target,
    num_envs: i64,
    steps: Vec<AtomicU64>,
    all_there: Barrier,
    stop: AtomicBool,
}

impl Crowd<'_> {
    /// One of our own clients, on this thread.
    fn play_one(&self, index: usize) -> Vec<Result<(), Error>> {
        let player = Player::open(self.target, self.num_envs, index as u64);
        self.all_there.wait();
        vec![player.and_then(|mut player| {
            while !self.stop.load(Relaxed) {
                player.step()?;
                self.steps[index].fetch_add(1, Relaxed);
            }
            Ok(())
        })]
    }

    /// All clients as generated ones, on this thread. The server has the same work to do.
    fn play_all(&self) -> Vec<Result<(), Error>> {
        let runtime = Builder::new_current_thread().enable_all().build().expect("a runtime");
        let (address, num_envs) = (&self.target.address, self.num_envs);
        let open = |index| Stream::open(address, num_envs, index as u64);
        let streams = runtime.block_on(join_all((0..self.steps.len()).map(open)));
        self.all_there.wait();
        let play = async |(stream, steps): (Result<Stream, Error>, &AtomicU64)| {
            let mut stream = stream?;
            while !self.stop.load(Relaxed) {
                stream.step().await?;
                steps.fetch_add(1, Relaxed);
            }
            stream.close().await
        };
        runtime.block_on(join_all(streams.into_iter().zip(&self.steps).map(play)))
    }
}

fn throughput(
    server: &Server,
    kind: Kind,
    clients: usize,
    num_envs: i64,
    time: Duration,
) -> Throughput {
    let threads = if kind == Kind::Threads { clients } else { 1 };
    let crowd = &Crowd {
        target: &server.target,
        num_envs,
        steps: (0..clients).map(|_| AtomicU64::new(0)).collect(),
        all_there: Barrier::new(threads + 1),
        stop: AtomicBool::new(false),
    };
    let Crowd { steps, all_there, stop, .. } = crowd;
    let play =
        move |index| if kind == Kind::Threads { crowd.play_one(index) } else { crowd.play_all() };
    let sample = || {
        let cpu = [server.process.id(), std::process::id()].map(cpu_time);
        (Instant::now(), cpu, Vec::from_iter(steps.iter().map(|steps| steps.load(Relaxed))))
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..threads).map(|index| scope.spawn(move || play(index))).collect();
        all_there.wait();
        thread::sleep(time);
        let (began, cpu_before, before) = sample();
        thread::sleep(time);
        let (ended, cpu_after, after) = sample();
        stop.store(true, Relaxed);
        let made = after.iter().zip(before).map(|(after, before)| after - before);
        let all_steps = made.clone().sum::<u64>() as f64;
        Throughput {
            env_steps_a_second: all_steps * num_envs as f64 / (ended - began).as_secs_f64(),
            cpu_a_step: [0, 1]
                .map(|side| (cpu_after[side] - cpu_before[side]).div_f64(all_steps.max(1.0))),
            fewest_steps: made.min().unwrap_or(0),
            errors: threads
                .into_iter()
                .flat_map(|thread| thread.join().unwrap())
                .filter_map(Result::err)
                .inspect(|error| eprintln!("{error}"))
                .count(),
        }
    })
}

/// Returns the number of errors.
pub fn print(server: &Server, arguments: &Arguments, time: Duration) -> usize {
    println!(
        "| Kind | Envs | Clients | Env-steps a second: median (range) | CPU a step: server, client \
         | Fewest steps | Errors |\n|---|---|---|---|---|---|---|"
    );
    let mut all_errors = 0;
    let each_size = |&kind| arguments.envs.iter().map(move |&num_envs| (kind, num_envs));
    for (kind, num_envs) in arguments.kinds.iter().flat_map(each_size) {
        let mut rows: Vec<_> = arguments.clients.iter().map(|&count| (count, vec![])).collect();
        // In turns, so that a drift in the machine's speed falls on all alike.
        for _ in 0..arguments.repeats {
            for (clients, runs) in &mut rows {
                runs.push(throughput(server, kind, *clients, num_envs, time));
            }
        }
        for (clients, mut runs) in rows {
            runs.sort_by(|a, b| a.env_steps_a_second.total_cmp(&b.env_steps_a_second));
            let [low, median, high] = [0.0, 0.5, 1.0].map(|share| quantile(&runs, share));
            let [server_cpu, client_cpu] = median.cpu_a_step;
            let [low, median, high] = [low, median, high].map(|run| run.env_steps_a_second);
            let fewest = runs.iter().map(|run| run.fewest_steps).min().unwrap_or(0);
            let errors: usize = runs.iter().map(|run| run.errors).sum();
            println!(
                "| {kind:?} | {num_envs} | {clients} | {median:.0} ({low:.0} to {high:.0}) \
                 | {server_cpu:.1?}, {client_cpu:.1?} | {fewest} | {errors} |"
            );
            all_errors += errors;
        }
    }
    all_errors
}
