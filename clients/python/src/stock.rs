//! NumPy arrays to return, used again once Python has let go of them.
//!
//! Making a step's arrays takes longer than stepping 100 envs, and a large new array costs a page
//! fault for every 4 KiB.

use std::mem::MaybeUninit;

use numpy::npyffi::{_PyArray_GET_ITEM_DATA, PyArrayObject_fields};
use numpy::{Element, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;

pub type Array<'py, T> = Bound<'py, PyArrayDyn<T>>;

/// An array that Python cannot reach, so that Rust may fill it with the GIL released.
pub struct Fresh<'py, T>(pub Array<'py, T>);

impl<'py, T: Element + Copy> Fresh<'py, T> {
    /// The caller overwrites every element before Python gets it.
    pub fn unset(py: Python<'py>, shape: &[usize]) -> Self {
        // SAFETY: the elements are plain numbers, and only `fill` and `slice` reach them. Zeroing
        // first makes a step of 4,096 windows a tenth slower.
        Self(unsafe { PyArrayDyn::new(py, shape, false) })
    }

    pub fn fill(&mut self, value: T) -> &mut [T] {
        let (data, length) = (self.0.data(), self.0.len());
        // SAFETY: nothing else reaches the array, which is contiguous, and no element is read
        // before it is valid.
        unsafe {
            std::slice::from_raw_parts_mut(data.cast(), length).fill(MaybeUninit::new(value));
            std::slice::from_raw_parts_mut(data, length)
        }
    }
}

impl<T: Element + bytemuck::Pod> Fresh<'_, T> {
    pub fn slice(&mut self) -> &mut [T] {
        // SAFETY: nothing else reaches the array, and every bit pattern is a valid `T`. The
        // checked borrow goes through a global table, which makes a step of 16 envs a fifth slower.
        unsafe { self.0.as_slice_mut() }.expect("the array is contiguous")
    }
}

/// The last two arrays of one shape: a loop still holds one step's while it asks for the next.
pub struct Stock<T> {
    shape: Vec<usize>,
    kept: [Option<Kept<T>>; 2],
    oldest: usize,
}

struct Kept<T> {
    array: Py<PyArrayDyn<T>>,
    as_made: Make,
}

/// What Python can change about an array in place, apart from its shape and its elements.
#[derive(PartialEq)]
struct Make {
    dtype: usize,
    flags: i32,
    has_weak_references: bool,
}

impl Make {
    fn of<T>(array: &Array<T>) -> Self {
        // SAFETY: the array is alive, and we hold the GIL.
        let PyArrayObject_fields { descr, flags, weakreflist, .. } =
            unsafe { _PyArray_GET_ITEM_DATA(array.as_array_ptr()).read() };
        Self { dtype: descr.addr(), flags, has_weak_references: !weakreflist.is_null() }
    }
}

impl<T: Element + Copy> Stock<T> {
    pub fn new(shape: &[usize]) -> Self {
        Self { shape: shape.into(), kept: [None, None], oldest: 0 }
    }

    /// The caller overwrites every element.
    pub fn take<'py>(&mut self, py: Python<'py>) -> Fresh<'py, T> {
        for Kept { array, as_made } in self.kept.iter().flatten() {
            let array = array.bind(py);
            // SAFETY: as in `Make::of`. Views, buffers and tensors all hold a reference.
            let only_ours = unsafe { pyo3::ffi::Py_REFCNT(array.as_ptr()) } == 1;
            if only_ours && Make::of(array) == *as_made && array.shape() == self.shape {
                return Fresh(array.clone());
            }
        }
        let fresh = Fresh::unset(py, &self.shape);
        let kept = Kept { array: fresh.0.clone().unbind(), as_made: Make::of(&fresh.0) };
        (self.kept[self.oldest], self.oldest) = (Some(kept), 1 - self.oldest);
        fresh
    }
}
