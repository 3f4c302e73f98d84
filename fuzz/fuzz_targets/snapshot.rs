//! Damaged and forged snapshots, restored into a small pool that is in the middle of its games.

#![no_main]

use dummy_snake::agents::{AgentKind, AnyAgent};
use dummy_snake::env::{
    Actions, ApplesSetting, Autoreset, Batch, Episode, Finals, LocalPool, ObservationKind, Pool,
    PoolSpec, Reset, Restore, Settings, Start,
};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use strum::VariantArray;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = restore_one(&mut Unstructured::new(input));
});

fn restore_one(input: &mut Unstructured) -> Result<()> {
    let spec = spec(input)?;
    let mut pool = LocalPool::new(spec.clone(), Some(1)).unwrap();
    pool.reset(&Reset::seeded(input.arbitrary::<u8>()?.into()), Batch::new(&spec).rows()).unwrap();
    let mut greedy = players(AgentKind::Greedy, &spec);
    for _ in 0..input.int_in_range(0..=12)? {
        advance(&mut pool, &mut greedy);
    }

    let (agent, steps) = (*input.choose(AgentKind::VARIANTS)?, input.int_in_range(1..=60)?);
    let seed = input.arbitrary::<Option<u8>>()?.map(u64::from);
    let indices = *input.choose(&[None, None, Some(&[0][..]), Some(&[1, 0]), Some(&[])])?;
    let before = pool.snapshot(None).unwrap();
    let snapshot = match input.int_in_range(0..=4)? {
        0 => input.bytes(input.len())?.to_vec(),
        1 => sealed(edited(&before[..before.len() - 4], input)?),
        2 => sealed([&before[..6], input.bytes(input.len())?].concat()),
        _ => sealed(forged(&mut pool, input)?),
    };

    match pool.restore(Restore { snapshots: &[&snapshot], indices, seed }) {
        Ok(()) => check_future(pool, agent, steps),
        Err(_) => assert_eq!(pool.snapshot(None).unwrap(), before, "a refusal changed the pool"),
    }
    Ok(())
}

fn spec(input: &mut Unstructured) -> Result<PoolSpec> {
    let size = input.int_in_range(2..=8)?;
    let observation = *input.choose(ObservationKind::VARIANTS)?;
    let settings = Settings {
        size: Some(size),
        apples: Some(match input.ratio(1, 4)? {
            true => ApplesSetting::Cells(vec![(1, 2), (size, size)]),
            false => ApplesSetting::Count(input.int_in_range(0..=size * size - 1)?),
        }),
        respawn: Some(input.arbitrary()?),
        levels: *input.choose(&[None, Some((5, 3))])?,
        actions: Some(*input.choose(&[Actions::Relative, Actions::Absolute])?),
        observation: Some(observation),
        radius: (observation == ObservationKind::Window).then_some(input.int_in_range(1..=3)?),
        max_idle_steps: *input.choose(&[None, Some(5), Some(i64::MAX)])?,
        max_episode_steps: *input.choose(&[None, Some(9)])?,
        ..Settings::default()
    };
    let autoreset =
        *input.choose(&[Autoreset::NextStep, Autoreset::SameStep, Autoreset::Disabled])?;
    Ok(PoolSpec::new(&settings, input.int_in_range(1..=2)?, autoreset).unwrap())
}

/// Adds the checksum, which a fuzzer would never guess.
fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// A real snapshot with a few stretches replaced.
fn edited(real: &[u8], input: &mut Unstructured) -> Result<Vec<u8>> {
    let mut bytes = real.to_vec();
    for _ in 0..input.int_in_range(0..=4)? {
        let start = bytes.len() - input.int_in_range(0..=bytes.len())?;
        let (removed, added) = (input.int_in_range(0..=10)?, input.int_in_range(0..=10)?);
        bytes.splice(start..bytes.len().min(start + removed), input.bytes(added)?.iter().copied());
    }
    Ok(bytes)
}

