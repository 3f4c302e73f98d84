//! The rows of a run with moves are its episodes.

use std::io::Cursor;

use dummy_snake::agents::AgentKind;
use dummy_snake::env::{Actions, ApplesSetting, Error, Settings};
use dummy_snake::replay::{Playback, Recording};
use dummy_snake::run::{Keep, Plan, RowFormat};
use dummy_snake::scoring::Scorer;
use dummy_snake::scoring::input::{RowReader, items};
use proptest::prelude::*;
use proptest::{option, sample};
use strum::VariantArray;

use crate::support::seeded;

prop_compose! {
    fn settings()(
        size in 2..9_i64,
        apples in prop_oneof![(0..4_i64).prop_map(ApplesSetting::Count), Just(ApplesSetting::Cells(vec![(2, 2), (1, 2)]))],
        respawn: bool,
        levels in option::of((0..1_i64 << 52, 1..5_i64)),
        actions in sample::select(Actions::VARIANTS),
        max_idle_steps in option::of(1..8_i64),
        max_episode_steps in option::of(1..40_i64),
    ) -> Settings {
        let (size, apples, respawn, actions) = (Some(size), Some(apples), Some(respawn), Some(actions));
        Settings { size, apples, respawn, levels, actions, max_idle_steps, max_episode_steps, ..Settings::default() }
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn scored_again_or_replayed_they_end_as_they_were_played(
        settings in settings(),
        agent in sample::select(AgentKind::VARIANTS),
        format in sample::select(&[RowFormat::Csv, RowFormat::Json][..]),
        seed: u64,
    ) {
        let plan = Plan::new(&settings, 12, Some(seed)).unwrap();
        let (mut file, mut records) = (format.header(Keep::Moves).into_bytes(), Vec::new());
        let sink = |part: Option<_>| {
            let part = part.unwrap_or_default();
            file.extend(format.text(&plan, &part));
            records.extend(part.records);
            Ok::<_, Error>(())
        };
        plan.play(agent, 1, Keep::Moves, |part| part, sink).unwrap();

        let scorer = Scorer::default();
        let rows = || items("rows".into(), Ok(Box::new(Cursor::new(file.clone()))), &scorer).flatten();
        prop_assert_eq!(rows().count(), 12);
        for ((mut scored, mut replayed), record) in rows().zip(rows()).zip(records) {
            let played = (record.steps, record.apples, record.ending);
            let entry = scored.read(&mut RowReader::new(&scorer)).1;
            let score = scorer.score_batch([entry]).remove(0).1.unwrap();
            prop_assert_eq!((score.seconds, score.apples_eaten, score.ending), played);

            let recording = Recording::read(&mut replayed, &scorer).unwrap();
            let mut playback = recording.play();
            while playback.advance().is_some() {}
            let (board, ending) = (playback.scene().board, playback.scene().ending);
            prop_assert_eq!((board.time(), board.length() - 1, ending), played);
        }
    }
}
