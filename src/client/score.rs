use super::Connection;
use super::connection::CALL_DEADLINE;
use crate::env::Error;
use crate::script::{EntryError, Playable, Score, Scorer};
use crate::wire::RESPONSE_MAX_BYTES;
use crate::wire::proto::{self, score_service_client::ScoreServiceClient};

impl Connection {
    /// Has the server score these games, in one request. Threads may share a connection for this.
    pub fn score<'a>(
        &self,
        scorer: &Scorer,
        games: impl IntoIterator<Item = &'a Playable>,
    ) -> Result<Vec<Result<Score, EntryError>>, Error> {
        let request = proto::ScoreRequest::new(scorer, games.into_iter().map(Into::into).collect());
        let count = request.entries.len();
        let mut client =
            ScoreServiceClient::new(self.channel()?).max_decoding_message_size(RESPONSE_MAX_BYTES);
        let results = self.wait(CALL_DEADLINE, client.score(request))??.into_inner().results;
        if results.len() != count {
            return Err(Error::bad_reply());
        }
        results.into_iter().map(proto::Result::unpack).collect()
    }
}
