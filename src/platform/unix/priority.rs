//! Elsewhere than on Linux and macOS, a thread has no priority of its own.

pub fn lower() {
    // It is set and not added to, since a new thread has its parent's already.
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Pid, getpriority_process, setpriority_process};
        let main_thread = Pid::from_raw(std::process::id().cast_signed());
        getpriority_process(main_thread).and_then(|nice| setpriority_process(None, nice + 10)).ok();
    }
    #[cfg(target_os = "macos")]
    // SAFETY: it takes no pointers, and changes only how this thread is scheduled.
    unsafe {
        libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_UTILITY, 0);
    }
}

/// Of this thread. A higher number runs sooner.
#[cfg(all(test, not(target_os = "macos")))]
pub fn current() -> i32 {
    -rustix::process::getpriority_process(None).unwrap()
}

#[cfg(all(test, target_os = "macos"))]
pub fn current() -> i32 {
    let mut class = libc::qos_class_t::QOS_CLASS_UNSPECIFIED;
    // SAFETY: this thread exists, and both pointers are to live values.
    unsafe { libc::pthread_get_qos_class_np(libc::pthread_self(), &mut class, &mut 0) };
    class as i32
}
