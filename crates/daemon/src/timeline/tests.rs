use sayso_checkpoint::{Change, Entry};
use sayso_protocol::{Action, CallId, CallState, Class, Form, NewUndo, SessionId, ToolCall};

use super::{
    history::{Deed, Doer, History, UndoNote},
    turns::Turn,
};
use crate::gate::Record;

/// Reads words such as `a1`, a call of turn 1 that changed a file, and `u:a,b`, an undo. `a1?` has no checkpoint.
fn history(words: &str) -> History {
    let (mut deeds, mut turn) = (Vec::new(), 0);
    for (at, word) in (0..).zip(words.split(' ')) {
        let change =
            Change { path: "/p/x".into(), before: None, after: Some(Entry::Folder { mode: 0 }), is_contested: false };
        let doer = match word.split_once(':') {
            Some((_, undid)) => {
                Doer::User(UndoNote { by: "cli".into(), undid: undid.split(',').map(|id| CallId(id.into())).collect() })
            }
            None => {
                turn = word[1..2].parse().unwrap();
                let call = ToolCall::new("shell", Action::shell("make", Form::Script));
                let mut record = Record::new(&SessionId::default(), word, &call, Class::Run, at);
                record.settle(CallState::Ran, "agent");
                record.aftermath.may_write = word.ends_with('?');
                Doer::Agent(record.into())
            }
        };
        let (id, changes) = (CallId(word[..1].into()), if word.ends_with('?') { Vec::new() } else { vec![change] });
        deeds.push(Deed { id, at, turn, doer, spans: Vec::new(), is_open: false, changes, undone_by: None });
    }
    let mut history = History {
        root: "/p".into(),
        own_files: Vec::new(),
        turns: vec![Turn { at: 0, prompt: None }; turn as usize],
        deeds,
    };
    history.replay_undos();
    history
}

#[test]
fn undoing_an_undo_does_again_what_it_took_back() {
    let cases = [
        ("a1 u:a", "a by u"),
        ("a1 u:a v:u", "u by v"),
        ("a1 u:a v:u w:v", "a by u, v by w"),
        ("a1 b2 u:b v:a,b,u", "a by v, b by v, u by v"),
        ("a1 b2 u:b v:a,b,u w:v", "b by u, v by w"),
        ("a1 b2 u:a v:b,u", "b by v, u by v"),
    ];
    for (words, expected) in cases {
        let deeds = history(words).deeds;
        let undone: Vec<_> =
            deeds.iter().filter_map(|it| Some(format!("{} by {}", it.id, it.undone_by.as_ref()?))).collect();
        assert_eq!(undone.join(", "), expected, "{words}");
    }
}

#[test]
fn an_undo_takes_what_was_named_or_the_last_turn_that_still_stands() {
    let cases = [
        ("a1 b2 c2", None, None, "bc"),
        ("a1 b2 c2 u:c", None, None, "b"),
        ("a1 b2 u:b", None, None, "a"),
        ("a1 b2?", None, None, "b"),
        ("a1 u:a", None, None, "no turn"),
        ("a1 u:a", Some("a"), None, "already undone; undo u"),
        ("a1 b1 c2", Some("Turn-1"), None, "ab"),
        ("a1 b1 u:a c2", None, Some("b"), "buc"),
        ("a1 u:a b2 c3", None, Some("turn-2"), "bc"),
        ("a1", Some("turn-2"), None, "has no call"),
        ("a1", Some(""), None, "has no call"),
        ("a1", Some("a"), Some("a"), "not both"),
    ];
    for (words, call, since, expected) in cases {
        let new = NewUndo { call: call.map(Into::into), since: since.map(Into::into), ..NewUndo::default() };
        match history(words).choose(&new, u32::MAX) {
            Ok(deeds) => {
                assert_eq!(deeds.iter().map(|deed| deed.id.0.as_str()).collect::<String>(), expected, "{words}")
            }
            Err(refusal) => assert!(expected.contains(' ') && refusal.message.contains(expected), "{words}: {refusal}"),
        }
    }
}
