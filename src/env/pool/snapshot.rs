//! Envs as bytes. The layout is in docs/snapshots.md, and every release must read each older one.

use serde::{Deserialize, Serialize};

use super::curriculum::SavedCurriculum;
use crate::env::{
    Config, Curriculum, Env, Episode, Error, LEVELS_MAX, Levels, PoolSpec, Settings, check_memory,
};
use crate::game::{Board, Ending, Heading};

const MAGIC: &[u8; 4] = b"DSNK";
const VERSION: u16 = 2;
/// Leaves room to count on.
const STEPS_MAX: u64 = 1 << 62;
/// The magic, the version, two counts and the checksum.
const FRAMING_BYTES: u64 = 32;
const SETTINGS_SLACK_BYTES: usize = 4096;

/// An env's whole state. Cells are ranks in reading order, from 0.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct SavedEnv<'a> {
    pub level: u64,
    pub time: u64,
    pub idle_steps: u64,
    /// An ended episode is also a pending autoreset.
    pub ending: Ending,
    pub heading: Heading,
    pub tail: u32,
    /// The heading from each cell to the next, from the tail to the head.
    #[serde(serialize_with = "as_bytes")]
    pub body: &'a [u8],
    /// A little-endian `u32` each, rising.
    #[serde(serialize_with = "as_bytes")]
    pub apples: &'a [u8],
    pub apple_rng: [u8; 8],
    pub level_rng: [u8; 16],
    /// It follows the rest from format 2 on.
    #[serde(skip)]
    pub curriculum: Option<SavedCurriculum<'a>>,
}

fn as_bytes<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

impl SavedEnv<'_> {
    /// The most apples that it has, now or in a later episode.
    pub fn apple_count(&self) -> u32 {
        let later = self.curriculum.map_or(0, |later| later.apple_count());
        later.max((self.apples.len() / size_of::<u32>()) as u32)
    }

    /// A bound on the bytes that it adds to a snapshot.
    #[cfg(feature = "client")]
    pub fn bytes(&self) -> u64 {
        let later =
            self.curriculum.map_or(0, |later| later.apple_count() as usize * size_of::<u32>());
        (size_of::<Self>() + self.body.len() + self.apples.len() + later) as u64
    }

    /// Makes `episode` the saved one. `None` if the saved values describe no episode.
    pub fn load_episode(&self, config: &Config, episode: &mut Episode) -> Option<()> {
        let (apples, []) = self.apples.as_chunks() else { return None };
        (self.level < LEVELS_MAX && self.time < STEPS_MAX && self.idle_steps <= self.time)
            .then_some(())?;
        let apples = apples.iter().map(|&rank| u32::from_le_bytes(rank));
        episode.board.rebuild(self.tail, self.body, self.heading, apples, self.time).ok()?;
        episode.curriculum = match &self.curriculum {
            Some(saved) => Some(saved.load(config.size)?.into()),
            None => None,
        };
        episode.resume(config, self.level, self.ending);
        Some(())
    }
}

/// A bound on the bytes that this env adds to a snapshot.
pub fn env_bytes(Episode { board, curriculum, .. }: &Episode) -> u64 {
    let later = curriculum.as_deref().map_or(0, |later: &Curriculum| size_of_val(later.cells()));
    (size_of::<SavedEnv>() + later) as u64 + u64::from(board.length() + 4 * board.apple_count())
}

/// A bound on the size of a snapshot of these envs.
pub fn bytes<'a>(spec: &PoolSpec, envs: impl Iterator<Item = &'a Episode>) -> u64 {
    let envs_bytes: u64 = envs.map(env_bytes).sum();
    FRAMING_BYTES + spec.settings_json.len() as u64 + envs_bytes
}

/// A snapshot of `count` envs that `append_envs` adds, in at most `bytes_max`.
fn write(
    spec: &PoolSpec,
    count: usize,
    bytes_max: u64,
    append_envs: impl FnOnce(&mut Vec<u8>),
) -> Result<Vec<u8>, Error> {
    // The caller usually makes a copy.
    check_memory(2 * bytes_max, "these saved envs", "save fewer at a time")?;
    let mut bytes = Vec::with_capacity(bytes_max as usize);
    bytes.extend(MAGIC.iter().chain(&VERSION.to_le_bytes()));
    append(&(&spec.settings_json, count), &mut bytes);
    append_envs(&mut bytes);
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Ok(bytes)
}

