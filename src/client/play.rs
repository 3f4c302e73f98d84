use std::time::Duration;

use tokio::sync::mpsc;
use tonic::Streaming;

use super::Connection;
use super::connection::{CALL_DEADLINE, CONNECT_DEADLINE};
use crate::env::Error;
use crate::wire::proto::{
    self, env_service_client::EnvServiceClient, play_request::Request, play_response::Response,
};
use crate::wire::{BusyPoll, RESPONSE_MAX_BYTES};

/// A Play stream.
pub struct Play {
    /// `None` only while it is dropped.
    stream: Option<(mpsc::UnboundedSender<proto::PlayRequest>, Streaming<proto::PlayResponse>)>,
    connection: Connection,
    poll: BusyPoll,
}

impl Play {
    pub fn open(connection: Connection) -> Result<Self, Error> {
        let mut client = EnvServiceClient::new(connection.channel()?)
            .max_decoding_message_size(RESPONSE_MAX_BYTES);
        // Unbounded in type only: a pool waits for each response before it sends again.
        let (requests, mut queued) = mpsc::unbounded_channel();
        let outgoing = futures_util::stream::poll_fn(move |context| queued.poll_recv(context));
        let responses = connection.wait(CONNECT_DEADLINE, client.play(outgoing))??;
        Ok(Self {
            stream: Some((requests, responses.into_inner())),
            connection,
            poll: BusyPoll::default(),
        })
    }

    /// Puts a request on the wire, so that the server works while the caller does.
    pub fn send(&mut self, request: Request) -> Result<(), Error> {
        let (requests, _) = self.stream.as_ref().ok_or_else(lost)?;
        let flushed = self.connection.wait(CALL_DEADLINE, async {
            requests.send(proto::PlayRequest { request: Some(request) }).map_err(|_| lost())?;
            // Returns once the tasks that write to the socket have run.
            tokio::task::yield_now().await;
            Ok(())
        });
        flushed?
    }

    /// The next response. After an interruption, it is still the next.
    pub fn recv(&mut self) -> Result<Response, Error> {
        self.recv_within(CALL_DEADLINE)
    }

    pub fn recv_within(&mut self, deadline: Duration) -> Result<Response, Error> {
        let (_, responses) = self.stream.as_mut().ok_or_else(lost)?;
        match self
            .connection
            .wait(deadline, self.poll.wait(responses.message()))??
            .ok_or_else(lost)?
            .response
        {
            Some(Response::Refusal(refusal)) => Err(refusal.into()),
            response => response.ok_or_else(Error::bad_reply),
        }
    }
}

fn lost() -> Error {
    Error::Connection("the connection to the server was lost; make a new env".into())
}

impl Drop for Play {
    fn drop(&mut self) {
        if self.connection.is_inherited() {
            // Dropping it would wake the parent's runtime.
            std::mem::forget(self.stream.take());
        }
    }
}
