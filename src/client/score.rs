use super::Connection;
use super::connection::{CALL_DEADLINE, content};
use super::retry::Retry;
use crate::env::Error;
use crate::script::{Entry, Scorer, Verdict};
use crate::wire::RESPONSE_MAX_BYTES;
use crate::wire::proto::{self, score_service_client::ScoreServiceClient};

impl Connection {
    /// How many threads keep this many cores busy, given that each also waits for the server.
    pub fn threads_for(cores: usize) -> usize {
        2 * cores
    }

    /// [`Scorer::score_batch`] on the server, in one request. Threads may share a connection for this.
    ///
    /// # Errors
    /// If the server refuses the request, or stays lost or full for the recovery time.
    pub fn score(&self, scorer: &Scorer, entries: Vec<Entry>) -> Result<Vec<Verdict>, Error> {
        let (mut verdicts, mut sent, mut messages) = (Vec::new(), Vec::new(), Vec::new());
        for (index, entry) in entries.into_iter().enumerate() {
            match entry.try_into() {
                Ok(message) => {
                    messages.push(message);
                    sent.push(index);
                }
                Err(error) => verdicts.push((index, Err(error))),
            }
        }
        let request = proto::ScoreRequest::new(scorer, messages);
        let mut client =
            ScoreServiceClient::new(self.channel()?).max_decoding_message_size(RESPONSE_MAX_BYTES);
        let mut retry = Retry::default();
        let results = loop {
            // The channel connects again by itself.
            let response = self.wait(CALL_DEADLINE, client.score(request.clone()));
            match response.and_then(|response| Ok(response?)) {
                Ok(response) => break content(response)?.results,
                // A full server is waited for too, since our own other threads may be filling it.
                Err(failure) => retry.wait(failure, self)?,
            }
        };
        if !results
            .chunk_by(|a, b| a.entry == b.entry)
            .map(|same| same[0].entry as usize)
            .eq(0..sent.len())
        {
            return Err(Error::Incompatible);
        }
        for result in results {
            verdicts.push((sent[result.entry as usize], result.unpack()?));
        }
        verdicts.sort_by_key(|&(index, _)| index);
        Ok(verdicts)
    }
}
