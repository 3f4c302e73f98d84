use std::os::windows::io::AsRawHandle;
use std::process::Child;
use std::ptr::{null, null_mut, without_provenance};

use windows_sys::Win32::Foundation::{CloseHandle, FARPROC, HANDLE};
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleA, GetProcAddress};
use windows_sys::Win32::System::Threading::{CreateRemoteThread, LPTHREAD_START_ROUTINE};
use windows_sys::s;

use super::Signal;

#[link(name = "ntdll")]
unsafe extern "system" {
    fn NtSuspendProcess(process: HANDLE) -> i32;
    fn NtResumeProcess(process: HANDLE) -> i32;
}

/// For children that start later. They would inherit a test runner's deafness to it.
pub fn allow_ctrl_c() {
    // SAFETY: without a handler, it only sets a flag.
    unsafe { SetConsoleCtrlHandler(None, false.into()) };
}

pub fn send(child: &Child, signal: Signal) {
    let process = child.as_raw_handle();
    match signal {
        Signal::CtrlC => deliver(process, CTRL_C_EVENT),
        Signal::Terminate => deliver(process, CTRL_BREAK_EVENT),
        // SAFETY: the child's handle is open.
        Signal::Freeze => assert_eq!(unsafe { NtSuspendProcess(process) }, 0),
        // SAFETY: the same.
        Signal::Thaw => assert_eq!(unsafe { NtResumeProcess(process) }, 0),
    }
}

/// Starts the thread that the console would start. The console itself would start one in every
/// process that shares it, the test runner included.
fn deliver(process: HANDLE, event: u32) {
    // SAFETY: the routine takes an event as a thread's argument, and a system library has the same
    // address in every process. If the child has ended, no thread starts and none is closed.
    unsafe {
        let routine = GetProcAddress(GetModuleHandleA(s!("kernelbase.dll")), s!("CtrlRoutine"));
        assert!(routine.is_some());
        let routine = std::mem::transmute::<FARPROC, LPTHREAD_START_ROUTINE>(routine);
        let event = without_provenance(event as usize);
        CloseHandle(CreateRemoteThread(process, null(), 0, routine, event, 0, null_mut()));
    }
}