fn append(value: &impl Serialize, bytes: &mut Vec<u8>) {
    postcard::to_io(value, bytes).expect("writing to memory cannot fail");
}

fn append_env(saved: &SavedEnv, bytes: &mut Vec<u8>) {
    append(&(saved, saved.curriculum), bytes);
}

pub fn save<'a>(
    spec: &PoolSpec,
    envs: impl ExactSizeIterator<Item = &'a Env> + Clone,
) -> Result<Vec<u8>, Error> {
    let (mut body, mut apples) = (Vec::new(), Vec::new());
    write(spec, envs.len(), bytes(spec, envs.clone().map(Env::episode)), |bytes| {
        for env in envs {
            let board = &env.episode().board;
            body.clear();
            body.extend(joints(board));
            list_apples(board, &mut apples);
            append_env(&env.save(&body, bytemuck::cast_slice(&apples)), bytes);
        }
    })
}

/// [`SavedEnv::body`].
pub fn joints(board: &Board) -> impl Iterator<Item = u8> {
    let joints = board.snake().take(board.length() as usize - 1);
    joints.map(|spot| board.grid().tile(spot).direction() as u8)
}

/// [`SavedEnv::apples`], which are sorted so that equal states have equal bytes.
pub fn list_apples(board: &Board, ranks: &mut Vec<u32>) {
    ranks.clear();
    ranks.extend(board.apples().map(|spot| board.grid().rank(spot)));
    ranks.sort_unstable();
    ranks.dedup();
}

/// A snapshot of some of the envs of another.
#[cfg(feature = "client")]
pub fn extract(spec: &PoolSpec, targets: &[(usize, SavedEnv)]) -> Result<Vec<u8>, Error> {
    let envs_bytes: u64 = targets.iter().map(|(_, saved)| saved.bytes()).sum();
    write(spec, targets.len(), bytes(spec, std::iter::empty()) + envs_bytes, |bytes| {
        targets.iter().for_each(|(_, saved)| append_env(saved, bytes));
    })
}

/// One snapshot of the envs of all these, in order.
#[cfg(feature = "client")]
pub fn join(spec: &PoolSpec, parts: &[bytes::Bytes]) -> Result<Vec<u8>, Error> {
    let opened: Vec<_> = parts.iter().map(|part| open(part, spec)).collect::<Result<_, _>>()?;
    if opened.iter().any(|(version, ..)| *version != VERSION) {
        return Err(Error::Incompatible);
    }
    let count = opened.iter().map(|(_, count, _)| count).sum();
    let envs_bytes: u64 = opened.iter().map(|(.., envs)| envs.len() as u64).sum();
    write(spec, count, bytes(spec, std::iter::empty()) + envs_bytes, |bytes| {
        opened.iter().for_each(|(.., envs)| bytes.extend_from_slice(envs));
    })
}

/// Which envs to set to which saved states.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Restore<'a> {
    /// Together they hold one env, which every index gets, or one for each index.
    pub snapshots: &'a [&'a [u8]],
    /// Distinct envs. `None` means all.
    pub indices: Option<&'a [i64]>,
    /// Env i draws its later apples and levels from `seed + i`, in place of the saved streams.
    pub seed: Option<u64>,
}

/// A [`Restore`] whose snapshots fit its pool.
pub(crate) struct CheckedRestore<'a> {
    /// Each env with its new state.
    pub targets: Vec<(usize, SavedEnv<'a>)>,
    pub seed: Option<u64>,
}

impl CheckedRestore<'_> {
    /// Each env, and how many apples it gets.
    pub fn apples(&self) -> impl Iterator<Item = (usize, u32)> + Clone {
        self.targets.iter().map(|(index, saved)| (*index, saved.apple_count()))
    }
}

impl<'a> Restore<'a> {
    /// A bound on the memory that checking it takes.
    pub(crate) fn checking_bytes(&self, spec: &PoolSpec) -> u64 {
        let count = self.indices.map_or(spec.num_envs, <[i64]>::len);
        // Settings in other words are parsed, to compare them.
        (3 * size_of::<SavedEnv>() * count + 48 * spec.settings_json.len()) as u64
    }

