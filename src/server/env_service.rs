use std::pin::Pin;
use std::sync::Arc;

use futures_util::{Stream, stream};
use prost::Message;
use tonic::{Request, Response, Status, Streaming};

use super::call::Call;
use super::pools::Pools;
use super::turns::Turn;
use crate::env::Error;
use crate::wire::BusyPoll;
use crate::wire::proto::{self, env_service_server::EnvService, play_request, play_response};

pub struct Service {
    pools: Arc<Pools>,
}

impl Service {
    pub fn new(pools: Arc<Pools>) -> Self {
        Self { pools }
    }
}

/// Answers a unary call as the Play request of the same name.
macro_rules! unary {
    ($service:ident, $method:ident, $request:ident) => {{
        let call = Call::of(&$request);
        let request = play_request::Request::$method($request.into_inner());
        match $service.pools.answer(request, &call).await? {
            play_response::Response::$method(response) => Ok(Response::new(response)),
            _ => unreachable!("a response is of its request's kind"),
        }
    }};
}

type Reply<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl EnvService for Service {
    async fn create(&self, request: Request<proto::CreateRequest>) -> Reply<proto::CreateResponse> {
        unary!(self, Create, request)
    }

    async fn reset(&self, request: Request<proto::ResetRequest>) -> Reply<proto::ResetResponse> {
        unary!(self, Reset, request)
    }

    async fn step(&self, request: Request<proto::StepRequest>) -> Reply<proto::StepResponse> {
        unary!(self, Step, request)
    }

    async fn observe(
        &self,
        request: Request<proto::ObserveRequest>,
    ) -> Reply<proto::ObserveResponse> {
        unary!(self, Observe, request)
    }

    async fn snapshot(
        &self,
        request: Request<proto::SnapshotRequest>,
    ) -> Reply<proto::SnapshotResponse> {
        unary!(self, Snapshot, request)
    }

    async fn restore(
        &self,
        request: Request<proto::RestoreRequest>,
    ) -> Reply<proto::RestoreResponse> {
        unary!(self, Restore, request)
    }

    async fn close(&self, request: Request<proto::CloseRequest>) -> Reply<proto::CloseResponse> {
        unary!(self, Close, request)
    }

    type PlayStream = Pin<Box<dyn Stream<Item = Result<proto::PlayResponse, Status>> + Send>>;

    /// The next request is read only when the transport wants a response, so a client that does
    /// not read holds up only itself.
    async fn play(
        &self,
        requests: Request<Streaming<proto::PlayRequest>>,
    ) -> Reply<Self::PlayStream> {
        let player = Player {
            call: Call::of(&requests),
            requests: requests.into_inner(),
            pools: self.pools.clone(),
            poll: BusyPoll::default(),
            turn: Turn::first(),
        };
        Ok(Response::new(Box::pin(stream::try_unfold(Box::new(player), |mut player| async {
            Ok(player.answer_next().await?.map(|response| (response, player)))
        }))))
    }
}

/// The server's end of a Play stream.
struct Player {
    requests: Streaming<proto::PlayRequest>,
    pools: Arc<Pools>,
    call: Arc<Call>,
    poll: BusyPoll,
    turn: Turn,
}

impl Player {
    async fn answer_next(&mut self) -> Result<Option<proto::PlayResponse>, Status> {
        let Some(message) = self.poll.wait(self.requests.message()).await? else { return Ok(None) };
        self.turn.take(message.encoded_len()).await;
        let answer = match message.request {
            Some(request) => self.pools.answer(request, &self.call).await,
            None => Err(Error::Invalid("a PlayRequest must hold one request, such as step".into())),
        };
        let response =
            answer.unwrap_or_else(|error| play_response::Response::Refusal(error.into()));
        Ok(Some(proto::PlayResponse { response: Some(response) }))
    }
}
