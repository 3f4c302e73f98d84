use super::Connection;
use super::connection::CALL_DEADLINE;
use super::patience::Patience;
use crate::agents::AgentKind;
use crate::env::Error;
use crate::run::{Part, Plan};
use crate::wire::RESPONSE_MAX_BYTES;
use crate::wire::proto::{self, run_service_client::RunServiceClient};

impl Connection {
    /// [`Plan::play`] on the server. A part may be empty. When `sink` fails, the server stops.
    /// If the server is lost, the run goes on from its first missing episode.
    pub fn run<E: From<Error>>(
        mut self,
        plan: &Plan,
        agent: AgentKind,
        keep_records: bool,
        mut sink: impl FnMut(Part) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut rest, mut responses) = (plan.clone(), None);
        let mut patience = Patience::default();
        while rest.count() > 0 {
            let mut next_part = || {
                let responses = match &mut responses {
                    Some(responses) => responses,
                    None => {
                        if patience.has_begun() {
                            self.reconnect()?;
                        }
                        let mut client = RunServiceClient::new(self.channel()?)
                            .max_decoding_message_size(RESPONSE_MAX_BYTES);
                        let call = client.run(proto::RunRequest::new(&rest, agent, keep_records));
                        responses.insert(self.wait(CALL_DEADLINE, call)??.into_inner())
                    }
                };
                let response = self.wait(CALL_DEADLINE, responses.message())??;
                let early = || Error::Connection("the server ended the run early".into());
                let fits = |part: &Part| {
                    part.first_episode == rest.episodes.start
                        && part.totals.episodes() <= rest.count()
                };
                response.ok_or_else(early)?.part().filter(fits).ok_or_else(Error::bad_reply)
            };
            match next_part() {
                Ok(part) => {
                    patience = Patience::default();
                    rest.episodes.start += part.totals.episodes();
                    sink(part)?;
                }
                // The server may not have noticed yet that our earlier call is gone.
                Err(full @ Error::TooLarge(_)) if patience.has_begun() => {
                    patience.bear(full, &self)?
                }
                Err(lost @ Error::Connection(_)) => {
                    responses = None;
                    patience.bear(lost, &self)?;
                }
                Err(refusal) => return Err(refusal.into()),
            }
        }
        // The server has freed the run's place by its last response, and the caller may ask again.
        while let Some(responses) = &mut responses
            && let Ok(Some(_)) = self.wait(CALL_DEADLINE, responses.message())?
        {}
        Ok(())
    }
}
