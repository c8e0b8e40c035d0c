use proptest::prelude::*;
use serde_json::{Value, json};

use super::{card, meter::Meter, threads::Threads};
use crate::{
    Activity,
    testing::{
        messages::{as_lines, checked_answers, damage, damaged, sample},
        seeded,
    },
};

fn after(messages: Vec<Value>) -> Threads {
    let mut threads = Threads::default();
    messages.into_iter().for_each(|message| threads.take(message));
    threads
}

#[test]
fn every_kind_of_request_gets_a_card_until_its_thread_closes() {
    let mut threads = after(sample("codex/server"));
    assert_eq!(threads.requests.iter().filter_map(|(_, it)| card::card(it, threads.item_of(it))).count(), 5);
    let changes = json!([{"path": "new", "kind": {"type": "add"}, "diff": ""}]);
    threads.take(json!({"method": "item/fileChange/patchUpdated", "params": {"itemId": "b", "changes": changes}}));
    assert_eq!(threads.item(&json!("b")).unwrap()["changes"], changes);
    threads.take(json!({"method": "thread/closed", "params": {"threadId": "t"}}));
    assert!(threads.requests.is_empty());
}

#[test]
fn a_side_conversation_blocks_the_session_and_takes_no_messages() {
    let started = |thread| json!({"method": "thread/started", "params": {"thread": thread}});
    let waiting = json!({"type": "active", "activeFlags": ["waitingOnApproval"]});
    let side = json!({"id": "side", "ephemeral": true, "threadSource": "user", "status": waiting});
    let threads = after(vec![started(json!({"id": "main"})), started(side)]);
    assert!(matches!(threads.activity(), Activity::Blocked(_)) && !threads.threads["side"].is_unheard());
    assert_eq!(threads.current.as_deref(), Some("main"));
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_card_has_only_options_that_can_be_sent(damage in damage()) {
        let threads = after(damaged(sample("codex/server"), &damage));
        for (_, request) in &threads.requests {
            let checked_answers = card::card(request, threads.item_of(request)).as_ref().map(checked_answers).unwrap_or_default();
            prop_assert!(checked_answers.iter().all(|checked| card::response(request, checked).is_some()));
        }
    }

    #[test]
    fn a_damaged_transcript_has_no_more_steps_than_lines(damage in damage()) {
        let (lines, file) = (damaged(sample("codex/chat"), &damage), tempfile::NamedTempFile::new().unwrap());
        std::fs::write(&file, as_lines(&lines)).unwrap();
        prop_assert!(Meter::default().usage(file.path().to_str().into_iter()).steps <= Some(lines.len() as u64));
    }
}
