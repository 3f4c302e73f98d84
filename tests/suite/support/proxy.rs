//! A server behind a TCP proxy that breaks connections and kills the server on cue.

use std::collections::VecDeque;
use std::io::{self, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

use dummy_snake::wire::Address;

use super::program::{PROGRAM, Serving};
use super::signals::Signal;

const PREFACE_BYTES: usize = 24;
const FRAME_HEADER_BYTES: usize = 9;
const DATA_FRAME: u8 = 0;
const SNAPSHOT_MAGIC: &[u8] = b"DSNK";

/// A kill is `kill -9`, and a new server follows it. So does one after SIGTERM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    CutRequest,
    CutReply,
    /// The server has answered, and the client gets no byte of it.
    LostReply,
    /// The request reaches a server that is shutting down.
    Terminate,
    KillWithRequestUnread,
    KillWithReplyUnsent,
    KillBetweenCalls,
}

#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub kind: Kind,
    /// How many HTTP/2 frames that it could strike pass first.
    pub frames_spared: usize,
    /// Where a cut falls, modulo the frame's length.
    pub byte: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    ToServer,
    ToClient,
}

impl Kind {
    fn can_strike(self, direction: Direction, frame: &[u8]) -> bool {
        let has_message = frame[3] == DATA_FRAME && frame.len() > FRAME_HEADER_BYTES;
        match (self, direction) {
            (Self::CutRequest, Direction::ToServer) | (Self::CutReply, Direction::ToClient) => true,
            (Self::Terminate | Self::KillWithRequestUnread, Direction::ToServer) => has_message,
            (Self::LostReply | Self::KillWithReplyUnsent, Direction::ToClient) => has_message,
            _ => false,
        }
    }
}

#[derive(Default)]
struct State {
    /// `None` while it restarts.
    server: Option<Serving>,
    armed: VecDeque<Fault>,
    struck: Vec<Kind>,
    /// Rises with each strike, so that a connection which is already doomed draws no second one.
    epoch: usize,
    snapshots_sent: usize,
    closed: bool,
}

impl State {
    fn strike(&mut self) -> Option<Fault> {
        let fault = self.armed.pop_front()?;
        self.struck.push(fault.kind);
        self.epoch += 1;
        Some(fault)
    }

    fn inspect(&mut self, epoch: usize, direction: Direction, frame: &[u8]) -> Option<Fault> {
        if direction == Direction::ToServer {
            self.snapshots_sent += memchr::memmem::find_iter(frame, SNAPSHOT_MAGIC).count();
        }
        let next = self.armed.front_mut().filter(|_| epoch == self.epoch)?;
        match (next.kind.can_strike(direction, frame), next.frames_spared) {
            (false, _) => None,
            (true, 0) => self.strike(),
            (true, _) => {
                next.frames_spared -= 1;
                None
            }
        }
    }
}

/// Its address stays the same, while each new server takes a free port.
pub struct Proxy {
    pub address: Address,
    state: Arc<Mutex<State>>,
}

impl Proxy {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = Address::Tcp(listener.local_addr().unwrap().to_string());
        let state = Arc::new(Mutex::new(State { server: Some(server()), ..State::default() }));
        let shared = state.clone();
        thread::spawn(move || {
            for client in listener.incoming().take_while(|_| !shared.lock().unwrap().closed) {
                client.and_then(|client| relay(client, &shared)).ok();
            }
        });
        Self { address, state }
    }

    /// They strike in this order, each on a later connection than the one before.
    pub fn arm(&self, faults: Vec<Fault>) {
        let mut state = self.state.lock().unwrap();
        state.armed = faults.into();
        if state.armed[0].kind == Kind::KillBetweenCalls {
            state.strike();
            drop(state);
            restart(&self.state);
        }
    }

    /// The faults that have struck since [`Self::arm`]. If there are any, the rest are called off.
    pub fn take_struck(&self) -> Vec<Kind> {
        let mut state = self.state.lock().unwrap();
        if !state.struck.is_empty() {
            state.armed.clear();
        }
        std::mem::take(&mut state.struck)
    }

    /// How many snapshots have gone towards the server.
    pub fn snapshots_sent(&self) -> usize {
        self.state.lock().unwrap().snapshots_sent
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        *self.state.lock().unwrap() = State { closed: true, ..State::default() };
        // Wakes the thread that accepts.
        TcpStream::connect(self.address.to_string()).ok();
    }
}

fn server() -> Serving {
    let arguments =
        ["serve", "--listen", "127.0.0.1:0", "--log-level", "error", "--drain-secs", "0"];
    Serving::spawn(Command::new(PROGRAM).args(arguments))
}

fn restart(state: &Mutex<State>) {
    state.lock().unwrap().server = None;
    let server = server();
    let mut state = state.lock().unwrap();
    state.server = (!state.closed).then_some(server);
}

/// Hangs up on the client if there is no server.
fn relay(client: TcpStream, shared: &Arc<Mutex<State>>) -> io::Result<()> {
    let state = shared.lock().unwrap();
    let Some(server) = &state.server else { return Ok(()) };
    let (server, epoch) = (TcpStream::connect(&server.address)?, state.epoch);
    for (from, to, direction) in
        [(&client, &server, Direction::ToServer), (&server, &client, Direction::ToClient)]
    {
        to.set_nodelay(true)?;
        let (from, to, shared) = (from.try_clone()?, to.try_clone()?, shared.clone());
        thread::spawn(move || {
            pump(&from, &to, direction, epoch, &shared).ok();
            from.shutdown(Shutdown::Both).ok();
            to.shutdown(Shutdown::Both).ok();
        });
    }
    Ok(())
}

/// Passes frames on until a fault strikes or either end has gone.
fn pump(
    from: &TcpStream,
    mut to: &TcpStream,
    direction: Direction,
    epoch: usize,
    state: &Mutex<State>,
) -> io::Result<()> {
    let mut from = BufReader::new(from);
    if direction == Direction::ToServer {
        let mut preface = [0; PREFACE_BYTES];
        from.read_exact(&mut preface)?;
        to.write_all(&preface)?;
    }
    loop {
        let frame = read_frame(&mut from)?;
        let Some(fault) = state.lock().unwrap().inspect(epoch, direction, &frame) else {
            to.write_all(&frame)?;
            continue;
        };
        match fault.kind {
            Kind::CutRequest | Kind::CutReply => {
                to.write_all(&frame[..fault.byte % frame.len()])?
            }
            Kind::LostReply => {}
            Kind::Terminate => {
                let mut server = state.lock().unwrap().server.take().unwrap();
                server.signal(Signal::Terminate);
                to.write_all(&frame).ok();
                assert_eq!(server.terminate(), Some(0));
                restart(state);
            }
            _ => restart(state),
        }
        return Ok(());
    }
}

fn read_frame(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut frame = vec![0; FRAME_HEADER_BYTES];
    from.read_exact(&mut frame)?;
    let length = u32::from_be_bytes([0, frame[0], frame[1], frame[2]]);
    frame.resize(FRAME_HEADER_BYTES + length as usize, 0);
    from.read_exact(&mut frame[FRAME_HEADER_BYTES..])?;
    Ok(frame)
}
