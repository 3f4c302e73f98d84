use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

/// Less than this is not worth asking the system about.
const MODEST_BYTES: u64 = 64 << 20;

/// The least of the machine's memory and the limits that the system sets for this process.
pub fn memory_bytes() -> u64 {
    let memory = MemoryRefreshKind::nothing().with_ram();
    let system = System::new_with_specifics(RefreshKind::nothing().with_memory(memory));
    let limits = super::system::memory::limits_bytes().into_iter().flatten();
    limits.chain([system.total_memory()]).filter(|&bytes| bytes > 0).min().unwrap_or(u64::MAX)
}

/// Whether this much more fits. It asks the allocator for it in one piece, without touching it: a
/// refusal here can be an error, where one later would abort the process.
pub fn can_allocate(bytes: u64) -> bool {
    let mut probe = Vec::<u8>::new();
    let granted = (bytes <= MODEST_BYTES || bytes <= memory_bytes().saturating_sub(used_bytes()))
        && usize::try_from(bytes).is_ok_and(|bytes| probe.try_reserve_exact(bytes).is_ok());
    std::hint::black_box(&probe);
    granted
}

/// The resident memory of this process.
fn used_bytes() -> u64 {
    let (id, mut system) = (sysinfo::Pid::from_u32(std::process::id()), System::new());
    let only_memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, only_memory);
    system.process(id).map_or(0, sysinfo::Process::memory)
}
