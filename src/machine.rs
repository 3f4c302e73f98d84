//! What this process may take from the machine that it runs on.

use std::num::NonZero;
use std::sync::OnceLock;

use rustix::process::{Resource, getrlimit};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// Less than this is not worth asking the system about.
const MODEST_BYTES: u64 = 64 << 20;

pub fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, NonZero::get))
}

/// The least of the machine's memory, its container's limit and the limit on the address space.
pub fn memory_bytes() -> u64 {
    let memory = MemoryRefreshKind::nothing().with_ram();
    let system = System::new_with_specifics(RefreshKind::nothing().with_memory(memory));
    let container = system.cgroup_limits().map(|limits| limits.total_memory);
    let bounds = [Some(system.total_memory()), container, address_space_bytes()];
    bounds.into_iter().flatten().filter(|&bytes| bytes > 0).min().unwrap_or(u64::MAX)
}

pub fn address_space_bytes() -> Option<u64> {
    getrlimit(Resource::As).current
}

/// Asks the allocator for this much in one piece, without touching it. A refusal here can be an
/// error, where one later would abort the process.
pub fn can_allocate(bytes: u64) -> bool {
    let mut probe = Vec::<u8>::new();
    let granted = (bytes <= MODEST_BYTES || bytes <= memory_bytes())
        && usize::try_from(bytes).is_ok_and(|bytes| probe.try_reserve_exact(bytes).is_ok());
    std::hint::black_box(&probe);
    granted
}
