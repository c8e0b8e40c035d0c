use proptest::prelude::*;

use super::{card, edits::OldFile, meter::Meter, tools, transcript::Transcript};
use crate::{
    Grounds, Record,
    testing::{
        messages::{as_lines, checked_answers, damage, damaged, sample},
        seeded,
    },
};

#[test]
fn the_transcript_says_who_decided() {
    let call = sample("claude/chat")[1]["message"]["content"].as_array().unwrap().last().unwrap()["id"].clone();
    let record = Transcript(as_lines(&sample("claude/chat"))).record(call.as_str().unwrap());
    assert_eq!(record, Some(Record::DecidedByHook { accepted: true }));
}

#[test]
fn a_request_is_about_the_call_that_its_hook_announced_unless_it_is_a_question() {
    for payloads in sample("claude/hooks").chunks(3) {
        let (mut announced, mut request) = (payloads[0].clone(), payloads[1].clone());
        for payload in [&mut announced, &mut request] {
            payload["tool_input"]["dangerouslyDisableSandbox"] = true.into();
        }
        let call = tools::event(&announced).unwrap().call;
        let subject = card::subject(&request, &card::card(&request, OldFile::read).unwrap(), call.id.clone());
        let expected = (call.tool != "AskUserQuestion").then_some((call, Grounds::AfterHook));
        assert_eq!(subject.map(|subject| (subject.call, subject.grounds)), expected);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_card_has_the_command_that_the_rules_saw_and_only_options_that_can_be_sent(damage in damage()) {
        for payload in damaged(sample("claude/hooks"), &damage) {
            let Some(card) = card::card(&payload, |_| OldFile::Text("old\n".into())) else { continue };
            prop_assert!(tools::event(&payload).is_none_or(|event| event.call.command() == card.command.as_deref()));
            prop_assert!(checked_answers(&card).iter().all(|checked| card::hook_output(&payload, checked).is_some()));
        }
    }

    #[test]
    fn a_damaged_transcript_has_no_more_steps_than_lines_and_no_record_of_another_call(damage in damage()) {
        let (lines, file) = (damaged(sample("claude/chat"), &damage), tempfile::NamedTempFile::new().unwrap());
        std::fs::write(&file, as_lines(&lines)).unwrap();
        let mut meter = Meter::default();
        meter.follow(Some(file.path().into()));
        prop_assert!(meter.usage().total.steps <= Some(lines.len() as u64));
        prop_assert_eq!(Transcript::read_tail(Some(file.path())).record("user"), None);
    }
}
