//! The plain-array encoding.

use std::sync::Arc;

use bytemuck::NoUninit;
use bytes::Bytes;

use super::proto;
use crate::env::{Batch, Finals, InfoColumn, InfoColumns, PoolSpec};

const _: () = assert!(cfg!(target_endian = "little"), "arrays are sent as they lie in memory");

fn array(dtype: &str, rows: usize, row_shape: &[usize], data: Bytes) -> Option<proto::Array> {
    let shape = [rows].iter().chain(row_shape).map(|&axis| axis as u32).collect();
    Some(proto::Array { dtype: dtype.into(), shape, data })
}

fn bytes(values: &[impl NoUninit]) -> Bytes {
    Bytes::copy_from_slice(bytemuck::cast_slice(values))
}

fn column(dtype: &str, values: &[impl NoUninit]) -> Option<proto::Array> {
    array(dtype, values.len(), &[], bytes(values))
}

fn observations(spec: &PoolSpec, data: Bytes) -> Option<proto::Array> {
    let observation = &spec.config.observation;
    let rows = data.len() / spec.observation_bytes;
    array(observation.dtype().name(), rows, &observation.shape(spec.config.size), data)
}

fn info(spec: &PoolSpec, columns: &InfoColumns<Vec<i64>>, masks: &[i8]) -> Option<proto::Info> {
    let choices = spec.config.actions.count();
    let action_mask = array("int8", masks.len() / choices, &[choices], bytes(masks));
    let mut info = proto::Info { action_mask, ..proto::Info::default() };
    for name in InfoColumn::ALL {
        let field = match name {
            InfoColumn::Time => &mut info.time,
            InfoColumn::Length => &mut info.length,
            InfoColumn::Level => &mut info.level,
            InfoColumn::Ending => &mut info.ending,
        };
        *field = column("int64", &columns[name]);
    }
    Some(info)
}

/// Lends a batch's observations to a message, since they are too large to copy.
struct Observations(Arc<Batch>);

impl AsRef<[u8]> for Observations {
    fn as_ref(&self) -> &[u8] {
        &self.0.observations
    }
}

impl proto::Batch {
    pub fn new(spec: &PoolSpec, batch: Arc<Batch>) -> Self {
        Self {
            rewards: column("float64", &batch.rewards),
            terminated: column("bool", &batch.terminated),
            truncated: column("bool", &batch.truncated),
            info: info(spec, &batch.info, &batch.action_mask),
            observations: observations(spec, Bytes::from_owner(Observations(batch))),
        }
    }
}

impl proto::Finals {
    /// `None` if no episode ended.
    pub fn new(spec: &PoolSpec, finals: &Finals) -> Option<Self> {
        let (infos, choices) = (finals.infos.iter(), spec.config.actions.count());
        let columns = InfoColumn::ALL.map(|name| infos.clone().map(|i| i.numbers[name]).collect());
        let masks: Vec<_> = infos.flat_map(|info| &info.action_mask[..choices]).copied().collect();
        (!finals.indices.is_empty()).then(|| Self {
            indices: finals.indices.iter().map(|&index| index as u32).collect(),
            observations: observations(spec, bytes(&finals.observations)),
            info: info(spec, &columns, &masks),
        })
    }
}
