//! Rust's numbers as the protocol's tensors and specs.

use bytes::Bytes;

use super::proto::{DataType, TensorSpec, tensor, tensor_spec};

pub trait Element: Sized {
    const DTYPE: DataType;

    fn payload(elements: Vec<Self>) -> tensor::Payload;
    fn bound(self) -> tensor_spec::Value;
}

macro_rules! element {
    ($type:ty, $dtype:ident, $variant:ident, $array:ident, $pack:expr) => {
        impl Element for $type {
            const DTYPE: DataType = DataType::$dtype;

            fn payload(elements: Vec<Self>) -> tensor::Payload {
                tensor::Payload::$variant(tensor::$array { array: $pack(elements) })
            }

            fn bound(self) -> tensor_spec::Value {
                let array = tensor::$array { array: $pack(vec![self]) };
                tensor_spec::Value { payload: Some(tensor_spec::value::Payload::$variant(array)) }
            }
        }
    };
}

element!(f32, Float, Floats, FloatArray, Vec::from);
element!(f64, Double, Doubles, DoubleArray, Vec::from);
element!(i8, Int8, Int8s, Int8Array, signed_bytes);
element!(i32, Int32, Int32s, Int32Array, Vec::from);
element!(i64, Int64, Int64s, Int64Array, Vec::from);
element!(u8, Uint8, Uint8s, Uint8Array, Bytes::from);

fn signed_bytes(elements: Vec<i8>) -> Bytes {
    elements.into_iter().map(i8::cast_unsigned).collect()
}

pub fn spec<T: Element>(name: &str, shape: Vec<i32>, min: Option<T>, max: Option<T>) -> TensorSpec {
    TensorSpec {
        name: name.into(),
        shape,
        dtype: T::DTYPE.into(),
        min: min.map(T::bound),
        max: max.map(T::bound),
    }
}
