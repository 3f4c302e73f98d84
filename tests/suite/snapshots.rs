//! Snapshots, in-process and over both kinds of socket.

use dummy_snake::env::Autoreset::{Disabled, NextStep, SameStep};
use dummy_snake::env::InfoColumn::{Length, Time};
use dummy_snake::env::{Error, Reset, Restore, Settings};
use dummy_snake::game::Cell;

use crate::support::driver::{Driver, Host, MODES, assert_refused, on_every_host};
use crate::support::players::{Wanderer, along_cycle};
use crate::support::settings;

on_every_host!(
    a_restored_pool_continues_as_the_original_does,
    a_crowded_board_respawns_alike_after_a_restore,
    one_state_fans_out_into_the_chosen_slots_only,
    a_seed_redraws_the_future_and_keeps_the_present,
    a_pending_autoreset_is_part_of_the_state,
    a_refused_restore_changes_nothing,
    the_first_restore_must_cover_every_env,
);

fn restore(driver: &mut Driver, snapshot: &[u8], indices: Option<&[i64]>) -> Result<(), Error> {
    driver.pool.restore(Restore { snapshots: &[snapshot], indices, seed: None })
}

fn wandered(host: &Host, settings: &Settings, num_envs: i64, steps: usize) -> Driver {
    let (mut driver, mut player) = (host.pool(settings, num_envs, NextStep), Wanderer::new(1));
    driver.reset(&Reset::seeded(5)).unwrap();
    for _ in 0..steps {
        driver.step(&driver.actions(&mut player)).unwrap();
    }
    driver
}

fn a_restored_pool_continues_as_the_original_does(host: &Host) {
    let settings = settings!("size": 5, "apples": 6, "respawn": true, "max_idle_steps": 7,
        "max_episode_steps": 25, "observation": "window");
    for mode in MODES {
        let (mut original, mut copy) =
            (Host::InProcess.pool(&settings, 40, mode), host.pool(&settings, 40, mode));
        let mut player = Wanderer::new(2);
        original.reset(&Reset::seeded(0)).unwrap();
        for step in 0..200 {
            if step % 37 == 0 {
                // Whatever the copy held must leave no trace.
                copy.reset(&Reset::seeded(99)).unwrap();
                restore(&mut copy, &original.pool.snapshot(None).unwrap(), None).unwrap();
                assert_eq!(copy.observe(), original.observe());
            }
            if let Some(reset) = original.due_reset() {
                assert_eq!(copy.reset(&reset), original.reset(&reset));
            }
            let actions = original.actions(&mut player);
            assert_eq!(copy.step(&actions).unwrap(), original.step(&actions).unwrap());
        }
        assert_eq!(copy.pool.snapshot(None).unwrap(), original.pool.snapshot(None).unwrap());
    }
}

fn a_crowded_board_respawns_alike_after_a_restore(host: &Host) {
    let settings = settings!("size": 40, "apples": 1400, "respawn": true, "actions": "absolute");
    let (mut original, mut copy) =
        (wandered(&Host::InProcess, &settings, 1, 0), host.pool(&settings, 1, NextStep));
    for step in 0..300 {
        if step % 70 == 0 {
            restore(&mut copy, &original.pool.snapshot(None).unwrap(), None).unwrap();
        }
        let action = [along_cycle(&original.pool.episode(0).unwrap().board) as u8];
        assert_eq!(copy.step(&action).unwrap(), original.step(&action).unwrap());
    }
    assert_eq!(original.pool.episode(0).unwrap().board.free_count(), 0);
}

