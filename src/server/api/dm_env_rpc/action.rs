//! The one action of a world.

use std::collections::BTreeMap;

use super::proto::tensor::Payload;
use super::proto::{Tensor, TensorSpec};
use super::tensor::spec;
use crate::env::{Actions, Error};
use crate::game::Heading;

const UID: u64 = 1;

pub fn specs(actions: Actions) -> BTreeMap<u64, TensorSpec> {
    [(UID, spec("action", Vec::new(), Some(0), Some(actions.count() as i32 - 1)))].into()
}

/// The protocol lets a step leave any action out. The snake then keeps its `heading`.
pub fn read(
    tensors: &BTreeMap<u64, Tensor>,
    actions: Actions,
    heading: Heading,
) -> Result<u8, Error> {
    if let Some(uid) = tensors.keys().find(|&&uid| uid != UID) {
        return Err(Error::Invalid(format!("the only action has the UID {UID}, not {uid}")));
    }
    match tensors.get(&UID) {
        None => Ok(actions.towards(heading, heading)),
        Some(Tensor { payload: Some(Payload::Int32s(action)), shape })
            if shape.is_empty() && action.array.len() == 1 =>
        {
            Ok(actions.pack(&action.array)?[0])
        }
        Some(_) => Err(Error::Invalid("the action must be an int32 scalar".into())),
    }
}
