//! Any text as a model's reply to each kind of task.

#![no_main]

use std::sync::LazyLock;

use dummy_snake::env::{ApplesSetting, Settings};
use dummy_snake::scoring::input::Value;
use dummy_snake::tasks::{Kind, Question, TaskSpec, Verdict, replies_in};
use strum::VariantArray;

static QUESTIONS: LazyLock<Vec<Question>> = LazyLock::new(|| {
    let apples = Some(ApplesSetting::Count(3));
    let settings = Settings { size: Some(4), apples, ..Settings::default() };
    let task = |&kind| TaskSpec::new(kind, &settings, None)?.task(0, || false);
    let question = |kind| Question::read(&task(kind)?.fields());
    Kind::VARIANTS.iter().map(|kind| question(kind).unwrap()).collect()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let reply = String::from_utf8_lossy(input);
    for question in &*QUESTIONS {
        let grade_of = |reply: &str| question.grade(&[reply], || false).unwrap();
        let grade = grade_of(&reply);
        assert!((0.0..=1.0).contains(&grade.progress));
        assert!(!grade.feedback.contains(char::is_control) && grade.feedback.len() < 1000);
        if question.kind() != Kind::Play {
            assert!((0.0..=1.0).contains(&grade.reward));
            let earns = matches!(grade.verdict, Verdict::Correct | Verdict::Longer);
            assert_eq!(grade.reward > 0.0, earns);
        }

        // Nothing before the last answer makes a difference.
        let last = if question.kind() == Kind::Predict { "7" } else { "RD" };
        assert_eq!(grade_of(&format!("{reply}</think><answer>{last}</answer>")), grade_of(last));

        if let Ok(value) = serde_json::from_str(&reply).map(Value::Json)
            && let Ok(replies) = replies_in(&value, question.kind())
        {
            question.grade(&replies, || false).unwrap();
        }
    }
});
