//! NumPy arrays to return, used again once Python has let go of them.
//!
//! Making a step's arrays takes longer than stepping 100 envs, and a large new array costs a page
//! fault for every 4 KiB.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dummy_snake::env::check_memory;
use numpy::npyffi::{_PyArray_GET_ITEM_DATA, PyArrayObject_fields};
use numpy::{Element, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::convert::exception;

/// What must stay free beside our arrays. When the small allocations of a step fail, Rust aborts
/// and PyO3 panics, so an array has to be the first thing that is refused.
const HEADROOM_BYTES: usize = 40 << 20;
const BYTES_BETWEEN_CHECKS: usize = 1 << 20;
/// An array's object, and its place in the tuples and dicts around it.
const ARRAY_OVERHEAD_BYTES: usize = 512;

pub type Array<'py, T> = Bound<'py, PyArrayDyn<T>>;

/// An array that Python cannot reach, so that Rust may fill it without the GIL, on any thread.
pub struct UnsharedArray<T> {
    array: Py<PyArrayDyn<T>>,
    elements: NonNull<[T]>,
}

// SAFETY: `array` keeps the elements alive, and nothing else reads or writes them.
unsafe impl<T: Send> Send for UnsharedArray<T> {}

impl<T: Element + Copy> UnsharedArray<T> {
    /// Raises `MemoryError` if it does not fit.
    pub fn zeros(py: Python, shape: &[usize]) -> PyResult<Self> {
        static ZEROS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        check_headroom(shape.iter().product::<usize>() * size_of::<T>())?;
        // The numpy crate's own constructors panic when memory runs out.
        let array = ZEROS.import(py, "numpy", "zeros")?.call1((shape, T::get_dtype(py)))?;
        Ok(Self::new(array.cast_into()?))
    }

    /// The array must be contiguous, and out of Python's reach.
    fn new(array: Array<T>) -> Self {
        let data = NonNull::new(array.data()).expect("NumPy gives every array memory");
        Self { elements: NonNull::slice_from_raw_parts(data, array.len()), array: array.unbind() }
    }

    pub fn fill(&mut self, value: T) -> &mut [T] {
        // SAFETY: the elements are ours alone. Python may have left any bytes in them, so each is
        // written before a reference to them is made.
        unsafe {
            (0..self.elements.len()).for_each(|index| self.elements.cast().add(index).write(value));
            self.elements.as_mut()
        }
    }

    pub fn share(self, py: Python<'_>) -> Array<'_, T> {
        self.array.into_bound(py)
    }
}

impl<T: bytemuck::Pod> UnsharedArray<T> {
    pub fn slice(&mut self) -> &mut [T] {
        // SAFETY: the elements are ours alone, they were zeroed when made, and any bytes are a valid
        // `T`. The checked borrow goes through a global table, which slows a step of 16 envs by a fifth.
        unsafe { self.elements.as_mut() }
    }
}

fn check_headroom(bytes: usize) -> PyResult<()> {
    static UNCHECKED_BYTES: AtomicUsize = AtomicUsize::new(0);
    let bytes = bytes + ARRAY_OVERHEAD_BYTES;
    if UNCHECKED_BYTES.fetch_add(bytes, Relaxed) + bytes >= BYTES_BETWEEN_CHECKS {
        let needed = (bytes + HEADROOM_BYTES) as u64;
        check_memory(needed, "these arrays", "keep fewer of the earlier ones")
            .map_err(exception)?;
        UNCHECKED_BYTES.store(0, Relaxed);
    }
    Ok(())
}

/// The last two arrays of one shape: a loop still holds one step's while it asks for the next.
pub struct ArrayPool<T> {
    shape: Vec<usize>,
    kept: [Option<(Py<PyArrayDyn<T>>, Properties)>; 2],
    oldest: usize,
}

/// What Python can change about an array in place, apart from its shape and its elements.
#[derive(PartialEq)]
struct Properties {
    dtype: usize,
    flags: i32,
    has_weak_references: bool,
}

impl Properties {
    fn of<T>(array: &Array<T>) -> Self {
        // SAFETY: the array is alive, and we hold the GIL, which this module declares that it needs.
        let PyArrayObject_fields { descr, flags, weakreflist, .. } =
            unsafe { _PyArray_GET_ITEM_DATA(array.as_array_ptr()).read() };
        Self { dtype: descr.addr(), flags, has_weak_references: !weakreflist.is_null() }
    }
}

impl<T: Element + Copy> ArrayPool<T> {
    pub fn new(shape: &[usize]) -> Self {
        Self { shape: shape.into(), kept: [None, None], oldest: 0 }
    }

    /// The caller overwrites every element.
    pub fn take(&mut self, py: Python) -> PyResult<UnsharedArray<T>> {
        for (array, as_made) in self.kept.iter().flatten() {
            let array = array.bind(py);
            // SAFETY: as in `Properties::of`. Views, buffers and tensors all hold a reference.
            let only_ours = unsafe { pyo3::ffi::Py_REFCNT(array.as_ptr()) } == 1;
            if only_ours && Properties::of(array) == *as_made && array.shape() == self.shape {
                return Ok(UnsharedArray::new(array.clone()));
            }
        }
        let new = UnsharedArray::zeros(py, &self.shape)?;
        self.kept[self.oldest] =
            Some((new.array.clone_ref(py), Properties::of(new.array.bind(py))));
        self.oldest = 1 - self.oldest;
        Ok(new)
    }
}

/// One array from each of these pools.
pub fn take_each<T: Element + Copy, const N: usize>(
    py: Python,
    pools: &mut [ArrayPool<T>; N],
) -> PyResult<[UnsharedArray<T>; N]> {
    let mut failure = None;
    let taken = pools.each_mut().map(|pool| pool.take(py).map_err(|error| failure = Some(error)));
    failure.map_or_else(|| Ok(taken.map(|array| array.expect("none has failed"))), Err)
}