/// One env in format 1, which is often a board that no game would reach.
fn forged(pool: &mut LocalPool, input: &mut Unstructured) -> Result<Vec<u8>> {
    let cells = u32::from(pool.spec().config.size).pow(2);
    let mut counter = || -> Result<u64> {
        let near = *input.choose(&[0_u64, 1 << 16, 1 << 31, 1 << 32, 1 << 53, 1 << 62])?;
        Ok(near.wrapping_add_signed(input.arbitrary::<i8>()?.into()))
    };
    let (level, time, idle_steps) = (counter()?, counter()?, counter()?);
    let (ending, heading) = (input.int_in_range(0..=5_u8)?, input.int_in_range(0..=4_u8)?);
    let tail = input.int_in_range(0..=cells)?;
    let body = (0..input.int_in_range(0..=cells)?).map(|_| input.int_in_range(0..=3_u8));
    let body = body.collect::<Result<Vec<_>>>()?;
    let apples = (0..input.int_in_range(0..=cells)?).map(|_| input.int_in_range(0..=cells));
    let apples = apples.map(|rank| rank.map(u32::to_le_bytes)).collect::<Result<Vec<_>>>()?;
    let streams: ([u8; 8], [u8; 16]) = input.arbitrary()?;

    let mut header = pool.snapshot(Some(&[])).unwrap();
    // Without its count of envs and its checksum.
    header.truncate(header.len() - 5);
    let env = (level, time, idle_steps, ending, heading, tail, body, apples.concat(), streams);
    let levels = input
        .arbitrary::<Option<(i8, i8)>>()?
        .map(|(start, count)| (i64::from(start), i64::from(count)));
    // The kind of apples, and then their count or the length of their bytes, which follow.
    let later_apples = input.arbitrary::<Option<(bool, u8)>>()?;
    let curriculum = input.arbitrary::<bool>()?.then_some((levels, later_apples));
    let mut bytes = postcard::to_extend(&(1_usize, env, curriculum), header).unwrap();
    if let Some((_, Some((true, length)))) = curriculum {
        bytes.extend(input.bytes(length.into())?);
    }
    Ok(bytes)
}

/// Every agent can play on, and a pool that is restored from this one has the same future.
fn check_future(mut pool: LocalPool, agent: AgentKind, steps: usize) {
    let spec = pool.spec().clone();
    for &kind in AgentKind::VARIANTS {
        advance(&mut pool.clone(), &mut players(kind, &spec));
    }

    let (mut copy, saved) =
        (LocalPool::new(spec.clone(), Some(1)).unwrap(), pool.snapshot(None).unwrap());
    copy.restore(Restore { snapshots: &[&saved], indices: None, seed: None }).unwrap();
    assert_eq!(observe(&mut copy), observe(&mut pool));
    let mut players = players(agent, &spec);
    for _ in 0..steps {
        let (actions, result) = advance(&mut pool, &mut players);
        reset_if_due(&mut copy);
        assert_eq!(step(&mut copy, &actions), result);
    }
    assert_eq!(copy.snapshot(None).unwrap(), pool.snapshot(None).unwrap());
}

fn episodes(pool: &LocalPool) -> impl Iterator<Item = &Episode> {
    (0..pool.spec().num_envs).map(|index| pool.episode(index).unwrap())
}

fn players(kind: AgentKind, spec: &PoolSpec) -> Vec<AnyAgent> {
    vec![AnyAgent::new(kind, &spec.config); spec.num_envs]
}

/// One step by these players: their actions, and what came of them.
fn advance(pool: &mut LocalPool, players: &mut [AnyAgent]) -> (Vec<u8>, (Batch, Finals)) {
    reset_if_due(pool);
    let mut actions = Vec::new();
    for (episode, player) in episodes(pool).zip(players) {
        let board = &episode.board;
        let occupied = board.grid().rows().flatten().filter(|&&code| code != 0).count();
        assert_eq!(occupied as u32, board.length() + board.apple_count());
        let heading = board.heading();
        let wanted = if episode.has_ended() { heading } else { player.agent().steer(board) };
        assert_ne!(wanted, heading.reversed());
        actions.push(pool.spec().config.actions.towards(heading, wanted));
    }
    let result = step(pool, &actions);
    (actions, result)
}

fn reset_if_due(pool: &mut LocalPool) {
    let ended = (0..).zip(episodes(pool)).filter(|(_, episode)| episode.has_ended());
    let starts: Vec<_> = ended.map(|(index, _)| Start { index, ..Start::default() }).collect();
    if pool.spec().autoreset == Autoreset::Disabled && !starts.is_empty() {
        pool.reset(&Reset { seed: None, starts }, Batch::new(pool.spec()).rows()).unwrap();
    }
}

fn step(pool: &mut LocalPool, actions: &[u8]) -> (Batch, Finals) {
    let mut batch = Batch::new(pool.spec());
    let finals = pool.step(actions, batch.rows()).unwrap();
    (batch, finals)
}

fn observe(pool: &mut LocalPool) -> Batch {
    let mut batch = Batch::new(pool.spec());
    pool.observe(batch.rows()).unwrap();
    batch
}
