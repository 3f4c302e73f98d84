use super::Connection;
use super::connection::CALL_DEADLINE;
use crate::agents::AgentKind;
use crate::env::Error;
use crate::run::{Part, Plan};
use crate::wire::RESPONSE_MAX_BYTES;
use crate::wire::proto::{self, run_service_client::RunServiceClient};

impl Connection {
    /// [`Plan::play`] on the server. A part may be empty. When `sink` fails, the server stops.
    pub fn run<E: From<Error>>(
        self,
        plan: &Plan,
        agent: AgentKind,
        keep_records: bool,
        mut sink: impl FnMut(Part) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut client =
            RunServiceClient::new(self.channel()?).max_decoding_message_size(RESPONSE_MAX_BYTES);
        let call = client.run(proto::RunRequest::new(plan, agent, keep_records));
        let mut responses = self.wait(CALL_DEADLINE, call)?.map_err(Error::from)?.into_inner();
        let mut next_episode = plan.episodes.start;
        while let Some(response) =
            self.wait(CALL_DEADLINE, responses.message())?.map_err(Error::from)?
        {
            let part = response
                .part()
                .filter(|part| part.first_episode == next_episode)
                .ok_or_else(Error::bad_reply)?;
            next_episode += part.totals.episodes();
            sink(part)?;
        }
        if next_episode != plan.episodes.end {
            return Err(Error::Connection("the server ended the run early".into()).into());
        }
        Ok(())
    }
}
