//! The servers that this process has reached. One that does not answer later is restarting, while
//! one that never has is probably a mistake in the address.

use std::sync::OnceLock;

use super::Target;
use crate::wire::Address;

/// A list that only grows, so that reading it takes no lock that `fork` could leave held.
struct Entry {
    server: (Address, bool),
    next: OnceLock<Box<Entry>>,
}

static FIRST: OnceLock<Box<Entry>> = OnceLock::new();

fn server_of(target: &Target) -> (Address, bool) {
    (target.address.clone(), target.uses_tls())
}

pub fn contains(target: &Target) -> bool {
    let server = server_of(target);
    std::iter::successors(FIRST.get(), |entry| entry.next.get()).any(|entry| entry.server == server)
}

pub fn insert(target: &Target) {
    let (server, mut slot) = (server_of(target), &FIRST);
    loop {
        let entry =
            slot.get_or_init(|| Box::new(Entry { server: server.clone(), next: OnceLock::new() }));
        if entry.server == server {
            return;
        }
        slot = &entry.next;
    }
}
