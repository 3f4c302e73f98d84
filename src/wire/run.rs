//! The messages of `RunService`.

use super::proto;
use super::settings::WireEnum;
use crate::agents::AgentKind;
use crate::env::Error;
use crate::game::Ending;
use crate::run::{Part, Plan, Record, Statistics, Summary, Tally, Totals};

impl WireEnum for AgentKind {
    const FIELD: &str = "agent";
    const VALUES: &[Self] = &[Self::Random, Self::Greedy, Self::Cycle, Self::Expert];
}

impl proto::RunRequest {
    pub fn new(plan: &Plan, agent: AgentKind, records: bool) -> Self {
        Self {
            settings: Some((&plan.config).into()),
            agent: agent.number(),
            episodes: plan.count() as i64,
            seed: Some(plan.seed),
            first_episode: plan.episodes.start as i64,
            records,
        }
    }

    pub fn unpack(self) -> Result<(Plan, AgentKind), Error> {
        let missing =
            || Error::Invalid("agent must be set: random, greedy, cycle or expert".into());
        let agent = AgentKind::from_number(self.agent)?.ok_or_else(missing)?;
        let plan =
            Plan::new(&self.settings.unwrap_or_default().try_into()?, self.episodes, self.seed)?;
        Ok((plan.starting_at(self.first_episode)?, agent))
    }
}

impl From<&Part> for proto::RunResponse {
    fn from(Part { first_episode, totals, records }: &Part) -> Self {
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
        });
        Self { first_episode: *first_episode, totals: Some(totals), records, summary: None }
    }
}

impl proto::RunResponse {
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
        let proto::Records { levels, steps, apples, endings } = self.records.unwrap_or_default();
        let record = |(index, &level): (usize, &u64)| {
            let ending = Ending::from_number(*endings.get(index)?)?;
            Some(Record { level, steps: *steps.get(index)?, apples: *apples.get(index)?, ending })
        };
        let records = levels.iter().enumerate().map(record).collect::<Option<_>>()?;
        Some(Part { first_episode: self.first_episode, totals, records })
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
