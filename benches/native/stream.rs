use bytes::Bytes;
use dummy_snake::env::{Error, Reset};
use dummy_snake::wire::Address;
use dummy_snake::wire::proto::env_service_client::EnvServiceClient;
use dummy_snake::wire::proto::{self, play_request::Request, play_response::Response};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Streaming;

use crate::player::{Dice, default_spec};

/// A generated client that sends what ours does, and draws nothing.
pub struct Stream {
    requests: mpsc::UnboundedSender<proto::PlayRequest>,
    responses: Streaming<proto::PlayResponse>,
    pool_id: String,
    sequence: u64,
    dice: Dice,
}

impl Stream {
    pub async fn open(address: &Address, num_envs: i64, seed: u64) -> Result<Self, Error> {
        let client = EnvServiceClient::connect(format!("http://{address}")).await;
        let mut client = client.map_err(|error| Error::Connection(error.to_string()))?;
        let (spec, (requests, queued)) = (default_spec(num_envs)?, mpsc::unbounded_channel());
        let responses = client.play(UnboundedReceiverStream::new(queued)).await?.into_inner();
        let dice = Dice::new(&spec, seed);
        let mut stream = Self { requests, responses, pool_id: String::new(), sequence: 0, dice };
        let create = proto::CreateRequest::new(&spec, proto::Encoding::Changes, false);
        if let Response::Create(created) = stream.ask(Request::Create(create)).await? {
            stream.pool_id = created.pool_id;
        }
        let reset = proto::ResetRequest::new(stream.pool_id.clone(), 0, &Reset::seeded(seed));
        stream.ask(Request::Reset(reset)).await?;
        Ok(stream)
    }

    pub async fn step(&mut self) -> Result<(), Error> {
        self.sequence += 1;
        let step = proto::StepRequest {
            pool_id: self.pool_id.clone(),
            sequence: self.sequence,
            actions: Vec::new(),
            packed_actions: Bytes::copy_from_slice(self.dice.roll()),
        };
        self.ask(Request::Step(step)).await.map(drop)
    }

    pub async fn close(mut self) -> Result<(), Error> {
        let close = proto::CloseRequest { pool_id: self.pool_id.clone() };
        self.ask(Request::Close(close)).await.map(drop)
    }

    async fn ask(&mut self, request: Request) -> Result<Response, Error> {
        self.requests.send(proto::PlayRequest { request: Some(request) }).ok();
        match self.responses.message().await?.and_then(|message| message.response) {
            Some(Response::Refusal(refusal)) => Err(refusal.into()),
            response => response.ok_or_else(|| Error::Connection("the stream ended".into())),
        }
    }
}