fn one_state_fans_out_into_the_chosen_slots_only(host: &Host) {
    let settings = settings!("size": 6, "respawn": true);
    let (mut source, mut target) =
        (wandered(host, &settings, 3, 20), wandered(host, &settings, 5, 9));
    let each = |driver: &mut Driver, count| {
        (0..count).map(|env| driver.pool.snapshot(Some(&[env])).unwrap()).collect()
    };
    let (from, before): (Vec<_>, Vec<_>) = (each(&mut source, 3), each(&mut target, 5));

    restore(&mut target, &from[2], Some(&[4, 1])).unwrap();
    let expected = [&before[0], &from[2], &before[2], &before[3], &from[2]];
    assert!(each(&mut target, 5).iter().eq(expected));

    let pair = source.pool.snapshot(Some(&[1, 0])).unwrap();
    let snapshots: [&[u8]; 2] = [&pair, &before[0]];
    target
        .pool
        .restore(Restore { snapshots: &snapshots, indices: Some(&[3, 0, 2]), seed: None })
        .unwrap();
    let expected = [&from[0], &from[2], &before[0], &from[1], &from[2]];
    assert!(each(&mut target, 5).iter().eq(expected));

    let nothing = source.pool.snapshot(Some(&[])).unwrap();
    restore(&mut target, &nothing, Some(&[])).unwrap();
    restore(&mut target, &from[1], Some(&[])).unwrap();
    assert!(each(&mut target, 5).iter().eq(expected));
}

fn a_seed_redraws_the_future_and_keeps_the_present(host: &Host) {
    let settings = settings!("apples": [[1, 2]], "respawn": true);
    let snapshot = wandered(host, &settings, 1, 0).pool.snapshot(None).unwrap();
    let respawns = |seed| {
        let mut driver = host.pool(&settings, 16, NextStep);
        driver.pool.restore(Restore { snapshots: &[&snapshot], indices: None, seed }).unwrap();
        assert_eq!(driver.step(&[0; 16]).unwrap().0.rewards, [1.0; 16]);
        (0..16)
            .map(|env| driver.pool.episode(env).unwrap().board.state().apples[0])
            .collect::<Vec<Cell>>()
    };
    let (saved, redrawn) = (respawns(None), respawns(Some(0)));
    assert_eq!(saved, [saved[0]; 16]);
    assert!(redrawn.iter().collect::<std::collections::BTreeSet<_>>().len() > 12);
    assert_eq!(redrawn[1..], respawns(Some(1))[..15]);
}

fn a_pending_autoreset_is_part_of_the_state(host: &Host) {
    let settings = Settings::default();
    let mut original = wandered(host, &settings, 1, 0);
    assert_eq!(original.step(&[1]).unwrap().0.terminated, [true]);
    let snapshot = original.pool.snapshot(None).unwrap();
    let next = original.step(&[0]).unwrap();
    for mode in [NextStep, SameStep, Disabled] {
        let mut copy = host.pool(&settings, 1, mode);
        restore(&mut copy, &snapshot, None).unwrap();
        match mode {
            Disabled => assert_refused!(copy.step(&[0]), NeedsReset, "env 0"),
            _ => assert_eq!(copy.step(&[0]).unwrap(), next),
        }
    }
}

fn a_refused_restore_changes_nothing(host: &Host) {
    let mut driver = wandered(host, &settings!("size": 6), 3, 10);
    let (before, one) =
        (driver.pool.snapshot(None).unwrap(), driver.pool.snapshot(Some(&[1])).unwrap());
    for position in 0..one.len() {
        let mut flipped = one.clone();
        flipped[position] ^= 0x10;
        assert_refused!(restore(&mut driver, &flipped, None), Invalid, "damaged");
        assert_refused!(restore(&mut driver, &one[..position], None), Invalid, "damaged");
    }
    assert_refused!(restore(&mut driver, &resealed(&one, 4, 3), None), Invalid, "format version 3");
    for (other, words) in [
        (settings!("size": 7), "its size is 7, and here it is 6"),
        (settings!("size": 6, "rewards": {"crash": -2}), "its rewards"),
        (settings!("size": 6, "observation": "planes"), "its observation"),
    ] {
        let foreign = wandered(host, &other, 1, 0).pool.snapshot(None).unwrap();
        assert_refused!(restore(&mut driver, &foreign, None), Invalid, words);
    }
    assert_refused!(restore(&mut driver, &before, Some(&[0, 1])), Invalid, "2 indices, not 3");
    assert_refused!(restore(&mut driver, &one, Some(&[0, 3])), Invalid, "from 0 to 2, not 3");
    assert_refused!(restore(&mut driver, &one, Some(&[2, 0, 2])), Invalid, "2 is repeated");
    assert_refused!(driver.pool.snapshot(Some(&[-1])), Invalid, "from 0 to 2, not -1");
    assert_eq!(driver.pool.snapshot(None).unwrap(), before);
}

