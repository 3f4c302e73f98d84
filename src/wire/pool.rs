//! The messages that create, reset and describe a pool.

use super::enums::WireEnum;
use super::proto;
use crate::env::{
    ApplesSetting, Changes, CurriculumChange, Episode, Error, PoolSpec, Reset, Start,
};
use crate::game::Cell;

impl proto::CreateRequest {
    pub fn new(spec: &PoolSpec, encoding: proto::Encoding, recoverable: bool) -> Self {
        Self {
            settings: Some((&spec.config).into()),
            num_envs: Some(spec.num_envs as i64),
            autoreset: spec.autoreset.number(),
            encoding: encoding.into(),
            seed: None,
            recoverable,
            name: String::new(),
        }
    }

    #[cfg(feature = "server")]
    pub(crate) fn checked_autoreset(&self) -> Result<crate::env::Autoreset, Error> {
        Ok(WireEnum::from_number(self.autoreset)?.unwrap_or_default())
    }
}

impl proto::CreateResponse {
    pub fn new(pool_id: String, spec: &PoolSpec) -> Self {
        let observation = &spec.config.observation;
        Self {
            pool_id,
            settings: Some((&spec.config).into()),
            num_envs: spec.num_envs as u32,
            action_count: spec.config.actions.count() as u32,
            observation_shape: observation
                .shape(spec.config.size)
                .iter()
                .map(|&axis| axis as u32)
                .collect(),
            observation_dtype: observation.dtype().name().into(),
        }
    }
}

impl proto::ResetRequest {
    pub fn new(pool_id: String, sequence: u64, reset: &Reset) -> Self {
        let start = |start: &Start| proto::Start {
            index: start.index,
            seed: start.seed,
            level: start.level,
            apples: start.apples.as_ref().map(Into::into),
        };
        Self {
            pool_id,
            sequence,
            seed: reset.seed,
            starts: reset.starts.iter().map(start).collect(),
        }
    }
}

impl TryFrom<&proto::ResetRequest> for Reset {
    type Error = Error;

    fn try_from(request: &proto::ResetRequest) -> Result<Self, Error> {
        let start = |start: &proto::Start| {
            let apples = start.apples.as_ref().map(ApplesSetting::try_from).transpose()?;
            Ok(Start { index: start.index, seed: start.seed, level: start.level, apples })
        };
        Ok(Self {
            seed: request.seed,
            starts: request.starts.iter().map(start).collect::<Result<_, Error>>()?,
        })
    }
}

impl proto::SetCurriculumRequest {
    /// The change must name at least one env, since no indices means all on the wire.
    pub fn new(pool_id: String, sequence: u64, change: &CurriculumChange) -> Self {
        Self {
            pool_id,
            sequence,
            levels: change.levels.map(|(start, count)| proto::Levels { start, count }),
            apples: change.apples.as_ref().map(Into::into),
            indices: change.indices.clone().unwrap_or_default(),
        }
    }
}

impl TryFrom<&proto::SetCurriculumRequest> for CurriculumChange {
    type Error = Error;

    fn try_from(request: &proto::SetCurriculumRequest) -> Result<Self, Error> {
        Ok(Self {
            levels: request.levels.map(|levels| (levels.start, levels.count)),
            apples: request.apples.as_ref().map(ApplesSetting::try_from).transpose()?,
            indices: (!request.indices.is_empty()).then(|| request.indices.clone()),
        })
    }
}

impl proto::State {
    pub fn new(index: usize, episode: &Episode) -> Self {
        let state = episode.board.state();
        let cells = |cells: Vec<Cell>| {
            cells
                .iter()
                .map(|cell| proto::Cell { row: cell.row.into(), column: cell.column.into() })
                .collect()
        };
        Self {
            index: index as u32,
            snake: cells(state.snake),
            apples: cells(state.apples),
            heading: state.heading as i32 + 1,
            time: state.time,
            level: episode.level,
            ending: episode.ending as i32,
        }
    }
}

impl From<Changes> for proto::Changes {
    fn from(Changes { moves, starts }: Changes) -> Self {
        Self { moves, starts }
    }
}

impl From<proto::Changes> for Changes {
    fn from(proto::Changes { moves, starts }: proto::Changes) -> Self {
        Self { moves, starts }
    }
}
