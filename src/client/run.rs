use tonic::Streaming;

use super::Connection;
use super::connection::{CALL_DEADLINE, content};
use super::retry::Retry;
use crate::agents::AgentKind;
use crate::env::Error;
use crate::run::{Keep, Part, Plan};
use crate::wire::RESPONSE_MAX_BYTES;
use crate::wire::proto::{self, run_service_client::RunServiceClient};

type Responses = Streaming<proto::RunResponse>;

impl Connection {
    /// [`Plan::play`] on the server. A part may be empty. If the server is lost, the run goes on
    /// from its first missing episode.
    ///
    /// # Errors
    /// If the server refuses the run or stays lost, or if `sink` fails, which stops the server.
    pub fn run<E: From<Error>>(
        mut self,
        plan: &Plan,
        agent: AgentKind,
        keep: Keep,
        mut sink: impl FnMut(Part) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut rest, mut responses) = (plan.clone(), None);
        let (mut retry, mut under_way) = (Retry::default(), self.target().under_way);
        let mut is_lost = false;
        while rest.count() > 0 {
            let mut next_part = || {
                let responses = match &mut responses {
                    Some(responses) => responses,
                    None => {
                        if is_lost {
                            self.reconnect()?;
                        }
                        let request = proto::RunRequest::new(&rest, agent, keep);
                        responses.insert(self.start_run(request)?)
                    }
                };
                self.next_part(responses, &rest)
            };
            match next_part() {
                Ok(part) => {
                    (retry, under_way) = (Retry::default(), true);
                    rest.episodes.start += part.totals.episodes();
                    sink(part)?;
                }
                Err(failure) => {
                    (responses, is_lost) = (None, true);
                    retry.wait_to_start(failure, under_way, &self)?;
                }
            }
        }
        // The server has freed the run's place by its last response, and the caller may ask again.
        while let Some(responses) = &mut responses
            && let Ok(Some(_)) = self.wait(CALL_DEADLINE, responses.message())?
        {}
        Ok(())
    }

    fn start_run(&self, request: proto::RunRequest) -> Result<Responses, Error> {
        let mut client =
            RunServiceClient::new(self.channel()?).max_decoding_message_size(RESPONSE_MAX_BYTES);
        content(self.wait(CALL_DEADLINE, client.run(request))??)
    }

    fn next_part(&self, responses: &mut Responses, rest: &Plan) -> Result<Part, Error> {
        let response = self.wait(CALL_DEADLINE, responses.message())??;
        let response =
            response.ok_or_else(|| Error::Connection("the server ended the run early".into()))?;
        let fits = |part: &Part| {
            part.first_episode == rest.episodes.start && part.totals.episodes() <= rest.count()
        };
        response.part().filter(fits).ok_or(Error::Incompatible)
    }
}
