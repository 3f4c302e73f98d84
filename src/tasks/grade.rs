use serde::Serialize;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::IntoStaticStr, strum::VariantArray,
)]
#[cfg_attr(feature = "server", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// A shortest plan, the right second, or a board that play cleared.
    Correct,
    /// A plan that clears the board in more steps than it needs.
    Longer,
    /// The moves ran out, and apples are left.
    Unfinished,
    Crashed,
    /// Another second than the right one.
    Wrong,
    /// The reply has no answer that can be read.
    Unreadable,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// What a reply earns.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Grade {
    pub reward: f64,
    /// The share of the apples that are eaten. For `predict`, it is the reward.
    pub progress: f64,
    pub verdict: Verdict,
    /// One sentence for the model. It never gives away the answer.
    pub feedback: String,
    /// For a game of `play` that goes on: the feedback and the board, as the next message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub update: Option<String>,
}
