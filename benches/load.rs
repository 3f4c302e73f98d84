//! A server under load: throughput with 8 and with 1,000 clients, and one env's step latency beside
//! heavy neighbours. Each client is a thread with a connection and a pool of its own.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use clap::Parser;
use dummy_snake::agents::AgentKind;
use dummy_snake::client::{Connection, RemotePool, Target};
use dummy_snake::env::{Autoreset, Batch, Error, Pool, PoolSpec, Reset, Settings};
use dummy_snake::machine::cores;
use dummy_snake::run::{EPISODES_MAX, Plan};
use dummy_snake::script::{Entry, Notation, Scorer, parse_board};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

/// For a neighbour to get going.
const HEAD_START: Duration = Duration::from_millis(500);
/// A client that thinks between steps must be woken for each, which is the harder case.
const PAUSES: [Duration; 2] = [Duration::ZERO, Duration::from_millis(1)];
const BIG_BATCH_ENVS: i64 = 262_144;

#[derive(Parser)]
struct Arguments {
    /// Only this table
    table: Option<Table>,
    /// The dummy-snake command to start
    #[arg(long, default_value = env!("CARGO_BIN_EXE_dummy-snake"))]
    server: PathBuf,
    /// The length of one measurement. A throughput first warms up for as long
    #[arg(long, default_value_t = 3.0)]
    seconds: f64,
    /// How often each throughput is measured
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    repeats: u8,
    #[arg(long, value_delimiter = ',', default_value = "8,1000")]
    clients: Vec<usize>,
    /// The batch sizes
    #[arg(long, value_delimiter = ',', default_value = "1,64,1024")]
    envs: Vec<i64>,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Table {
    Throughput,
    Latency,
}

struct Server {
    process: Child,
    target: Target,
}

impl Server {
    fn start(program: &Path) -> Self {
        let mut process = Command::new(program)
            .args(["serve", "--listen", "127.0.0.1:0", "--log-level", "error"])
            .stdout(Stdio::piped())
            .spawn()
            .expect("the server starts");
        let line = BufReader::new(process.stdout.as_mut().unwrap()).lines().next();
        let line = line.expect("the server prints its address").unwrap();
        let address = line.trim_start_matches("listening on ");
        // Recovery would hide errors.
        let target = Target { recovery: Duration::ZERO, ..address.parse().unwrap() };
        Self { process, target }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// Plays at random on the default board.
struct Client {
    pool: RemotePool,
    batch: Batch,
    actions: Vec<u8>,
    random: SplitMix64,
}

impl Client {
    fn open(target: &Target, num_envs: i64, seed: u64) -> Result<Self, Error> {
        let spec = PoolSpec::new(&Settings::default(), num_envs, Autoreset::NextStep)?;
        let (mut batch, mut random) = (Batch::new(&spec), SplitMix64::seed_from_u64(seed));
        let actions = (0..num_envs + 1024).map(|_| (random.next_u32() % 3) as u8).collect();
        let mut pool = RemotePool::new(Connection::open(target)?, spec, Some(1))?;
        pool.reset(&Reset::seeded(seed), batch.rows())?;
        Ok(Self { pool, batch, actions, random })
    }

    fn step(&mut self) -> Result<(), Error> {
        let num_envs = self.pool.spec().num_envs;
        let first = self.random.next_u32() as usize % (self.actions.len() - num_envs);
        self.pool.step(&self.actions[first..][..num_envs], self.batch.rows()).map(drop)
    }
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

fn throughput(server: &Server, clients: usize, num_envs: i64, time: Duration) -> Throughput {
    let steps: Vec<_> = (0..clients).map(|_| AtomicU64::new(0)).collect();
    let (all_there, stop) = (Barrier::new(clients + 1), AtomicBool::new(false));
    let play = |index: usize| {
        let mut client = Client::open(&server.target, num_envs, index as u64);
        all_there.wait();
        let played = client.as_mut().map_err(|error| error.clone()).and_then(|client| {
            while !stop.load(Relaxed) {
                client.step()?;
                steps[index].fetch_add(1, Relaxed);
            }
            Ok(())
        });
        played.inspect_err(|error| eprintln!("client {index}: {error}"))
    };
    let sample = || {
        let cpu = [server.process.id(), std::process::id()].map(cpu_time);
        (Instant::now(), cpu, Vec::from_iter(steps.iter().map(|steps| steps.load(Relaxed))))
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..clients).map(|index| scope.spawn(move || play(index))).collect();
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
            errors: threads.into_iter().filter_map(|thread| thread.join().unwrap().err()).count(),
        }
    })
}

/// Returns the number of errors.
fn print_throughput(server: &Server, arguments: &Arguments, time: Duration) -> usize {
    println!(
        "| Envs | Clients | Env-steps a second: median (range) | CPU a step: server, client \
         | Fewest steps | Errors |\n|---|---|---|---|---|---|"
    );
    let mut all_errors = 0;
    for &num_envs in &arguments.envs {
        let mut rows: Vec<_> = arguments.clients.iter().map(|&count| (count, vec![])).collect();
        // In turns, so that a drift in the machine's speed falls on all alike.
        for _ in 0..arguments.repeats {
            for (clients, runs) in &mut rows {
                runs.push(throughput(server, *clients, num_envs, time));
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
                "| {num_envs} | {clients} | {median:.0} ({low:.0} to {high:.0}) \
                 | {server_cpu:.1?}, {client_cpu:.1?} | {fewest} | {errors} |"
            );
            all_errors += errors;
        }
    }
    all_errors
}

fn quantile<T>(sorted: &[T], share: f64) -> &T {
    &sorted[((sorted.len() - 1) as f64 * share).ceil() as usize]
}

/// Keeps the server busy until it is told to stop, and returns how much it got done.
type Neighbour = fn(&Target, &AtomicBool) -> Result<u64, Error>;

fn endless_run(target: &Target, stop: &AtomicBool) -> Result<u64, Error> {
    let plan = Plan::new(&Settings::default(), EPISODES_MAX as i64, Some(0))?;
    let mut episodes = 0;
    let ended = Connection::open(target)?.run(&plan, AgentKind::Greedy, false, |part| {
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
    let scorer = Scorer { board, notation: Notation::Relative };
    let (connection, mut games) = (Connection::open(target)?, 0);
    while !stop.load(Relaxed) {
        let scripts = (0..10_000).map(|_| Entry::Actions(vec![0].into())).collect();
        let verdicts = connection.score(&scorer, scripts)?;
        games += verdicts.iter().filter(|(_, verdict)| verdict.is_ok()).count() as u64;
    }
    Ok(games)
}

fn big_batch(target: &Target, stop: &AtomicBool) -> Result<u64, Error> {
    let (mut client, mut env_steps) = (Client::open(target, BIG_BATCH_ENVS, 0)?, 0);
    while !stop.load(Relaxed) {
        client.step()?;
        env_steps += BIG_BATCH_ENVS as u64;
    }
    Ok(env_steps)
}

/// The sorted times of one env's steps.
fn latencies(target: &Target, pause: Duration, time: Duration) -> Result<Vec<Duration>, Error> {
    let (mut client, mut times) = (Client::open(target, 1, 0)?, Vec::new());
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

fn print_latency(target: &Target, time: Duration) -> Result<(), Error> {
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

fn main() -> Result<ExitCode, Error> {
    let arguments = Arguments::parse();
    let server = Server::start(&arguments.server);
    // Each client has a few descriptors, and the usual soft limit is 1,024.
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files }).ok();
    let time = Duration::from_secs_f64(arguments.seconds);
    println!("The server and its clients share {} cores.\n", cores());
    let mut errors = 0;
    if arguments.table != Some(Table::Latency) {
        errors = print_throughput(&server, &arguments, time);
        println!();
    }
    if arguments.table != Some(Table::Throughput) {
        print_latency(&server.target, time)?;
    }
    Ok(if errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
