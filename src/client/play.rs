use std::time::Duration;

use tokio::sync::mpsc;
use tonic::Streaming;

use super::Connection;
use super::connection::{CONNECT_DEADLINE, content};
use crate::env::Error;
use crate::wire::proto::{
    self, env_service_client::EnvServiceClient, play_request::Request, play_response::Response,
};
use crate::wire::{BusyPoll, RESPONSE_MAX_BYTES};

/// A response, or the refusal of its request.
pub type Answer = Result<Response, Error>;

/// A Play stream. After an error it is of no further use.
pub struct Play {
    /// Unbounded in type only: it holds one request, or those of a journal.
    requests: mpsc::UnboundedSender<proto::PlayRequest>,
    responses: Streaming<proto::PlayResponse>,
    poll: BusyPoll,
}

impl Play {
    pub fn open(connection: &Connection) -> Result<Self, Error> {
        let mut client = EnvServiceClient::new(connection.channel()?)
            .max_decoding_message_size(RESPONSE_MAX_BYTES);
        let (requests, mut queued) = mpsc::unbounded_channel();
        let outgoing = futures_util::stream::poll_fn(move |context| queued.poll_recv(context));
        let responses = content(connection.wait(CONNECT_DEADLINE, client.play(outgoing))??)?;
        Ok(Self { requests, responses, poll: BusyPoll::default() })
    }

    /// Puts requests on the wire, so that the server works while the caller does. If the stream
    /// has broken, [`Self::recv`] tells why.
    pub fn send(
        &self,
        requests: impl IntoIterator<Item = Request>,
        connection: &Connection,
    ) -> Result<(), Error> {
        connection.wait(CONNECT_DEADLINE, async {
            for request in requests {
                self.requests.send(proto::PlayRequest { request: Some(request) }).ok();
            }
            // Returns once the tasks that write to the socket have run.
            tokio::task::yield_now().await;
        })
    }

    pub fn recv(&mut self, deadline: Duration, connection: &Connection) -> Result<Answer, Error> {
        let message = connection.wait(deadline, self.poll.wait(self.responses.message()))??;
        let ended = || Error::Connection("the server ended the stream".into());
        match message.ok_or_else(ended)?.response.ok_or(Error::Incompatible)? {
            Response::Refusal(refusal) => Ok(Err(refusal.into())),
            response => Ok(Ok(response)),
        }
    }
}
