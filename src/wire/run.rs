//! The messages of `RunService`.

use super::enums::WireEnum;
use super::proto;
use crate::agents::AgentKind;
use crate::game::Ending;
use crate::run::{Keep, Part, Plan, Record, Statistics, Summary, Tally, Totals};

impl proto::RunRequest {
    pub fn new(plan: &Plan, agent: AgentKind, keep: Keep) -> Self {
        Self {
            settings: Some((&plan.config).into()),
            agent: agent.number(),
            episodes: plan.count() as i64,
            seed: Some(plan.seed),
            first_episode: plan.episodes.start as i64,
            records: keep != Keep::Totals,
            with_moves: keep == Keep::Moves,
        }
    }

    pub fn keep(&self) -> Keep {
        match (self.with_moves, self.records) {
            (true, _) => Keep::Moves,
            (false, true) => Keep::Records,
            (false, false) => Keep::Totals,
        }
    }

    #[cfg(feature = "server")]
    pub(crate) fn checked_agent(&self) -> Result<AgentKind, crate::env::Error> {
        use strum::VariantArray;
        let missing = || format!("agent must be one of {:?}", AgentKind::VARIANTS);
        AgentKind::from_number(self.agent)?.ok_or_else(|| crate::env::Error::Invalid(missing()))
    }
}

impl proto::RunResponse {
    pub fn new(plan: &Plan, Part { first_episode, totals, records, scripts }: &Part) -> Self {
        let tally = |tally: &Tally| {
            let (values, counts) = tally.iter().unzip();
            Some(proto::Tally { values, counts })
        };
        let totals = proto::Totals {
            steps: tally(&totals.steps),
            apples: tally(&totals.apples),
            endings: totals.endings.into(),
        };
        let records = (!records.is_empty()).then(|| proto::Records {
            levels: records.iter().map(|record| record.level).collect(),
            steps: records.iter().map(|record| record.steps).collect(),
            apples: records.iter().map(|record| record.apples).collect(),
            endings: records.iter().map(|record| record.ending as i32).collect(),
            scripts: scripts.clone(),
        });
        let (first_episode, first_seed) = (*first_episode, Some(plan.seed_of(*first_episode)));
        Self { first_episode, first_seed, totals: Some(totals), records, summary: None }
    }

    /// `None` if the message is incomplete.
    pub fn part(self) -> Option<Part> {
        let tally = |message: proto::Tally| {
            let mut tally = Tally::default();
            tally.extend(message.values.into_iter().zip(message.counts));
            tally
        };
        let proto::Totals { steps, apples, endings } = self.totals?;
        let totals = Totals {
            steps: tally(steps?),
            apples: tally(apples?),
            endings: endings.try_into().ok()?,
        };
        let proto::Records { levels, steps, apples, endings, scripts } =
            self.records.unwrap_or_default();
        let record = |(index, &level): (usize, &u64)| {
            let ending = Ending::from_number(*endings.get(index)?)?;
            Some(Record { level, steps: *steps.get(index)?, apples: *apples.get(index)?, ending })
        };
        let records = levels.iter().enumerate().map(record).collect::<Option<_>>()?;
        Some(Part { first_episode: self.first_episode, totals, records, scripts })
    }
}

impl proto::Summary {
    pub fn new(plan: &Plan, totals: &Totals) -> Self {
        let Summary {
            seed,
            episodes,
            steps,
            cleared,
            mean_reward,
            episode_steps,
            episode_apples,
            ..
        } = Summary::new(plan, totals);
        Self {
            seed,
            episodes,
            steps,
            cleared,
            mean_reward: mean_reward.unwrap_or_default(),
            endings: totals.endings.into(),
            episode_steps: episode_steps.map(Into::into),
            episode_apples: episode_apples.map(Into::into),
        }
    }
}

impl From<Statistics> for proto::Statistics {
    fn from(statistics: Statistics) -> Self {
        let quantiles = Statistics::PERCENTS.into_iter().zip(statistics.quantiles()).collect();
        Self { mean: statistics.mean, ci95: statistics.ci95, quantiles }
    }
}
