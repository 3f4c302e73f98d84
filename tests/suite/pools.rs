//! The contract of a pool. Each rule runs in-process, over TCP and over a Unix socket.

use std::collections::BTreeSet;

use dummy_snake::env::Autoreset::{Disabled, NextStep, SameStep};
use dummy_snake::env::InfoColumn::{Level, Time};
use dummy_snake::env::{ApplesSetting, Batch, PoolSpec, Reset, Settings, Start, Workers};

use crate::support::driver::{Driver, Host, MODES, assert_refused, on_every_host, reset_of, start};
use crate::support::players::Wanderer;
use crate::support::twin::{Twin, place};
use crate::support::{cells, settings};

on_every_host!(
    a_pool_plays_as_single_envs_in_every_autoreset_mode,
    any_thread_count_gives_the_arrays_of_one_local_thread,
    an_integer_seed_is_the_list_that_counts_up_from_it,
    zero_is_a_seed_and_no_seed_is_fresh,
    a_level_fixes_the_board_whatever_the_seed,
    a_chosen_level_or_apples_last_one_episode,
    the_first_call_must_reset_every_env,
    a_refused_call_moves_nothing,
    an_ended_env_cannot_step_without_autoreset,
    only_recv_may_follow_send,
    a_reset_of_every_env_finishes_a_step_in_flight,
    a_bad_thread_count_is_refused,
);

fn assert_shows(batch: &Batch, twins: &[Twin]) {
    for (env, Twin { model, .. }) in twins.iter().enumerate() {
        let observation =
            batch.observations.chunks(batch.observations.len() / twins.len()).nth(env);
        assert_eq!(observation.unwrap(), model.observation(), "env {env}");
        let numbers = batch.info.each_ref().map(|column| column[env]);
        let mask = batch.action_mask.chunks(model.action_count()).nth(env).unwrap();
        assert_eq!((numbers, mask.to_vec()), model.info(), "env {env}");
    }
}

fn reset_both(driver: &mut Driver, twins: &mut [Twin], reset: &Reset) {
    let batch = driver.reset(reset).unwrap();
    reset.starts.iter().for_each(|start| twins[start.index as usize].restart(start));
    assert_shows(&batch, twins);
    for (env, twin) in twins.iter().enumerate() {
        assert_eq!((batch.terminated[env], batch.truncated[env]), twin.model.flags());
        assert_eq!(batch.rewards[env], 0.0);
    }
    assert_eq!(driver.observe().unwrap(), batch);
}

fn step_both(driver: &mut Driver, twins: &mut [Twin], actions: &[u8]) {
    let (batch, finals) = driver.step(actions).unwrap();
    let (mut indices, mut observations) = (Vec::new(), Vec::new());
    for (env, twin) in twins.iter_mut().enumerate() {
        let reward = if twin.model.has_ended() {
            twin.restart(&Start::default());
            0.0
        } else {
            twin.step(actions[env])
        };
        assert_eq!(batch.rewards[env], reward);
        assert_eq!((batch.terminated[env], batch.truncated[env]), twin.model.flags());
        if driver.pool.spec().autoreset == SameStep && twin.model.has_ended() {
            assert_eq!(twin.model.shown(&finals.infos[indices.len()]), twin.model.info());
            indices.push(env);
            observations.extend(twin.model.observation());
            twin.restart(&Start::default());
        }
    }
    assert_eq!(finals.infos.len(), indices.len());
    assert_eq!((finals.indices, finals.observations), (indices, observations));
    assert_shows(&batch, twins);
}

fn a_pool_plays_as_single_envs_in_every_autoreset_mode(host: &Host) {
    let rewards = serde_json::json!({"apple": 2, "crash": -4, "step": -0.25, "clear": 8});
    let variants = [
        settings!(),
        settings!("size": 2, "respawn": true, "rewards": rewards),
        settings!("size": 3, "apples": [[1, 2], [2, 2]], "actions": "absolute", "rewards": rewards),
        settings!("size": 5, "apples": 15, "respawn": true, "observation": "window"),
        settings!("size": 6, "observation": "window", "radius": 2, "actions": "absolute"),
        settings!("size": 17, "apples": 90, "levels": [5, 3], "max_idle_steps": 4),
        settings!("size": 4, "max_episode_steps": 5, "max_idle_steps": 4),
        settings!("size": 4, "apples": 0, "max_episode_steps": 1),
    ];
    for (settings, num_envs) in variants.iter().zip([37, 33, 9, 70, 8, 8, 40, 5]) {
        for mode in MODES {
            let (mut driver, mut player) = (host.pool(settings, num_envs, mode), Wanderer::new(0));
            let mut twins: Vec<_> =
                (0..num_envs).map(|env| Twin::new(settings, 9 + env as u64)).collect();
            assert_shows(&driver.reset(&Reset::seeded(9)).unwrap(), &twins);
            for time in 1..=60 {
                let actions = driver.actions(&mut player);
                step_both(&mut driver, &mut twins, &actions);
                if time % 7 == 0 {
                    let starts = [
                        start(0),
                        Start { seed: Some(time), ..start(2) },
                        Start { level: Some(time as i64), ..start(3) },
                        Start { apples: Some(ApplesSetting::Count(3)), ..start(num_envs - 1) },
                    ];
                    reset_both(&mut driver, &mut twins, &reset_of(starts));
                }
                if let Some(reset) = driver.due_reset() {
                    reset_both(&mut driver, &mut twins, &reset);
                }
            }
        }
    }
}

