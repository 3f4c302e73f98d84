//! Settings of the process and its allocator. A server works without them, only worse.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Suits a process to serving. Call it before any thread starts.
pub fn prepare_process() {
    raise_open_files_limit();
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    tame_allocator();
}

/// The usual soft limit, 1,024 files on Linux and 256 on macOS, is too low for a thousand clients.
pub fn raise_open_files_limit() {
    // macOS says that there is no hard limit, and may still refuse more than this.
    const OPEN_MAX: u64 = 10_240;
    let files = getrlimit(Resource::Nofile);
    let set = |current| setrlimit(Resource::Nofile, Rlimit { current, ..files });
    set(files.maximum).or_else(|_| set(files.current.map(|soft| soft.max(OPEN_MAX)))).ok();
}

/// By default glibc makes eight arenas a core. Each takes 64 MiB of the address space, and keeps up
/// to as much after it is freed: 48 MiB in all after the soak.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn tame_allocator() {
    use super::memory::address_space_bytes;
    use crate::platform::cores;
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
