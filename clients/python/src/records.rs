//! The records of a run as bytes, so that they can travel between Dask's workers and be joined.

use dummy_snake::run::{Part, Record};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pub fn pack(records: &[Record], scripts: &[String]) -> Vec<u8> {
    postcard::to_stdvec(&(records, scripts)).expect("they are plain data")
}

/// Reads what [`pack`] gave, or several of those one after another.
pub fn unpack(mut bytes: &[u8]) -> PyResult<Part> {
    let mut part = Part::default();
    while !bytes.is_empty() {
        let ((records, scripts), rest): ((Vec<Record>, Vec<String>), _) =
            postcard::take_from_bytes(bytes)
                .map_err(|error| PyValueError::new_err(error.to_string()))?;
        part.records.extend(records);
        part.scripts.extend(scripts);
        bytes = rest;
    }
    Ok(part)
}
