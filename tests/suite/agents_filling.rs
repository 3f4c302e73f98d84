//! The agents that fill boards: `cycle` and `expert`.

use dummy_snake::agents::{Agent, Cycle, Expert, Greedy};
use dummy_snake::env::{Config, Env, Settings};
use dummy_snake::game::{Board, Ending, Heading, Turn};

use crate::support::players::Wanderer;
use crate::support::{settings, started};

type Maker = fn(&Config) -> Box<dyn Agent>;

const CYCLE: Maker = |config| Box::new(Cycle::new(config));
const EXPERT: Maker = |config| Box::new(Expert::new(config));
const GREEDY: Maker = |config| Box::new(Greedy::new(config));

fn board(env: &Env) -> &Board {
    &env.episode().board
}

fn is_running(env: &Env) -> bool {
    env.episode().ending == Ending::Running
}

fn finish(agent: &mut dyn Agent, config: &Config, env: &mut Env) -> Vec<Heading> {
    let mut moves = Vec::new();
    while is_running(env) {
        let heading = agent.steer(board(env));
        assert_ne!(heading, board(env).heading().reversed());
        env.step(config, heading);
        moves.push(heading);
    }
    moves
}

fn play(make: Maker, settings: &Settings, seed: u64) -> Env {
    let (config, mut env) = started(settings, seed);
    finish(&mut *make(&config), &config, &mut env);
    env
}

fn assert_clears(make: Maker, settings: &Settings, games: u64) {
    for seed in 0..games {
        let ending = play(make, settings, seed).episode().ending;
        assert_eq!(ending, Ending::Cleared, "seed {seed} of {settings:?}");
    }
}

fn mean_steps(make: Maker, settings: &Settings, games: u64) -> f64 {
    (0..games).map(|seed| board(&play(make, settings, seed)).time() as f64).sum::<f64>()
        / games as f64
}

/// From one apple to one on every cell.
fn apple_counts(size: u32) -> [u32; 5] {
    [1, 2, size * size / 2, size * size - 2, size * size - 1]
}

#[test]
fn even_boards_are_filled_with_any_number_of_apples() {
    for (make, size) in
        [CYCLE, EXPERT].into_iter().flat_map(|make| [2, 4, 6, 8].map(|size| (make, size)))
    {
        for apples in apple_counts(size) {
            assert_clears(make, &settings!("size": size, "apples": apples, "respawn": true), 12);
        }
    }
}

#[test]
fn every_board_without_respawn_is_cleared() {
    for make in [CYCLE, EXPERT] {
        for size in 2..=9 {
            for apples in apple_counts(size) {
                assert_clears(make, &settings!("size": size, "apples": apples), 12);
            }
        }
    }
}

#[test]
fn odd_boards_are_filled_to_the_last_cell_and_sometimes_cleared() {
    for make in [CYCLE, EXPERT] {
        for (size, apples) in [(3u32, 1), (5, 1), (5, 6), (7, 1), (7, 3)] {
            let settings = settings!("size": size, "apples": apples, "respawn": true);
            let lengths: Vec<_> =
                (0..40).map(|seed| board(&play(make, &settings, seed)).length()).collect();
            assert!(lengths.iter().all(|&length| length >= size * size - 1), "{lengths:?}");
            assert!(apples > 1 || lengths.contains(&(size * size)), "{lengths:?}");
        }
    }
}

#[test]
fn large_crowded_boards_are_cleared() {
    for make in [CYCLE, EXPERT] {
        assert_clears(make, &settings!("size": 66, "apples": 1000, "respawn": true), 1);
        assert_clears(make, &settings!("size": 67, "apples": 2000), 1);
        assert_clears(make, &settings!("size": 1024, "apples": 3), 1);
    }
}

#[test]
fn without_apples_the_snake_lives_until_the_timeout() {
    for make in [CYCLE, EXPERT] {
        for size in 2..=5 {
            let env = play(make, &settings!("size": size, "apples": 0), 0);
            assert_eq!(env.episode().ending, Ending::Timeout);
        }
    }
}

#[test]
fn expert_fills_a_board_in_far_fewer_steps_than_cycle() {
    let settings = settings!("size": 10, "respawn": true);
    let (expert, cycle) = (mean_steps(EXPERT, &settings, 10), mean_steps(CYCLE, &settings, 10));
    // Without shortcuts, a cycle takes about 2,500.
    assert!(expert < 1020.0 && (1.4 * expert..2100.0).contains(&cycle), "{expert} {cycle}");
}

#[test]
fn expert_clears_the_default_board_in_fewer_steps_than_greedy() {
    let settings = Settings::default();
    assert!(mean_steps(EXPERT, &settings, 100) < 0.97 * mean_steps(GREEDY, &settings, 100));
}

#[test]
fn states_of_another_policy_get_one_answer_that_is_open_if_any_is() {
    for make in [CYCLE, EXPERT] {
        for (size, respawn) in [(2, true), (5, true), (6, true), (7, false), (8, false)] {
            let settings = settings!("size": size, "apples": size, "respawn": respawn);
            let (config, mut env) = started(&settings, 0);
            let (mut agent, mut wanderer) = (make(&config), Wanderer::new(0));
            for step in 0..1500 {
                let board = board(&env);
                let headings = Turn::ALL.map(|turn| board.heading().turned(turn));
                let mask = headings.map(|heading| i8::from(board.ahead(heading).is_open()));
                let answer = agent.steer(board);
                assert_eq!(agent.steer(board), answer);
                assert!(headings.contains(&answer));
                assert!(board.ahead(answer).is_open() || mask == [0; 3], "{:?}", board.state());
                let strays = step % 3 == 0 && mask != [0; 3];
                let own = strays.then(|| headings[usize::from(wanderer.action(&mask))]);
                env.step(&config, own.unwrap_or(answer));
                if !is_running(&env) {
                    env.start(&config);
                }
            }
        }
    }
}

#[test]
fn a_snake_that_greedy_has_grown_is_usually_taken_to_a_full_board() {
    for make in [CYCLE, EXPERT] {
        let is_filled = |&seed: &u64| {
            let (config, mut env) = started(&settings!("size": 8, "respawn": true), seed);
            let mut greedy = Greedy::new(&config);
            while is_running(&env) && board(&env).length() < 10 {
                env.step(&config, greedy.steer(board(&env)));
            }
            finish(&mut *make(&config), &config, &mut env);
            env.episode().ending == Ending::Cleared
        };
        assert!((0..20).filter(is_filled).count() >= 18);
    }
}

#[test]
fn moves_depend_neither_on_the_margin_nor_on_earlier_games() {
    for make in [CYCLE, EXPERT] {
        for settings in [settings!("size": 6, "respawn": true), settings!("size": 7, "apples": 20)]
        {
            let (config, mut env) = started(&settings, 5);
            let mut agent = make(&config);
            let first = finish(&mut *agent, &config, &mut env);
            for margin in [2, 9] {
                play(make, &settings!("size": margin), 0);
                let mut env = Env::new(&config, margin, 5);
                env.start(&config);
                assert_eq!(finish(&mut *agent, &config, &mut env), first);
            }
        }
    }
}
