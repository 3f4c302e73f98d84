//! XLA's foreign function interface, through which a compiled program calls us without Python.
//!
//! The structs have the layout that `xla/ffi/api/c_api.h` in jaxlib gives them, as far as we read
//! them. Later versions only add fields at the end.

use std::ffi::{CString, c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{NonNull, null_mut};
use std::slice;

use dummy_snake::env::Error;
use pyo3::prelude::*;

use super::{call, misfit};

const API_VERSION: [c_int; 2] = [0, 3];
const METADATA_EXTENSION: c_int = 1;
const INVALID_ARGUMENT: c_int = 3;
const STRING_ATTRIBUTE: c_int = 4;

/// Every struct begins with its size and a list of extensions.
#[repr(C)]
struct Versioned<T> {
    struct_size: usize,
    extensions: *mut Extension,
    fields: T,
}

#[repr(C)]
struct Extension {
    struct_size: usize,
    kind: c_int,
    next: *mut Extension,
    /// Only in the extension that asks for it.
    metadata: *mut Metadata,
}

#[repr(C)]
struct Metadata {
    struct_size: usize,
    api_version: Versioned<[c_int; 2]>,
    traits: u32,
}

#[repr(C)]
struct CallFrame {
    api: *const Versioned<Api>,
    context: *mut c_void,
    stage: c_int,
    arguments: Versioned<Buffers>,
    results: Versioned<Buffers>,
    attributes: Versioned<Attributes>,
}

#[repr(C)]
struct Api {
    version: Versioned<[c_int; 2]>,
    internal: *const c_void,
    create_error: unsafe extern "C" fn(*mut Versioned<NewError>) -> *mut c_void,
}

#[repr(C)]
struct NewError {
    message: *const c_char,
    code: c_int,
}

#[repr(C)]
struct Buffers {
    count: i64,
    kinds: *const c_int,
    buffers: *const *const Versioned<Buffer>,
}

#[repr(C)]
struct Buffer {
    dtype: c_int,
    data: *mut u8,
    rank: i64,
    dimensions: *const i64,
}

#[repr(C)]
struct Attributes {
    count: i64,
    kinds: *const c_int,
    names: *const *const Text,
    values: *const *const Text,
}

#[repr(C)]
struct Text(*const u8, usize);

/// What `jax.ffi.register_ffi_target` takes.
#[pyfunction]
pub fn xla_handler(py: Python<'_>, is_reset: bool) -> PyResult<Bound<'_, PyAny>> {
    let handler =
        if is_reset { handle::<true> as *mut c_void } else { handle::<false> as *mut c_void };
    // SAFETY: the capsule holds a function, which lives as long as the process, and has no destructor.
    unsafe {
        Bound::from_owned_ptr_or_err(py, pyo3::ffi::PyCapsule_New(handler, std::ptr::null(), None))
    }
}

/// # Safety
/// `frame` must be as XLA gives it.
unsafe extern "C" fn handle<const IS_RESET: bool>(frame: *mut Versioned<CallFrame>) -> *mut c_void {
    // SAFETY: XLA keeps the frame and all that it points at alive during the call. An extension is
    // read past its first three fields only if its kind says that there is more.
    unsafe {
        let extension = (*frame).extensions;
        if !extension.is_null() && (*extension).kind == METADATA_EXTENSION {
            let (metadata, struct_size) =
                ((*extension).metadata, size_of::<Versioned<[c_int; 2]>>());
            (*metadata).api_version =
                Versioned { struct_size, extensions: null_mut(), fields: API_VERSION };
            (*metadata).traits = 0;
            return null_mut();
        }
        let frame = &(*frame).fields;
        let message = match catch_unwind(AssertUnwindSafe(|| execute(frame, IS_RESET))) {
            Ok(Ok(())) => return null_mut(),
            Ok(Err(error)) => CString::new(error.to_string()).unwrap_or_default(),
            Err(_) => c"dummy-snake failed".into(),
        };
        let fields = NewError { message: message.as_ptr(), code: INVALID_ARGUMENT };
        let struct_size = size_of::<Versioned<NewError>>();
        ((*frame.api).fields.create_error)(&mut Versioned {
            struct_size,
            extensions: null_mut(),
            fields,
        })
    }
}

/// # Safety
/// As [`handle`].
unsafe fn execute(frame: &CallFrame, is_reset: bool) -> Result<(), Error> {
    // SAFETY: each buffer is as long as its dimensions and its dtype say. Results overlap neither
    // each other nor an argument, except that a step's states may be its first result. That
    // argument is copied if it is not, and no reference to it is made.
    unsafe {
        let Attributes { count, kinds, values, .. } = frame.attributes.fields;
        (count == 1 && *kinds == STRING_ATTRIBUTE).then_some(()).ok_or_else(misfit)?;
        let description = list((**values).0, (**values).1 as i64);
        let (mut arguments, results) =
            (spans(&frame.arguments.fields)?, spans(&frame.results.fields)?);
        if !is_reset {
            let ([from, ..], [to, ..]) = (&arguments[..], &results[..]) else {
                return Err(misfit());
            };
            (from.len() == to.len()).then_some(()).ok_or_else(misfit)?;
            if from.addr() != to.addr() {
                from.cast::<u8>().copy_to(to.cast(), from.len());
            }
            arguments.remove(0);
        }
        let inputs = Vec::from_iter(arguments.into_iter().map(|span| span.as_ref()));
        call(
            description,
            is_reset,
            &inputs,
            results.into_iter().map(|mut span| span.as_mut()).collect(),
        )
    }
}

/// # Safety
/// As [`handle`].
unsafe fn spans(buffers: &Buffers) -> Result<Vec<NonNull<[u8]>>, Error> {
    let span = |&buffer: &*const Versioned<Buffer>| {
        // SAFETY: the caller's.
        let Buffer { dtype, data, rank, dimensions } = unsafe { &*buffer }.fields;
        let element_bytes = match dtype {
            // Bools, and integers of 8 bits.
            1 | 2 | 6 => 1,
            // Integers and floats of 32 bits.
            4 | 8 | 11 => 4,
            _ => return Err(misfit()),
        };
        // SAFETY: the caller's.
        let bytes =
            element_bytes * unsafe { list(dimensions, rank) }.iter().product::<i64>() as usize;
        let data =
            NonNull::new(data).or((bytes == 0).then(NonNull::dangling)).ok_or_else(misfit)?;
        Ok(NonNull::slice_from_raw_parts(data, bytes))
    };
    // SAFETY: the caller's.
    unsafe { list(buffers.buffers, buffers.count) }.iter().map(span).collect()
}

/// # Safety
/// `first` must point at `count` items, unless there are none.
unsafe fn list<'a, T>(first: *const T, count: i64) -> &'a [T] {
    // SAFETY: the caller's.
    if count == 0 { &[] } else { unsafe { slice::from_raw_parts(first, count as usize) } }
}
