use std::sync::Arc;

use tokio::sync::{Semaphore, oneshot};
use tonic::{Request, Response, Status};

use super::off_thread;
use crate::env::Error;
use crate::parallel::cores;
use crate::script::{Entry, Scorer};
use crate::wire::proto::{self, score_service_server::ScoreService};

/// Bounds a response: a result takes at most a few hundred bytes.
const RESULTS_MAX: usize = 4_000_000;

pub struct Service {
    /// More calls than this wait, so that scoring cannot take the threads that steps need.
    turns: Arc<Semaphore>,
}

impl Service {
    pub fn new() -> Self {
        Self { turns: Arc::new(Semaphore::new(4 * cores())) }
    }
}

#[tonic::async_trait]
impl ScoreService for Service {
    async fn score(
        &self,
        request: Request<proto::ScoreRequest>,
    ) -> Result<Response<proto::ScoreResponse>, Status> {
        let turn = self.turns.clone().acquire_owned().await;
        // Dropped with this call if the client goes away.
        let (caller, _waiting) = oneshot::channel::<()>();
        let results = off_thread(move || {
            let _turn = turn;
            score(request.get_ref(), || caller.is_closed())
        });
        Ok(Response::new(proto::ScoreResponse { results: results.await? }))
    }
}

fn score(
    request: &proto::ScoreRequest,
    cancelled: impl Fn() -> bool,
) -> Result<Vec<proto::Result>, Error> {
    let too_many =
        || Error::TooLarge(format!("a request may hold at most {RESULTS_MAX} games; split it"));
    if request.entries.len() > RESULTS_MAX {
        return Err(too_many());
    }
    let mut results = Vec::with_capacity(request.entries.len());
    let scorer = Scorer::try_from(request)?;
    let judge = |entries: Vec<Entry>| Ok(scorer.score_batch(entries));
    scorer.score_all(cores(), request.entries.iter().map(Entry::from), judge, |batch| {
        results.extend(batch.into_iter().map(|(entry, result)| proto::Result::new(entry, result)));
        match (results.len() > RESULTS_MAX, cancelled()) {
            (true, _) => Err(too_many()),
            (_, true) => Err(Error::Interrupted),
            _ => Ok(()),
        }
    })?;
    Ok(results)
}
