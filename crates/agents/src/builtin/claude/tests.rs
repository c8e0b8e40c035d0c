use proptest::prelude::*;
use serde_json::json;

use super::{
    card,
    journal::Journal,
    tools,
    transcript::{self, Transcript},
};
use crate::{
    Ending, Grounds, Record,
    seam::edits::Before,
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
        let subject =
            card::subject(&request, &card::card(&request, Before::of).unwrap(), call.id.clone(), &Default::default());
        let expected = (call.tool != "AskUserQuestion").then_some((call, Grounds::AfterHook));
        assert_eq!(subject.map(|subject| (subject.call, subject.grounds)), expected);
    }
}

#[test]
fn a_result_says_how_its_request_was_settled_and_why_a_call_did_not_run() {
    let by = |source: &str, decision: &str| json!({"permissionDecision": {"source": source, "decision": decision}});
    let rejected = |by_person: bool| json!({"toolDenialKind": "user-rejected", "toolDenialBeforeRun": true, "toolDenialByPerson": by_person});
    for (mut line, record, ending) in [
        (by("user_temporary", "accept"), Record::DecidedAtDesk { accepted: true }, None),
        (rejected(true), Record::DecidedAtDesk { accepted: false }, Some(Ending::RefusedAtDesk)),
        (rejected(false), Record::Swept { accepted: false }, Some(Ending::Dropped)),
        (by("config", "accept"), Record::Swept { accepted: true }, None),
        (by("config", "reject"), Record::Expired, Some(Ending::Stopped)),
        (by("hook", "reject"), Record::DecidedByHook { accepted: false }, Some(Ending::Stopped)),
    ] {
        (line["type"], line["message"]) = ("user".into(), json!({"content": [{"tool_use_id": "call"}]}));
        assert_eq!(Transcript(line.to_string()).record("call"), Some(record));
        assert_eq!(transcript::call_end(&line).map(|end| end.ending), ending);
    }
}

#[test]
fn a_later_daemon_counts_every_conversation_and_subagents_that_ran_no_hook() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a", "a/subagents/agent-1", "a/subagents/workflows/run/agent-2", "b", "unrelated"] {
        let file = folder.path().join(name).with_extension("jsonl");
        let line = json!({"type": "assistant", "message": {"id": name}});
        std::fs::create_dir_all(file.parent().unwrap()).and_then(|()| std::fs::write(file, as_lines(&[line]))).unwrap();
    }
    for name in ["a.jsonl", "b.jsonl"] {
        Journal::new(folder.path()).followed.add(&folder.path().join(name));
    }
    let mut journal = Journal::new(folder.path());
    journal.catch_up();
    assert_eq!(journal.meter.usage().total.steps, Some(4));
    let nested = transcript::path(&json!({"transcript_path": folder.path().join("a.jsonl"), "agent_id": "2"}));
    assert!(nested.unwrap().exists());
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_card_has_the_command_that_the_rules_saw_and_only_options_that_can_be_sent(damage in damage()) {
        for payload in damaged(sample("claude/hooks"), &damage) {
            let Some(card) = card::card(&payload, |_, _| Before::Text("old\n".into())) else { continue };
            prop_assert!(tools::event(&payload).is_none_or(|event| event.call.command() == card.command.as_deref()));
            prop_assert!(checked_answers(&card).iter().all(|checked| card::hook_output(&payload, checked).is_some()));
        }
    }

    #[test]
    fn a_damaged_transcript_has_no_more_steps_than_lines_and_no_record_of_another_call(damage in damage()) {
        let (lines, folder) = (damaged(sample("claude/chat"), &damage), tempfile::tempdir().unwrap());
        let (file, mut journal) = (folder.path().join("a.jsonl"), Journal::new(folder.path()));
        std::fs::write(&file, as_lines(&lines)).unwrap();
        journal.followed.add(&file);
        journal.catch_up();
        prop_assert!(journal.meter.usage().total.steps <= Some(lines.len() as u64));
        prop_assert_eq!(Transcript::read_tail(Some(&file)).record("user"), None);
    }
}

#[test]
fn its_transcript_is_read_whole_and_damaged() {
    crate::testing::chats::check("claude", |it| it.write_lines("shop/ID.jsonl"));
}
