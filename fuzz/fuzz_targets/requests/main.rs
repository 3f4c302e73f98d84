//! A client that makes any calls in any order to a server, without a socket.
//!
//! A panic on any thread is a crash, since libfuzzer-sys aborts in its panic hook.

#![no_main]

mod call;
mod client;
mod messages;
#[path = "../server.rs"]
mod server;

use std::sync::LazyLock;

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use prost::Message;

use call::{Call, framed};
use client::{Client, Request};
use messages::rarely;
use server::Server;

const REQUESTS_MAX: usize = 64;
const LONG_BYTES: [usize; 3] = [4 << 10, 4 << 10, 160 << 10];
/// Paths that are not in our proto files.
const OTHER_PATHS: [&str; 3] = [
    "/grpc.health.v1.Health/Check",
    "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
    "/dummy_snake.v1.EnvService/Unknown",
];

/// Starting one costs more than most inputs do, so they share it, and each must leave it empty.
static SERVER: LazyLock<Server> = LazyLock::new(|| {
    // A run takes a little over 4 MiB a core.
    Server::start(5 * dummy_snake::platform::cores() as u32)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    SERVER.runtime.block_on(async {
        let mut client = Client::new(&SERVER);
        let _ = play(&mut client, &mut Unstructured::new(input)).await;
        client.leave().await;
        for gauge in ["runs", "pools", "memory_bytes"] {
            SERVER.wait_for_zero(gauge).await;
        }
    });
});

async fn play(client: &mut Client, input: &mut Unstructured<'_>) -> Result<()> {
    // Most requests get nowhere without a pool that has been reset or a world that has been joined.
    let opening: &[_] = input.choose(&[
        &[("Create", None), ("Reset", None), ("Snapshot", None)][..],
        &[("Play", Some("create")), ("Play", Some("reset")), ("Play", Some("snapshot"))],
        &[("Process", Some("create_world")), ("Process", Some("join_world"))],
        &[],
    ])?;
    for (index, &(method, kind)) in opening.iter().enumerate() {
        let input = if index == 0 { &mut *input } else { &mut Unstructured::new(&[]) };
        client.send(client.request(SERVER.method(method), kind, input)?).await;
    }
    for _ in 0..REQUESTS_MAX {
        if input.is_empty() {
            break;
        }
        if rarely(input, 64)? {
            let (path, body) = (input.choose(&OTHER_PATHS)?, framed(input.arbitrary()?));
            Call::whole(&SERVER.api, path, &body).await.finish(|_| {}).await;
            continue;
        }
        let method = match opening.first() {
            Some((method, Some(_))) if !rarely(input, 4)? => SERVER.method(method),
            Some((_, None)) if rarely(input, 2)? => SERVER.method("Step"),
            _ => input.choose(&SERVER.methods)?,
        };
        let request = varied(client.request(method, None, input)?, input)?;
        client.send(request).await;
    }
    Ok(())
}

/// Now and then, makes the request long or malformed, or changes how it travels.
fn varied(mut request: Request, input: &mut Unstructured) -> Result<Request> {
    let mut bytes = request.message.encode_to_vec();
    if rarely(input, 64)? {
        // Copies in a row are one message with long lists, which the server weighs first.
        bytes = bytes.repeat(input.choose(&LONG_BYTES)? / (bytes.len() + 1));
    }
    request.well_formed = !rarely(input, 32)?;
    request.body = if request.well_formed { framed(&bytes) } else { garbled(bytes, input)? };
    request.on_second_stream = rarely(input, 8)?;
    request.then_hang_up = rarely(input, 32)?;
    request.cut = input.arbitrary::<u8>()?.into();
    Ok(request)
}

/// A body with any bytes in place of a stretch of the message, or of its whole frame.
fn garbled(message: Vec<u8>, input: &mut Unstructured) -> Result<Vec<u8>> {
    let (in_frame, noise): (bool, &[u8]) = input.arbitrary()?;
    let mut bytes = if in_frame { message } else { framed(&message) };
    let start = input.int_in_range(0..=bytes.len())?;
    let end = input.int_in_range(start..=bytes.len())?;
    bytes.splice(start..end, noise.iter().copied());
    Ok(if in_frame { framed(&bytes) } else { bytes })
}
