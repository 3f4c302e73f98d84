//! A game as an animation in the terminal.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use crossterm::event::{self, Event, KeyCode, KeyModifiers};
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, queue};

use super::view::Pace;
use crate::cli::output;
use crate::render::{Scene, Text};
use crate::replay::Playback;
use crate::replay::trace::caption;

/// The whole terminal, until this is dropped. Ctrl-C arrives as a key meanwhile.
struct Screen;

impl Screen {
    fn take() -> io::Result<Self> {
        terminal::enable_raw_mode()?;
        let screen = Self;
        execute!(io::stdout(), EnterAlternateScreen, cursor::Hide)?;
        Ok(screen)
    }

    fn show(&self, scene: Scene) -> io::Result<()> {
        // One write a frame, so that it does not flicker.
        let mut frame = Vec::new();
        for (row, line) in (0..).zip(fitted(scene, "; space pauses, q quits").lines()) {
            queue!(frame, cursor::MoveTo(0, row), Clear(ClearType::UntilNewLine))?;
            frame.extend(line.as_bytes());
        }
        queue!(frame, Clear(ClearType::FromCursorDown))?;
        io::stdout().write_all(&frame)?;
        io::stdout().flush()
    }

    /// Shows a scene for a time, or while it is paused. Says whether the viewer wants more.
    fn hold(&self, scene: Scene, time: Duration) -> io::Result<bool> {
        let (deadline, mut paused) = (Instant::now() + time, false);
        self.show(scene)?;
        while paused || event::poll(deadline.saturating_duration_since(Instant::now()))? {
            match event::read()? {
                // Windows reports the release of a key too.
                Event::Key(key) if !key.is_release() => match key.code {
                    KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => {
                        return Ok(false);
                    }
                    KeyCode::Char('q') | KeyCode::Esc => return Ok(false),
                    KeyCode::Char(' ') => paused = !paused,
                    _ => {}
                },
                Event::Resize(..) => self.show(scene)?,
                _ => {}
            }
        }
        Ok(true)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        execute!(io::stdout(), cursor::Show, LeaveAlternateScreen).ok();
        terminal::disable_raw_mode().ok();
    }
}

pub fn animate(mut playback: impl Playback, pace: Pace) -> io::Result<()> {
    let screen = Screen::take()?;
    while screen.hold(playback.scene(), Duration::from_secs(1) / u32::from(pace.fps))?
        && (0..pace.every).map_while(|_| playback.advance()).count() > 0
    {}
    drop(screen);
    writeln!(io::stdout(), "{}", fitted(playback.scene(), ""))
}

/// As much of the board as the terminal has room for, above a caption and a line for the prompt.
fn fitted(scene: Scene, hint: &str) -> String {
    let known = terminal::size().ok().filter(|&(columns, lines)| columns > 0 && lines > 0);
    let (columns, lines) = known.unwrap_or((80, 24));
    let text = Text::new(scene, output::wants_colour()).within(lines.saturating_sub(2), columns);
    let width = usize::from(columns - 1);
    format!("{text}{:.width$}", caption(scene) + hint)
}
