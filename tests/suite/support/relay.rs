//! A TCP relay that counts what clients receive, and can leave a connection half open.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;

use dummy_snake::wire::Address;

/// Anything shorter may be HTTP/2's own business.
const REPLY_MIN_BYTES: usize = 100;

pub struct Relay {
    pub address: Address,
    pub state: Arc<State>,
}

#[derive(Default)]
pub struct State {
    pub received_bytes: AtomicUsize,
    /// Loses the next reply and hangs up on its client. The server's end of the first connection
    /// stays open until two more have come.
    pub cut: AtomicBool,
}

impl Relay {
    pub fn start(server: &Address) -> Self {
        let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.to_string());
        let address = Address::Tcp(listener.local_addr().unwrap().to_string());
        let state = Arc::new(State::default());
        let shared = state.clone();
        thread::spawn(move || {
            let mut held = None;
            for (number, client) in listener.incoming().enumerate() {
                let (client, server) = (client.unwrap(), TcpStream::connect(&server).unwrap());
                match number {
                    0 => held = server.try_clone().ok(),
                    2 => held.take().unwrap().shutdown(Shutdown::Both).unwrap(),
                    _ => {}
                }
                let [mut from, mut to] = [&client, &server].map(|end| {
                    end.set_nodelay(true).unwrap();
                    end.try_clone().unwrap()
                });
                let state = shared.clone();
                thread::spawn(move || std::io::copy(&mut from, &mut to));
                thread::spawn(move || pass_replies(server, client, &state));
            }
        });
        Self { address, state }
    }
}

fn pass_replies(mut server: TcpStream, mut client: TcpStream, state: &State) {
    let mut bytes = vec![0; 1 << 16];
    while let Ok(count @ 1..) = server.read(&mut bytes) {
        state.received_bytes.fetch_add(count, SeqCst);
        let is_lost = count >= REPLY_MIN_BYTES && state.cut.swap(false, SeqCst);
        if is_lost || client.write_all(&bytes[..count]).is_err() {
            break;
        }
    }
    client.shutdown(Shutdown::Both).ok();
}
