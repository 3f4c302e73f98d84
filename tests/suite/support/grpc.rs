//! The generated clients, as any other program would use them.

use dummy_snake::wire::proto::env_service_client::EnvServiceClient;
use dummy_snake::wire::proto::{self, play_request::Request, play_response::Response};
use dummy_snake::wire::{Address, RESPONSE_MAX_BYTES};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Status, Streaming};

pub type Client = EnvServiceClient<Channel>;

pub async fn channel(address: &Address) -> Channel {
    Endpoint::from_shared(format!("http://{address}")).unwrap().connect().await.unwrap()
}

pub async fn connect(address: &Address) -> Client {
    Client::new(channel(address).await).max_decoding_message_size(RESPONSE_MAX_BYTES)
}

/// Sends requests as unary calls, or on a Play stream.
pub enum Caller {
    Unary(Client),
    Play(mpsc::Sender<proto::PlayRequest>, Box<Streaming<proto::PlayResponse>>),
}

macro_rules! methods {
    ($($method:ident: $kind:ident($request:ident) -> $response:ident;)*) => {$(
        pub async fn $method(&mut self, request: proto::$request) -> Result<proto::$response, Status> {
            if let Self::Unary(client) = self {
                return Ok(client.$method(request).await?.into_inner());
            }
            match self.exchange(Some(Request::$kind(request))).await? {
                Response::$kind(response) => Ok(response),
                other => panic!("a response of the wrong kind: {other:?}"),
            }
        }
    )*};
}

impl Caller {
    pub async fn unary(address: &Address) -> Self {
        Self::Unary(connect(address).await)
    }

    pub async fn play(address: &Address) -> Self {
        let (requests, outgoing) = mpsc::channel(1);
        let responses = connect(address).await.play(ReceiverStream::new(outgoing)).await.unwrap();
        Self::Play(requests, responses.into_inner().into())
    }

    pub async fn both(address: &Address) -> [Self; 2] {
        [Self::unary(address).await, Self::play(address).await]
    }

    /// One round trip on the stream, which must stay open.
    pub async fn exchange(&mut self, request: Option<Request>) -> Result<Response, Status> {
        let Self::Play(requests, responses) = self else { panic!("not a stream") };
        requests.send(proto::PlayRequest { request }).await.unwrap();
        match responses.message().await.unwrap().unwrap().response.unwrap() {
            Response::Refusal(refusal) => Err(Status::new(refusal.code.into(), refusal.message)),
            response => Ok(response),
        }
    }

    methods! {
        create: Create(CreateRequest) -> CreateResponse;
        reset: Reset(ResetRequest) -> ResetResponse;
        step: Step(StepRequest) -> StepResponse;
        observe: Observe(ObserveRequest) -> ObserveResponse;
        close: Close(CloseRequest) -> CloseResponse;
    }

    /// The id of a new pool that has been reset.
    pub async fn started(&mut self, request: proto::CreateRequest) -> String {
        let id = self.create(request).await.unwrap().pool_id;
        self.reset(reset(&id)).await.unwrap();
        id
    }

    /// Creates ever smaller pools until the server refuses the smallest.
    pub async fn fill_memory(&mut self) {
        for num_envs in [4096, 64, 1] {
            while self.create(create(12, num_envs)).await.is_ok() {}
        }
    }

    pub async fn states(&mut self, id: &str) -> Result<Vec<proto::State>, Status> {
        Ok(self.observe(proto::ObserveRequest { states: true, ..observe(id) }).await?.states)
    }
}

pub fn create(size: i64, num_envs: i64) -> proto::CreateRequest {
    let settings = Some(proto::Settings { size: Some(size), ..Default::default() });
    proto::CreateRequest { settings, num_envs: Some(num_envs), ..Default::default() }
}

pub fn reset(id: &str) -> proto::ResetRequest {
    proto::ResetRequest { pool_id: id.into(), seed: Some(0), ..Default::default() }
}

pub fn step(id: &str, sequence: u64, actions: &[i32]) -> proto::StepRequest {
    let (pool_id, actions) = (id.into(), actions.into());
    proto::StepRequest { pool_id, sequence, actions, ..Default::default() }
}

pub fn observe(id: &str) -> proto::ObserveRequest {
    proto::ObserveRequest { pool_id: id.into(), ..Default::default() }
}

pub fn close(id: &str) -> proto::CloseRequest {
    proto::CloseRequest { pool_id: id.into() }
}

#[track_caller]
pub fn assert_status<T>(result: Result<T, Status>, code: Code, words: &str) {
    let status = result.map(drop).expect_err(words);
    assert!(status.code() == code && status.message().contains(words), "{words:?}: {status:?}");
}
