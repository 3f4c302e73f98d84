//! Threads that give way to all others.

use std::cell::Cell;

use super::system;

thread_local! {
    static IS_LOWERED: Cell<bool> = const { Cell::new(false) };
}

/// For the rest of this thread's life.
pub fn lower_thread_priority() {
    IS_LOWERED.set(true);
    system::priority::lower();
}

/// Work for a new thread, which takes this thread's priority. Only Linux sees to that by itself.
pub fn at_this_priority<T>(work: impl FnOnce() -> T) -> impl FnOnce() -> T {
    let is_lowered = IS_LOWERED.get();
    move || {
        if is_lowered {
            lower_thread_priority();
        }
        work()
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::system::priority::current;
    use super::*;

    #[test]
    fn a_lowered_thread_passes_its_priority_on_and_others_keep_theirs() {
        let of_a_child = || thread::spawn(at_this_priority(current)).join().unwrap();
        let usual = of_a_child();
        let lowered = thread::spawn(move || {
            lower_thread_priority();
            (current(), of_a_child())
        });
        let (parent, child) = lowered.join().unwrap();
        assert!(parent < usual, "{parent} is not below {usual}");
        assert_eq!((child, of_a_child()), (parent, usual));
    }
}
