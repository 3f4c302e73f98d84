use std::io::{self, Read};

use crate::platform;
use crate::script::Pause;

/// The text of standard input, with a [`Pause`] before each read that may have to wait.
pub struct Pausing<R> {
    text: R,
    paused: bool,
}

impl<R> Pausing<R> {
    pub fn new(text: R) -> Self {
        Self { text, paused: false }
    }
}

impl<R: Read> Read for Pausing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.paused = !self.paused && platform::terminal::stdin_is_idle();
        if self.paused { Err(io::Error::other(Pause)) } else { self.text.read(buffer) }
    }
}
