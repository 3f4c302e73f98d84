//! Makes up a message of any kind from its descriptor, so that a new field is fuzzed unasked.
//!
//! Values lean towards those that a server accepts, and names come from its earlier replies.

use bytes::Bytes;
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use prost_reflect::{DynamicMessage, FieldDescriptor, Kind, MessageDescriptor, Value};

/// Numbers at or near some limit. Each is also tried one lower and one higher.
const EDGES: [i64; 10] = [0, 64, 256, 1024, 1 << 16, 1 << 24, 1 << 31, 1 << 32, 1 << 53, i64::MAX];
const FLOATS: [f64; 6] = [1.0, 0.0, -0.5, f64::MAX, f64::INFINITY, f64::NAN];
/// The names of dm_env_rpc's settings.
const KEYS: &str = "size apples board respawn levels actions observation radius rewards \
                    rewards.step max_idle_steps max_episode_steps seed level";
const TEXTS: &str = "absolute|relative|grid|window|planes|features|pixels|L|DD|DLD|SLR|2 D 3 D|\
                     3 1 1 2|4 1 1 3 1 2 D|3 0 0 3 0 1 1 D";

/// True about once in `times`, and never once the input has run out.
pub fn rarely(input: &mut Unstructured, times: u8) -> Result<bool> {
    Ok(input.arbitrary::<u8>()? % times == times - 1)
}

#[derive(Default)]
pub struct Author {
    pub pool_ids: Vec<Value>,
    pub world_names: Vec<Value>,
    snapshots: Vec<Value>,
    /// Of the newest pool.
    num_envs: usize,
}

impl Author {
    /// Keeps the parts of a reply that later requests need.
    pub fn learn(&mut self, reply: &DynamicMessage) {
        for (field, value) in reply.fields() {
            match (field.name(), value) {
                (_, Value::Message(inner)) => self.learn(inner),
                ("pool_id", _) => self.pool_ids.push(value.clone()),
                ("world_name", _) => self.world_names.push(value.clone()),
                ("snapshot", _) => self.snapshots.push(value.clone()),
                ("num_envs", Value::U32(count)) => self.num_envs = *count as usize,
                _ => {}
            }
        }
    }

    pub fn message(
        &self,
        kind: &MessageDescriptor,
        input: &mut Unstructured,
    ) -> Result<DynamicMessage> {
        let mut fields = Vec::new();
        for oneof in kind.oneofs().filter(|oneof| !oneof.is_synthetic()) {
            if !rarely(input, 32)? {
                fields.push(input.choose_iter(oneof.fields())?);
            }
        }
        for field in kind.fields() {
            let is_usual = match field.name() {
                "pool_id" | "world_name" | "snapshots" | "agent" | "episodes" | "entries" => true,
                "array" | "row" | "column" | "count" => true,
                "actions" => field.is_list(),
                _ => false,
            };
            let stands_alone = field.containing_oneof().is_none_or(|oneof| oneof.is_synthetic());
            if stands_alone && if is_usual { !rarely(input, 16)? } else { rarely(input, 3)? } {
                fields.push(field);
            }
        }
        self.message_with(kind, fields, input)
    }

    pub fn message_with(
        &self,
        kind: &MessageDescriptor,
        fields: Vec<FieldDescriptor>,
        input: &mut Unstructured,
    ) -> Result<DynamicMessage> {
        let mut message = DynamicMessage::new(kind.clone());
        for field in fields {
            message.set_field(&field, self.field(&field, input)?);
        }
        Ok(message)
    }

    fn field(&self, field: &FieldDescriptor, input: &mut Unstructured) -> Result<Value> {
        if !field.is_list() && !field.is_map() {
            return self.value(field, input);
        }
        if field.name() == "actions" && field.is_list() && !rarely(input, 8)? {
            let actions = self.actions(input)?.into_iter();
            return Ok(Value::List(actions.map(|action| Value::I32(action.into())).collect()));
        }
        let count = *input.choose(&[1, 1, 1, 2, 2, 3, 4, 6])?;
        match field.kind() {
            Kind::Message(entry) if field.is_map() => {
                let (key, value) = (entry.map_entry_key_field(), entry.map_entry_value_field());
                let mut entry = || {
                    let key = self.value(&key, input)?.into_map_key().unwrap();
                    Ok((key, self.value(&value, input)?))
                };
                (0..count).map(|_| entry()).collect::<Result<_>>().map(Value::Map)
            }
            _ => {
                (0..count).map(|_| self.value(field, input)).collect::<Result<_>>().map(Value::List)
            }
        }
    }

    /// One value, or one element of a list.
    fn value(&self, field: &FieldDescriptor, input: &mut Unstructured) -> Result<Value> {
        let known = match field.name() {
            "pool_id" => &self.pool_ids[..],
            "world_name" => &self.world_names,
            "snapshots" => &self.snapshots,
            _ => &[],
        };
        if !known.is_empty() && !rarely(input, 32)? {
            let age = if rarely(input, 4)? { input.choose_index(known.len())? } else { 0 };
            return Ok(known[known.len() - 1 - age].clone());
        }
        Ok(match field.kind() {
            Kind::Message(kind) => Value::Message(self.message(&kind, input)?),
            Kind::Enum(_) if rarely(input, 16)? => Value::EnumNumber(integer(input)? as i32),
            Kind::Enum(kind) => Value::EnumNumber(input.choose_iter(kind.values())?.number()),
            Kind::Bool => Value::Bool(input.arbitrary()?),
            Kind::Float => Value::F32(*input.choose(&FLOATS)? as f32),
            Kind::Double => Value::F64(*input.choose(&FLOATS)?),
            Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 => Value::I32(integer(input)? as i32),
            Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => Value::I64(integer(input)?),
            Kind::Uint32 | Kind::Fixed32 => Value::U32(integer(input)? as u32),
            Kind::Uint64 | Kind::Fixed64 => Value::U64(integer(input)? as u64),
            Kind::String if rarely(input, 8)? => Value::String(text(input)?),
            Kind::String => {
                let words = if field.name() == "key" { KEYS.split(' ') } else { TEXTS.split('|') };
                Value::String(input.choose(&words.collect::<Vec<_>>())?.to_string())
            }
            Kind::Bytes if field.name().ends_with("actions") && !rarely(input, 8)? => {
                Value::Bytes(self.actions(input)?.into())
            }
            Kind::Bytes => Value::Bytes(Bytes::copy_from_slice(short_bytes(input)?)),
        })
    }

    /// One for each env of the newest pool.
    fn actions(&self, input: &mut Unstructured) -> Result<Vec<u8>> {
        let pattern: [u8; 2] = input.arbitrary()?;
        Ok(pattern.into_iter().map(|byte| byte % 3).cycle().take(self.num_envs).collect())
    }
}

fn integer(input: &mut Unstructured) -> Result<i64> {
    Ok(match input.arbitrary::<u8>()? {
        byte @ ..192 => [1, 2, 0, 3, 4, 5][usize::from(byte % 6)],
        192..224 => input.int_in_range(-2..=40)?,
        224..252 => input.choose(&EDGES)?.wrapping_add(input.int_in_range(-1..=1)?),
        252.. => input.arbitrary()?,
    })
}

fn short_bytes<'a>(input: &mut Unstructured<'a>) -> Result<&'a [u8]> {
    let count = input.int_in_range(0..=40)?;
    input.bytes(input.len().min(count))
}

fn text(input: &mut Unstructured) -> Result<String> {
    Ok(String::from_utf8_lossy(short_bytes(input)?).into())
}
