use std::process::Child;

use rustix::process::{self, Pid, WaitOptions};

use super::Signal;

/// A child that handles SIGINT hears it, even if this process ignores it.
pub fn allow_ctrl_c() {}

pub fn send(child: &Child, signal: Signal) {
    let number = match signal {
        Signal::CtrlC => process::Signal::INT,
        Signal::Terminate => process::Signal::TERM,
        Signal::Freeze => process::Signal::STOP,
        Signal::Thaw => process::Signal::CONT,
    };
    let id = Pid::from_child(child);
    // macOS refuses a signal for a child that has just ended. The test sees how it ended.
    if process::kill_process(id, number).is_ok() && matches!(signal, Signal::Freeze) {
        process::waitpid(Some(id), WaitOptions::UNTRACED).unwrap();
    }
}
