//! Many outcomes in a few numbers.

use std::{fmt, io};

use serde::Serialize;

use crate::run::{ClusteredMean, Endings};
use crate::scoring::{EntryError, Scored};

/// All that a summary needs to know of some games.
#[derive(Debug, Default)]
pub struct Totals {
    errors: u64,
    endings: [u64; 5],
    cleared: u64,
    seconds: u128,
    apples: u64,
    optimal: u64,
    unproved: u64,
    regrets: ClusteredMean,
}

/// The means are `None` if they are of no games.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// Those with an error too.
    pub games: u64,
    pub errors: u64,
    pub cleared: u64,
    pub mean_seconds: Option<f64>,
    pub mean_apples: Option<f64>,
    pub endings: Endings,
    #[serde(flatten)]
    pub regret: Option<RegretSummary>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct RegretSummary {
    /// The games that have a regret, which are those that their written moves cleared.
    pub regret_games: u64,
    /// Those of them whose regret is 0 against a proved optimum.
    pub optimal: u64,
    /// Those of them whose optimum is not proved.
    pub unproved: u64,
    pub mean_regret: Option<f64>,
    /// Half the width of that mean's 95% confidence interval.
    pub regret_ci95: Option<f64>,
}

impl Totals {
    pub fn count(&mut self, result: &Result<Scored, EntryError>) {
        let Ok(Scored { score, regret }) = result else { return self.errors += 1 };
        self.endings[score.ending as usize] += 1;
        self.cleared += u64::from(score.cleared_at.is_some());
        self.seconds += u128::from(score.seconds);
        self.apples += u64::from(score.apples_eaten);
        if let Some(optimum) = regret
            && let Some((regret, proved)) = optimum.regret.zip(optimum.proved)
        {
            self.optimal += u64::from(proved && regret == 0);
            self.unproved += u64::from(!proved);
            self.regrets.add(optimum.board, regret as f64);
        }
    }

    pub fn summary(&self, with_regret: bool) -> Summary {
        let scored: u64 = self.endings.iter().sum();
        let mean = |sum: f64| (scored > 0).then(|| sum / scored as f64);
        Summary {
            games: scored + self.errors,
            errors: self.errors,
            cleared: self.cleared,
            mean_seconds: mean(self.seconds as f64),
            mean_apples: mean(self.apples as f64),
            endings: self.endings.into(),
            regret: with_regret.then(|| RegretSummary {
                regret_games: self.regrets.count(),
                optimal: self.optimal,
                unproved: self.unproved,
                mean_regret: self.regrets.mean(),
                regret_ci95: self.regrets.ci95(),
            }),
        }
    }
}

impl Summary {
    /// A header and one row, with a column for each ending.
    ///
    /// # Errors
    /// If it cannot be written.
    pub fn write_csv(&self, mut out: impl io::Write) -> io::Result<()> {
        let json = serde_json::to_value(self)?;
        let numbers =
            json.as_object().into_iter().flatten().filter(|(_, value)| !value.is_object());
        let numbers = numbers.map(|(name, value)| {
            (name.clone(), value.as_number().map(ToString::to_string).unwrap_or_default())
        });
        let endings =
            self.endings.named().map(|(name, count)| (format!("ending_{name}"), count.to_string()));
        let (names, values): (Vec<_>, Vec<_>) = numbers.chain(endings).unzip();
        writeln!(out, "{}\n{}", names.join(","), values.join(","))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let share = |f: &mut fmt::Formatter, name: &str, count: u64| {
            let percent = 100.0 * count as f64 / self.games.max(1) as f64;
            writeln!(f, "{name:<14} {count:>10} {percent:>7.2}%")
        };
        writeln!(f, "{:<14} {:>10}", "games", self.games)?;
        share(f, "errors", self.errors)?;
        share(f, "cleared", self.cleared)?;
        if let Some(regret) = &self.regret {
            share(f, "optimal", regret.optimal)?;
            if regret.unproved > 0 {
                share(f, "unproved", regret.unproved)?;
            }
        }
        for (name, count) in self.endings.named().into_iter().filter(|&(_, count)| count > 0) {
            share(f, &format!("ending {name}"), count)?;
        }
        for (name, mean) in [("mean seconds", self.mean_seconds), ("mean apples", self.mean_apples)]
        {
            mean.map_or(Ok(()), |mean| writeln!(f, "{name:<14} {mean:>10.3}"))?;
        }
        let Some(RegretSummary { mean_regret: Some(mean), regret_ci95, regret_games, .. }) =
            self.regret
        else {
            return Ok(());
        };
        let interval = regret_ci95.map_or(String::new(), |half| format!(" ±{half:.3} (95% CI)"));
        writeln!(f, "{:<14} {mean:>10.3}{interval}, over {regret_games} games", "mean regret")
    }
}
