use std::time::Duration;

use tonic::{Response, Status};

use super::Connection;
use super::connection::{CALL_DEADLINE, content};
use super::retry::Retry;
use crate::agents::solver::Solution;
use crate::env::Error;
use crate::game::Layout;
use crate::scoring::{Entry, Judge, Scorer, Verdict};
use crate::wire::RESPONSE_MAX_BYTES;
use crate::wire::proto::{self, score_service_client::ScoreServiceClient};

impl Connection {
    /// How many threads keep this many cores busy, given that each also waits for the server.
    pub fn threads_for(cores: usize) -> usize {
        2 * cores
    }

    /// Makes a call that changes nothing, again if need be. The channel connects again by itself.
    fn persist<T>(
        &self,
        deadline: Duration,
        mut call: impl AsyncFnMut() -> Result<Response<T>, Status>,
    ) -> Result<T, Error> {
        let mut retry = Retry::default();
        loop {
            match self.wait(deadline, call()).and_then(|response| Ok(response?)) {
                Ok(response) => return content(response),
                // A full server is waited for too, since our own other threads may be filling it.
                Err(failure) => retry.wait(failure, self)?,
            }
        }
    }
}

/// Each call is one request. Threads may share a connection for these.
impl Judge for Connection {
    fn score(&self, scorer: &Scorer, entries: Vec<Entry>) -> Result<Vec<Verdict>, Error> {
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
        let results =
            self.persist(CALL_DEADLINE, async || client.score(request.clone()).await)?.results;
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

    fn solve(&self, boards: &[Layout], time_limit: Duration) -> Result<Vec<Solution>, Error> {
        let request = proto::SolveRequest::new(boards, time_limit);
        let mut client =
            ScoreServiceClient::new(self.channel()?).max_decoding_message_size(RESPONSE_MAX_BYTES);
        let deadline = time_limit.saturating_mul(boards.len() as u32).saturating_add(CALL_DEADLINE);
        let response = self.persist(deadline, async || client.solve(request.clone()).await)?;
        let solutions: Option<Vec<_>> =
            response.solutions.into_iter().map(proto::Solution::unpack).collect();
        solutions.filter(|solutions| solutions.len() == boards.len()).ok_or(Error::Incompatible)
    }
}
