//! Settings of the process and its allocator. A server works without them, only worse.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Suits a process to serving. Call it before any thread starts.
pub fn prepare_process() {
    // The usual soft limit, 1,024 files, is below --connections-max.
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files }).ok();

    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    tame_allocator();
}

/// By default glibc makes eight arenas a core. Each takes 64 MiB of the address space, and keeps up
/// to as much after it is freed: 48 MiB in all after the soak.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn tame_allocator() {
    use super::{cores, memory::address_space_bytes};
    const KEPT_BYTES: i32 = 4 << 20;
    let arenas = if address_space_bytes().is_some() { 1 } else { cores() as i32 + 2 };
    for (setting, value) in [
        (libc::M_ARENA_MAX, arenas),
        (libc::M_TRIM_THRESHOLD, KEPT_BYTES),
        (libc::M_MMAP_THRESHOLD, KEPT_BYTES),
    ] {
        // SAFETY: it takes no pointers, and only changes where later allocations go.
        unsafe { libc::mallopt(setting, value) };
    }
}

/// glibc keeps the freed memory of small pools unless it is asked to return it.
pub fn return_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointers, touches only free memory, and holds the allocator's locks.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Only on Linux does a thread have a priority of its own.
pub fn lower_thread_priority() {
    #[cfg(target_os = "linux")]
    rustix::process::nice(10).ok();
}