    pub(crate) fn check(&self, spec: &PoolSpec) -> Result<CheckedRestore<'a>, Error> {
        check_memory(self.checking_bytes(spec), "these saved envs", "restore fewer at a time")?;
        let indices = spec.check_indices(self.indices)?;
        let mut sorted = indices.clone();
        sorted.sort_unstable();
        if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::Invalid(format!(
                "indices must be distinct, and {} is repeated",
                pair[0]
            )));
        }
        let miscount = |saved: &dyn std::fmt::Display| {
            let wanted = indices.len();
            Error::Invalid(format!(
                "the snapshot must hold 1 env or one for each of the {wanted} indices, not {saved}"
            ))
        };
        let (mut saved, mut trial) = (Vec::new(), Episode::new(&spec.config, 1));
        for snapshot in self.snapshots {
            let (version, count, mut rest) = open(snapshot, spec)?;
            if count > indices.len().max(1) - saved.len() {
                return Err(miscount(&count.saturating_add(saved.len())));
            }
            for _ in 0..count {
                let mut env: SavedEnv;
                (env, rest) = postcard::take_from_bytes(rest).map_err(|_| damaged())?;
                if version > 1 {
                    (env.curriculum, rest) =
                        postcard::take_from_bytes(rest).map_err(|_| damaged())?;
                }
                env.load_episode(&spec.config, &mut trial).ok_or_else(damaged)?;
                saved.push(env);
            }
            rest.is_empty().then_some(()).ok_or_else(damaged)?;
        }
        if saved.len() != 1 && saved.len() != indices.len() {
            return Err(miscount(&saved.len()));
        }
        let targets = indices.into_iter().zip(saved.iter().copied().cycle()).collect();
        Ok(CheckedRestore { targets, seed: self.seed })
    }
}

fn damaged() -> Error {
    Error::Invalid("the snapshot is damaged".into())
}

/// Checks all but the envs, and gives the format's version, their number and their bytes.
fn open<'a>(snapshot: &'a [u8], spec: &PoolSpec) -> Result<(u16, usize, &'a [u8]), Error> {
    if !snapshot.starts_with(MAGIC) {
        return Err(Error::Invalid(
            "the snapshot is damaged, or is not one that this program made".into(),
        ));
    }
    let (checked, checksum) = snapshot.split_last_chunk().ok_or_else(damaged)?;
    let (&[.., low, high], rest) = checked.split_first_chunk::<6>().ok_or_else(damaged)?;
    if crc32fast::hash(checked).to_le_bytes() != *checksum {
        return Err(damaged());
    }
    let version = u16::from_le_bytes([low, high]);
    if !(1..=VERSION).contains(&version) {
        return Err(Error::Invalid(format!(
            "the snapshot has format version {version}, and this release reads up to {VERSION}; upgrade to read it"
        )));
    }
    let ((settings, count), envs): ((&str, usize), _) =
        postcard::take_from_bytes(rest).map_err(|_| damaged())?;
    // Parsing takes many times the text's length, and a much longer text cannot mean the same.
    if settings.len() > spec.settings_json.len() * 2 + SETTINGS_SLACK_BYTES {
        return Err(Error::Invalid(
            "the snapshot is of other settings: it lists more apples".into(),
        ));
    }
    if settings != spec.settings_json {
        check_same_settings(settings, &spec.config)?;
    }
    Ok((version, count, envs))
}

/// Compares by meaning, since another release may write the same settings in other words.
fn check_same_settings(saved: &str, config: &Config) -> Result<(), Error> {
    let saved: Settings = serde_json::from_str(saved).map_err(|_| damaged())?;
    let mut saved = Config::new(&saved).map_err(|_| damaged())?;
    // Only 0.1.0 left the levels out, for its default of all. That fits today's default too.
    let default_here = config.levels.filter(|&levels| levels == Levels::DEFAULT);
    saved.levels = saved.levels.or(default_here).or(Some(Levels::ALL));
    let [saved, ours] = [&saved, config].map(|config| serde_json::json!(config.settings()));
    let mut fields = ours.as_object().into_iter().flatten().rev();
    // The step limit changes no state, and under `gym.make` a wrapper holds it in the env's place.
    match fields.find(|&(name, value)| name != "max_episode_steps" && saved[name] != *value) {
        None => Ok(()),
        Some((name, value)) => {
            let [theirs, ours] = [&saved[name], value]
                .map(|value| crate::script::excerpt(value.to_string().as_bytes()));
            Err(Error::Invalid(format!(
                "the snapshot is of other settings: its {name} is {theirs}, and here it is {ours}"
            )))
        }
    }
}
