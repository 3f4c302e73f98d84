//! A summary's statistics, against a naive computation.

use dummy_snake::env::Settings;
use dummy_snake::game::Ending;
use dummy_snake::run::{Plan, Record, Statistics, Summary, Totals};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn totals(values: &[u64]) -> Totals {
    let mut totals = Totals::default();
    for &steps in values {
        totals.count(&Record { level: 0, steps, apples: 0, ending: Ending::Wall });
    }
    totals
}

fn summary(totals: &Totals) -> Summary {
    Summary::new(&Plan::new(&Settings::default(), 1, Some(0)).unwrap(), totals)
}

fn statistics(values: &[u64]) -> Statistics {
    summary(&totals(values)).episode_steps.unwrap()
}

fn mean(values: &[u64]) -> f64 {
    values.iter().sum::<u64>() as f64 / values.len() as f64
}

fn standard_error(values: &[u64]) -> f64 {
    let (count, mean) = (values.len() as f64, mean(values));
    let squares: f64 = values.iter().map(|&value| (value as f64 - mean).powi(2)).sum();
    (squares / (count - 1.0) / count).sqrt()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn means_and_quantiles_are_those_of_the_sorted_list_however_it_is_split(
        mut values in prop::collection::vec(prop_oneof![0..9u64, 1020..1030u64, 0..1u64 << 40], 1..220),
        cut: prop::sample::Index,
    ) {
        let (left, right) = values.split_at(cut.index(values.len()));
        let mut joined = totals(right);
        joined.add(&totals(left));
        prop_assert_eq!(summary(&joined), summary(&totals(&values)));

        let found = statistics(&values);
        values.sort();
        let rank = |percent: usize| (values.len() * percent).div_ceil(100).max(1);
        let expected = [0, 5, 25, 50, 75, 95, 99, 100].map(|percent| values[rank(percent) - 1]);
        prop_assert_eq!((found.mean, found.quantiles()), (mean(&values), expected));
    }
}

#[test]
fn the_interval_is_students_t_times_the_standard_error() {
    let few = [(1, 12.7062), (2, 4.3027), (3, 3.1824), (4, 2.7764), (5, 2.5706), (6, 2.4469)];
    let many = [(7, 2.3646), (10, 2.2281), (30, 2.0423), (100, 1.9840), (1000, 1.9623)];
    for (degrees, t) in few.into_iter().chain(many) {
        let values: Vec<u64> = (0..=degrees).map(|index| index * index % 1500).collect();
        let found = statistics(&values).ci95.unwrap() / standard_error(&values);
        assert!((found - t).abs() < 5e-4, "{degrees} degrees: {found}");
    }
}

#[test]
fn one_episode_has_no_interval_and_none_has_no_means() {
    assert_eq!(statistics(&[7]).ci95, None);
    assert_eq!(statistics(&[7, 7]).ci95, Some(0.0));
    let empty = summary(&Totals::default());
    assert_eq!((empty.mean_steps, empty.mean_reward, empty.episode_apples), (None, None, None));
    assert_eq!(empty.to_string(), "0 episodes from seed 0, 0 steps\n");
}