fn any_thread_count_gives_the_arrays_of_one_local_thread(host: &Host) {
    const ENVS: usize = 10_007;
    let settings = settings!("size": 14, "apples": 150, "respawn": true, "max_episode_steps": 4);
    for (mode, threads) in MODES.into_iter().zip([2, 3, 5]) {
        let spec = PoolSpec::new(&settings, ENVS as i64, mode).unwrap();
        let shard_envs =
            Workers::new(Some(threads)).unwrap().shard_envs(ENVS, spec.step_nanos(false));
        assert!(shard_envs < ENVS, "the batch is too small to be split");
        let mut single = Host::InProcess.open(&spec, Some(1)).unwrap();
        let (mut split, mut player) = (host.open(&spec, Some(threads)).unwrap(), Wanderer::new(0));
        assert!(
            split.reset(&Reset::seeded(1)).unwrap() == single.reset(&Reset::seeded(1)).unwrap()
        );
        for _ in 0..10 {
            let actions = single.actions(&mut player);
            assert!(split.step(&actions).unwrap() == single.step(&actions).unwrap(), "{mode:?}");
            if let Some(reset) = single.due_reset() {
                assert!(split.reset(&reset).unwrap() == single.reset(&reset).unwrap());
            }
        }
    }
}

fn an_integer_seed_is_the_list_that_counts_up_from_it(host: &Host) {
    let mut driver = host.pool(&Settings::default(), 3, NextStep);
    let list = [u64::MAX, 0, 1].into_iter().zip(0..);
    let starts = list.map(|(seed, env)| Start { seed: Some(seed), ..start(env) });
    let listed = driver.reset(&Reset { seed: Some(77), ..reset_of(starts) }).unwrap();
    assert_eq!(driver.reset(&Reset::seeded(u64::MAX)).unwrap(), listed);
    let partial =
        driver.reset(&Reset { seed: Some(u64::MAX - 1), ..reset_of([start(2)]) }).unwrap();
    assert_eq!(partial.info[Level], [0, 1, 1].map(|env| listed.info[Level][env]));
}

fn zero_is_a_seed_and_no_seed_is_fresh(host: &Host) {
    let levels = |first: Reset| {
        let mut driver = host.pool(&Settings::default(), 2, NextStep);
        [first, Reset::default()]
            .map(|reset| driver.reset(&reset).unwrap().info[Level].clone())
            .concat()
    };
    assert_eq!(levels(Reset::seeded(0)), levels(Reset::seeded(0)));
    let all = [Reset::seeded(0), Reset::default(), Reset::default()].map(levels).concat();
    assert_eq!(BTreeSet::from_iter(all).len(), 12);
}

fn a_level_fixes_the_board_whatever_the_seed(host: &Host) {
    let mut driver = host.pool(&settings!("levels": [40, 3]), 50, NextStep);
    let batch = driver.reset(&Reset::seeded(0)).unwrap();
    let boards = BTreeSet::from_iter(batch.info[Level].iter().zip(batch.observations.chunks(144)));
    assert_eq!(boards.iter().map(|board| *board.0).collect::<Vec<_>>(), [40, 41, 42]);
}

fn a_chosen_level_or_apples_last_one_episode(host: &Host) {
    let [mut chosen, mut plain] = [(); 2].map(|()| host.pool(&Settings::default(), 2, NextStep));
    let starts =
        [Start { level: Some(7), ..start(0) }, Start { apples: cells(&[(3, 4)]), ..start(1) }];
    let batch = chosen.reset(&Reset { seed: Some(0), ..reset_of(starts) }).unwrap();
    assert_eq!(batch.info[Level][0], 7);
    let level_seven = Twin::new(&settings!("levels": [7, 1]), 0).model.observation();
    assert_eq!(batch.observations[..144], level_seven);
    let apples = chosen.pool.episode(1).unwrap().board.state().apples;
    assert_eq!(apples.into_iter().map(place).collect::<Vec<_>>(), [(3, 4)]);
    plain.reset(&Reset::seeded(0)).unwrap();
    assert_eq!(chosen.reset(&Reset::default()).unwrap(), plain.reset(&Reset::default()).unwrap());
}

