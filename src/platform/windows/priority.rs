use windows_sys::Win32::System::Threading::{
    GetCurrentThread, SetThreadPriority, THREAD_PRIORITY_LOWEST,
};

pub fn lower() {
    // SAFETY: a thread's handle to itself is always valid.
    unsafe { SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_LOWEST) };
}

/// Of this thread. A higher number runs sooner.
#[cfg(test)]
pub fn current() -> i32 {
    // SAFETY: as above.
    unsafe { windows_sys::Win32::System::Threading::GetThreadPriority(GetCurrentThread()) }
}