fn the_first_restore_must_cover_every_env(host: &Host) {
    let snapshot = wandered(host, &Settings::default(), 1, 0).pool.snapshot(None).unwrap();
    let mut driver = host.pool(&Settings::default(), 2, NextStep);
    assert_refused!(driver.pool.snapshot(None), NeedsReset, "every env");
    assert_refused!(restore(&mut driver, &snapshot, Some(&[1])), NeedsReset, "every env");
    restore(&mut driver, &snapshot, Some(&[1, 0])).unwrap();
    assert_eq!(driver.step(&[0, 0]).unwrap().0.info[Time], [1, 1]);
}

/// The snapshot with one byte changed, and a checksum that fits.
fn resealed(snapshot: &[u8], position: usize, byte: u8) -> Vec<u8> {
    let mut bytes = snapshot[..snapshot.len() - 4].to_vec();
    bytes[position] = byte;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

#[test]
fn a_forged_snapshot_is_refused_or_is_a_game_that_can_be_played() {
    let settings = settings!("size": 4, "apples": [[1, 2], [1, 3], [3, 3], [4, 1]], "respawn": true,
        "observation": "planes");
    let mut driver = wandered(&Host::InProcess, &settings, 1, 0);
    driver.step(&[0]).unwrap();
    assert_eq!(driver.step(&[0]).unwrap().0.info[Length], [3]);
    let (snapshot, mut player) = (driver.pool.snapshot(None).unwrap(), Wanderer::new(0));
    let mut outcomes = [0; 2];
    for position in snapshot.len() - 75..snapshot.len() - 4 {
        for byte in (0..20).chain([0x7F, 0x80, 0xFF]) {
            let accepted = restore(&mut driver, &resealed(&snapshot, position, byte), None).is_ok();
            outcomes[usize::from(accepted)] += 1;
            for _ in 0..8 {
                driver.step(&driver.actions(&mut player)).unwrap();
                let board = &driver.pool.episode(0).unwrap().board;
                let occupied = board.grid().rows().flatten().filter(|&&code| code != 0).count();
                assert_eq!(occupied as u32, board.length() + board.apple_count());
            }
        }
    }
    assert!(outcomes[0] > 100 && outcomes[1] > 100, "{outcomes:?}");
}

/// The file stays as it is for ever. A new format gets a file beside it.
#[test]
fn a_snapshot_of_format_1_still_opens() {
    let default = settings!("size": 6, "apples": 4, "respawn": true);
    let settings = Settings { levels: Some((0, 1 << 53)), ..default.clone() };
    let (mut original, mut copy) = (
        wandered(&Host::InProcess, &settings, 3, 30),
        Host::InProcess.pool(&settings, 3, NextStep),
    );
    let stored = std::fs::read("tests/data/format-1.snapshot").unwrap();
    restore(&mut copy, &stored, None).unwrap();
    // It was made with that release's default levels, and so fits today's default too.
    let mut plain = Host::InProcess.pool(&default, 3, NextStep);
    restore(&mut plain, &stored, None).unwrap();
    assert_eq!(plain.observe(), original.observe());
    let ours = plain.pool.snapshot(None).unwrap();
    assert_refused!(restore(&mut copy, &ours, None), Invalid, "its levels");
    let mut player = Wanderer::new(3);
    for _ in 0..100 {
        let actions = original.actions(&mut player);
        assert_eq!(copy.step(&actions).unwrap(), original.step(&actions).unwrap());
    }
}

#[test]
fn settings_far_longer_than_the_pools_are_refused_unread() {
    let cells: Vec<_> =
        (2..=100).flat_map(|row| (1..=100).map(move |column| (row, column))).collect();
    let [mut listed, mut plain] = [settings!("size": 100, "apples": cells), settings!("size": 100)]
        .map(|settings| Host::InProcess.pool(&settings, 1, NextStep));
    listed.reset(&Reset::seeded(0)).unwrap();
    let snapshot = listed.pool.snapshot(None).unwrap();
    let restore = Restore { snapshots: &[&snapshot], indices: None, seed: None };
    assert_refused!(plain.pool.restore(restore), Invalid, "it lists more apples");
}
