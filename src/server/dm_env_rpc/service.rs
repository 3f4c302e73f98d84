use std::pin::Pin;
use std::sync::Arc;

use futures_util::{Stream, stream};
use tonic::{Request, Response, Status, Streaming};

use super::Worlds;
use super::agent::Agent;
use super::generated::google::rpc;
use super::proto::environment_response::Payload;
use super::proto::environment_server::Environment;
use super::proto::{EnvironmentRequest, EnvironmentResponse};
use crate::server::call::Call;
use crate::wire::BusyPoll;

pub struct Service {
    worlds: Arc<Worlds>,
}

impl Service {
    pub fn new(worlds: Arc<Worlds>) -> Self {
        Self { worlds }
    }
}

#[tonic::async_trait]
impl Environment for Service {
    type ProcessStream = Pin<Box<dyn Stream<Item = Result<EnvironmentResponse, Status>> + Send>>;

    /// As in Play, the next request is read only when the transport wants a response.
    async fn process(
        &self,
        requests: Request<Streaming<EnvironmentRequest>>,
    ) -> Result<Response<Self::ProcessStream>, Status> {
        let agent = Agent::new(self.worlds.clone(), Call::of(&requests));
        let state = (requests.into_inner(), agent, BusyPoll::default());
        let responses = stream::try_unfold(state, |(mut requests, mut agent, mut poll)| async {
            let Some(request) = poll.wait(requests.message()).await? else { return Ok(None) };
            let payload = agent.answer(request.payload).await.unwrap_or_else(refusal);
            Ok(Some((EnvironmentResponse { payload: Some(payload) }, (requests, agent, poll))))
        });
        Ok(Response::new(Box::pin(responses)))
    }
}

fn refusal(status: Status) -> Payload {
    Payload::Error(rpc::Status {
        code: status.code().into(),
        message: status.message().into(),
        details: Vec::new(),
    })
}
