//! A server with default flags and little address space refuses what would not fit, and lives.
#![cfg(target_os = "linux")]

use std::process::Command;

use bytes::{Buf, BufMut};
use dummy_snake::wire::proto::{self, entry::Content};
use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint};
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::{Code, Request, Status};

use crate::support::grpc::{Caller, assert_status, channel, close, create, observe, reset, step};
use crate::support::program::{PROGRAM, Serving};

const MIB: usize = 1 << 20;
const CAP_MIB: usize = 1024;

/// The server, and a client that was there first and must be able to carry on.
struct Capped {
    server: Serving,
    bystander: Caller,
    pool_id: String,
}

impl Capped {
    async fn start() -> Self {
        // Threads take address space too, so their number must not depend on the machine.
        let script = format!(
            "ulimit -v {} && exec taskset -c {} \"$0\" serve --listen 127.0.0.1:0 --log-level error",
            CAP_MIB << 10,
            two_cores(),
        );
        let server = Serving::spawn(Command::new("sh").args(["-c", &script, PROGRAM]));
        let mut bystander = Caller::play(&server.address.parse().unwrap()).await;
        let pool_id = bystander.started(create(12, 1)).await;
        Self { server, bystander, pool_id }
    }

    async fn caller(&self) -> Caller {
        Caller::unary(&self.server.address.parse().unwrap()).await
    }

    async fn assert_serving(&mut self) {
        self.bystander.step(step(&self.pool_id, 0, &[0])).await.unwrap();
    }

    async fn assert_refuses(&mut self, method: &str, request: Vec<u8>) {
        let case = format!("{method} of {} bytes", request.len());
        let channel = channel(&self.server.address.parse().unwrap()).await;
        let mut client = tonic::client::Grpc::new(channel).max_decoding_message_size(usize::MAX);
        client.ready().await.unwrap();
        let path = format!("/dummy_snake.v1.{method}").try_into().unwrap();
        let status = client.unary(Request::new(request), path, Verbatim).await.expect_err(&case);
        let is_refusal = matches!(status.code(), Code::ResourceExhausted | Code::InvalidArgument);
        assert!(is_refusal, "{case}: {status:?}");
        self.assert_serving().await;
    }
}

/// Of those that this process may use.
fn two_cores() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let list = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap();
    list.trim().split([',', '-']).take(2).collect::<Vec<_>>().join(",")
}

/// Sends bytes as they are, since these requests would take gigabytes as messages.
struct Verbatim;

impl Codec for Verbatim {
    type Encode = Vec<u8>;
    type Decode = usize;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Verbatim {
    type Item = Vec<u8>;
    type Error = Status;

    fn encode(&mut self, request: Vec<u8>, buffer: &mut EncodeBuf) -> Result<(), Status> {
        buffer.put_slice(&request);
        Ok(())
    }
}

impl Decoder for Verbatim {
    type Item = usize;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf) -> Result<Option<usize>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining()).len()))
    }
}

/// An encoded field that holds a message, bytes or a packed list.
fn field(number: u32, content: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_key(number, WireType::LengthDelimited, &mut bytes);
    encode_varint(content.len() as u64, &mut bytes);
    bytes.extend_from_slice(content);
    bytes
}

/// A list of empty messages: two bytes each on the wire, and tens of bytes once decoded.
fn empties(number: u32, mib: usize) -> Vec<u8> {
    field(number, &[]).repeat(mib * MIB / 2)
}

#[tokio::test]
async fn a_pool_that_would_not_fit_is_refused() {
    let mut capped = Capped::start().await;
    for (size, num_envs) in [(1024, 300), (100, 100_000), (12, 1 << 20), (2, 1 << 24)] {
        capped.assert_refuses("EnvService/Create", create(size, num_envs).encode_to_vec()).await;
    }
}

#[tokio::test]
async fn pools_are_refused_once_memory_is_full_and_those_admitted_work() {
    let mut capped = Capped::start().await;
    let mut caller = capped.caller().await;
    let mut admitted = Vec::new();
    for (size, num_envs) in [(1024, 16), (12, 4096), (100, 8)] {
        let refused = loop {
            match caller.create(create(size, num_envs)).await {
                Ok(created) => admitted.push((created.pool_id, num_envs as usize)),
                refused => break refused,
            }
        };
        assert_status(refused, Code::ResourceExhausted, "--memory-max-mib");
        capped.assert_serving().await;
    }
    for (id, num_envs) in &admitted {
        caller.reset(reset(id)).await.unwrap();
        caller.step(step(id, 0, &vec![0; *num_envs])).await.unwrap();
    }
    caller.close(close(&admitted[0].0)).await.unwrap();
    caller.started(create(1024, 16)).await;
}

#[tokio::test]
async fn a_request_that_would_not_fit_is_refused() {
    let mut capped = Capped::start().await;
    let pool = field(1, capped.caller().await.started(create(12, 1)).await.as_bytes());
    let requests: [(&str, &dyn Fn() -> Vec<u8>); 6] = [
        ("Step", &|| field(4, &vec![0; 300 * MIB])),
        ("Step", &|| field(3, &vec![0; 200 * MIB])),
        ("Restore", &|| field(3, &vec![0; 250 * MIB])),
        ("Restore", &|| empties(3, 64)),
        ("Reset", &|| empties(4, 32)),
        ("Snapshot", &|| field(2, &vec![0; 128 * MIB])),
    ];
    for (method, fields) in requests {
        let request = [&pool[..], &fields()].concat();
        capped.assert_refuses(&format!("EnvService/{method}"), request).await;
    }
}

#[tokio::test]
async fn a_small_request_for_a_reply_that_would_not_fit_is_refused() {
    let mut capped = Capped::start().await;
    let mut orchard = create(256, 1);
    orchard.settings.as_mut().unwrap().apples =
        Some(proto::Apples { count: Some(60_000), cells: Vec::new() });
    let pool_id = capped.caller().await.started(orchard).await;
    let states =
        proto::ObserveRequest { states: true, indices: vec![0; 1500], ..observe(&pool_id) };
    capped.assert_refuses("EnvService/Observe", states.encode_to_vec()).await;
    let snapshot = proto::SnapshotRequest { pool_id, indices: vec![0; 4000] };
    capped.assert_refuses("EnvService/Snapshot", snapshot.encode_to_vec()).await;
}

#[tokio::test]
async fn scoring_that_would_not_fit_is_refused() {
    let mut capped = Capped::start().await;
    capped.assert_refuses("ScoreService/Score", empties(1, 64)).await;
    let games = proto::Entry { content: Some(Content::Text("2 0 0\n".repeat(20_000_000))) };
    capped.assert_refuses("ScoreService/Score", field(1, &games.encode_to_vec())).await;
}
