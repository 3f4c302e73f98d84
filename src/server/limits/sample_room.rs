use super::Share;

/// The memory of an episode that is kept for watchers. It counts against the budget, and against
/// the part of it that such episodes may take. Going without is no refusal, since nobody asked.
pub struct SampleRoom {
    pub(super) of_part: Share,
    pub(super) of_memory: Share,
    /// The memory that must stay free.
    pub(super) spared: u64,
}

impl SampleRoom {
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