fn the_first_call_must_reset_every_env(host: &Host) {
    let mut driver = host.pool(&Settings::default(), 2, NextStep);
    assert_refused!(driver.reset(&reset_of([start(0), start(2)])), Invalid, "index");
    assert_refused!(driver.step(&[0, 0]), NeedsReset, "reset");
    assert_refused!(driver.observe(), NeedsReset, "reset");
    assert_refused!(driver.pool.episode(0), NeedsReset, "reset");
    assert_refused!(driver.reset(&reset_of([start(1)])), NeedsReset, "every env");
    assert_eq!(driver.reset(&reset_of([start(0), start(1)])).unwrap().info[Time], [0, 0]);
}

fn a_refused_call_moves_nothing(host: &Host) {
    let [mut tried, mut spared] = [(); 2].map(|()| {
        let mut driver = host.pool(&Settings::default(), 3, SameStep);
        driver.reset(&Reset::seeded(0)).unwrap();
        driver.step(&[0, 2, 0]).unwrap();
        driver
    });
    assert_refused!(tried.step(&[0, 0]), Invalid, "actions");
    assert_refused!(tried.step(&[0; 4]), Invalid, "actions");
    assert_refused!(tried.step(&[0, 0, 3]), Invalid, "actions[2]");
    assert_refused!(tried.step(&[0, 255, 0]), Invalid, "actions[1]");
    assert_refused!(tried.pool.episode(3), Invalid, "from 0 to 2");
    for (bad, words) in [
        (start(3), "index"),
        (start(0), "rising"),
        (Start { level: Some(-1), ..start(1) }, "env 1: level"),
        (Start { level: Some(1 << 53), ..start(1) }, "env 1: level"),
        (Start { apples: Some(ApplesSetting::Count(144)), ..start(2) }, "env 2: apples"),
        (Start { apples: cells(&[(1, 1)]), ..start(2) }, "apples[0]"),
        (Start { apples: cells(&[(2, (1 << 32) + 2)]), ..start(2) }, "apples[0]"),
    ] {
        let reset = Reset { seed: Some(5), ..reset_of([start(0), bad]) };
        assert_refused!(tried.reset(&reset), Invalid, words);
    }
    assert_eq!(tried.observe().unwrap(), spared.observe().unwrap());
    for _ in 0..3 {
        assert_eq!(tried.step(&[1; 3]).unwrap(), spared.step(&[1; 3]).unwrap());
    }
}

fn an_ended_env_cannot_step_without_autoreset(host: &Host) {
    let mut driver = host.pool(&settings!("max_episode_steps": 2), 2, Disabled);
    driver.reset(&Reset::seeded(0)).unwrap();
    assert_eq!(driver.step(&[0, 1]).unwrap().0.terminated, [false, true]);
    assert_refused!(driver.step(&[0, 0]), NeedsReset, "env 1");
    assert_eq!(driver.reset(&reset_of([start(1)])).unwrap().info[Time], [1, 0]);
    assert_eq!(driver.step(&[0, 0]).unwrap().0.truncated, [true, false]);
    assert_refused!(driver.step(&[0, 0]), NeedsReset, "env 0");
}

fn only_recv_may_follow_send(host: &Host) {
    let mut driver = host.pool(&Settings::default(), 1, NextStep);
    driver.reset(&Reset::seeded(0)).unwrap();
    assert_refused!(driver.recv(), OutOfOrder, "send");
    driver.pool.send(&[0]).unwrap();
    assert_refused!(driver.pool.send(&[1]), OutOfOrder, "recv");
    assert_refused!(driver.observe(), OutOfOrder, "recv");
    assert_refused!(driver.pool.episode(0), OutOfOrder, "recv");
    let (batch, _) = driver.recv().unwrap();
    assert_eq!((batch.info[Time][0], batch.terminated[0]), (1, false));
    assert_refused!(driver.recv(), OutOfOrder, "send");
}

fn a_reset_of_every_env_finishes_a_step_in_flight(host: &Host) {
    let [mut dropped, mut stepped] =
        [host, &Host::InProcess].map(|host| host.pool(&Settings::default(), 2, SameStep));
    assert_eq!(dropped.reset(&Reset::seeded(0)), stepped.reset(&Reset::seeded(0)));
    // Turning left crashes, and so uses up a level.
    dropped.pool.send(&[1, 0]).unwrap();
    stepped.step(&[1, 0]).unwrap();
    assert_refused!(dropped.reset(&reset_of([start(0)])), OutOfOrder, "recv");
    assert_eq!(dropped.reset(&Reset::default()), stepped.reset(&Reset::default()));
    assert_refused!(dropped.recv(), OutOfOrder, "send");
    assert_eq!(dropped.step(&[0, 2]), stepped.step(&[0, 2]));
}

fn a_bad_thread_count_is_refused(host: &Host) {
    let spec = PoolSpec::new(&Settings::default(), 1, NextStep).unwrap();
    assert_refused!(host.open(&spec, Some(0)), Invalid, "threads");
}
