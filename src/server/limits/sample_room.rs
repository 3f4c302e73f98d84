use super::budget::REQUESTS_PART;
use super::{Budget, Share};

/// The memory of an episode that is kept for watchers. It counts against the budget, and against
/// the part of it that such episodes may take. Going without is no refusal, since nobody asked.
pub struct SampleRoom {
    of_part: Share,
    of_memory: Share,
    /// The memory that must stay free.
    spared: u64,
}

impl SampleRoom {
    pub fn new(budget: &Budget) -> Self {
        let (of_part, of_memory) = (budget.samples.empty_share(), budget.memory.empty_share());
        Self { of_part, of_memory, spared: budget.memory.max / REQUESTS_PART }
    }

    /// An empty room in the same budget.
    pub fn another(&mut self) -> Self {
        let (of_part, of_memory) = (self.of_part.split_off(0), self.of_memory.split_off(0));
        Self { of_part, of_memory, spared: self.spared }
    }

    /// Whether it holds this much, if need be after growing.
    pub fn fit(&mut self, bytes: u64) -> bool {
        let more = bytes.saturating_sub(self.of_memory.amount());
        if more == 0 {
            return true;
        }
        let fits = self.of_part.grow(more, 0) && self.of_memory.grow(more, self.spared);
        drop(self.of_part.split_off(self.of_part.amount() - self.of_memory.amount()));
        fits
    }
}
