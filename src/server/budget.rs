//! The one memory budget of a server, which its pools and worlds share.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Limits;
use crate::env::Error;

/// The unit of the budget. It also covers a pool's bookkeeping.
const PAGE_BYTES: u64 = 4096;

/// Dropping it gives the memory back.
pub type Reservation = OwnedSemaphorePermit;

#[derive(Clone)]
pub struct Budget {
    total_mib: u32,
    free_pages: Arc<Semaphore>,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        let pages = (u64::from(limits.memory_max_mib) << 20) / PAGE_BYTES;
        Self {
            total_mib: limits.memory_max_mib,
            free_pages: Arc::new(Semaphore::new(pages as usize)),
        }
    }

    /// A refusal names the `thing` that needed the memory, and ends with the `remedy`.
    pub fn reserve(&self, bytes: u64, thing: &str, remedy: &str) -> Result<Reservation, Error> {
        let free_mib = (self.free_pages.available_permits() as u64 * PAGE_BYTES) >> 20;
        let pages = u32::try_from(bytes / PAGE_BYTES + 1).ok();
        let acquire = |pages| self.free_pages.clone().try_acquire_many_owned(pages).ok();
        pages.and_then(acquire).ok_or_else(|| {
            Error::TooLarge(format!(
                "this {thing} needs {} MiB, and {free_mib} of the server's {} MiB are free \
                 (--memory-max-mib); {remedy}",
                bytes.div_ceil(1 << 20),
                self.total_mib,
            ))
        })
    }
}
