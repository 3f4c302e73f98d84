//! The plain-array encoding.

use bytemuck::NoUninit;
use bytes::Bytes;

use super::proto;
use crate::env::{Batch, Finals, Info, PoolSpec};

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

fn observations(spec: &PoolSpec, data: Vec<u8>) -> Option<proto::Array> {
    let observation = &spec.config.observation;
    let rows = data.len() / spec.observation_bytes;
    array(observation.dtype().name(), rows, &observation.shape(spec.config.size), data.into())
}

fn info(
    spec: &PoolSpec,
    [time, length, level, ending]: [&[i64]; 4],
    action_mask: &[i8],
) -> Option<proto::Info> {
    Some(proto::Info {
        time: column("int64", time),
        length: column("int64", length),
        level: column("int64", level),
        ending: column("int64", ending),
        action_mask: array("int8", time.len(), &[spec.config.actions.count()], bytes(action_mask)),
    })
}

impl proto::Batch {
    pub fn new(spec: &PoolSpec, batch: Batch) -> Self {
        Self {
            observations: observations(spec, batch.observations),
            rewards: column("float64", &batch.rewards),
            terminated: column("bool", &batch.terminated),
            truncated: column("bool", &batch.truncated),
            info: info(
                spec,
                [&batch.time, &batch.length, &batch.level, &batch.ending],
                &batch.action_mask,
            ),
        }
    }
}

impl proto::Finals {
    /// `None` if no episode ended.
    pub fn new(spec: &PoolSpec, finals: Finals) -> Option<Self> {
        let (columns, masks) =
            (Info::columns(&finals.infos), Info::masks(&finals.infos, spec.config.actions.count()));
        (!finals.indices.is_empty()).then(|| Self {
            indices: finals.indices.iter().map(|&index| index as u32).collect(),
            observations: observations(spec, finals.observations),
            info: info(spec, columns.each_ref().map(Vec::as_slice), &masks),
        })
    }
}
