//! Settings of the process and its allocator. Windows needs none.

/// Suits a process to serving.
pub fn prepare_process() {}

/// Windows has no such limit on sockets.
pub fn raise_open_files_limit() {}

/// The heap gives freed memory back without being asked.
pub fn return_free_memory() {}
