use rustix::process::{Resource, getrlimit};

/// The limits of this process's cgroups, and the limit on its address space.
pub fn limits_bytes() -> impl IntoIterator<Item = Option<u64>> {
    [
        #[cfg(target_os = "linux")]
        super::cgroup::memory_limit_bytes(),
        address_space_bytes(),
    ]
}

pub(super) fn address_space_bytes() -> Option<u64> {
    getrlimit(Resource::As).current
}
