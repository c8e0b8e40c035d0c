//! Every agent's transcript, whole and damaged.

use std::{fs, path::Path};

use proptest::{prelude::*, sample::Index};
use rusqlite::Connection;
use sayso_protocol::{ChatEntry, ChatRole};
use serde_json::{Value, json};

use super::{
    messages::{Damage, as_lines, damage, damaged, sample, sample_text},
    seeded,
};
use crate::{Catalogue, transcript::Entries};

const AGENTS: [&str; 7] = ["aider", "claude", "cline", "codex", "gemini", "hermes", "opencode"];
const ID: &str = "12345678";
/// The largest text, and its note of what is left out.
const MAX_ENTRY_BYTES: usize = 65 << 10;

fn fill(path: &Path, tables: &str, insert: &str, rows: &[Value]) {
    let database = Connection::open(path).unwrap();
    database.execute_batch(&format!("PRAGMA synchronous = OFF; {}", tables.replace("ID", ID))).unwrap();
    for row in rows {
        database.execute(insert, (ID, row.to_string())).unwrap();
    }
}

/// A transcript that is one file lacks the bytes at `gap`.
fn read(agent: &str, name: &str, damage: &Damage, gap: Option<(Index, usize)>) -> Vec<ChatEntry> {
    let folder = tempfile::tempdir().unwrap();
    let mut home = folder.path().to_path_buf();
    let messages = || damaged(sample(&format!("{agent}/{name}")), damage);
    let write = |name: &str, text: String| {
        let (path, mut bytes) = (folder.path().join(name.replace("ID", ID)), text.into_bytes());
        if let Some((at, length)) = gap.map(|(at, length)| (at.index(bytes.len()), length)) {
            bytes.drain(at..bytes.len().min(at + length));
        }
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, bytes)).unwrap();
        path
    };
    match agent {
        "aider" => {
            let lines = damaged(sample_text(&format!("aider/{name}.md")).lines().map(Value::from).collect(), damage);
            home = write("chat.md", lines.iter().map(|it| format!("{}\n", it.as_str().unwrap_or("> "))).collect());
        }
        "claude" => drop(write("shop/ID.jsonl", as_lines(&messages()))),
        "cline" => drop(write("ID/ID.messages.json", json!({"messages": messages()}).to_string())),
        "codex" => drop(write("2026/01/01/rollout-ID.jsonl", as_lines(&messages()))),
        "gemini" => drop(write("shop/chats/session-ID.jsonl", as_lines(&messages()))),
        "hermes" => fill(
            &home.join("state.db"),
            "CREATE TABLE sessions AS SELECT 'ID' AS id; CREATE TABLE messages
             (id INTEGER PRIMARY KEY, session_id, role, content, tool_calls, tool_call_id, timestamp, active)",
            "INSERT INTO messages VALUES
             (NULL, ?1, ?2 ->> 'role', ?2 ->> 'content', ?2 ->> 'tool_calls', ?2 ->> 'tool_call_id', 1, 1)",
            &messages(),
        ),
        _ => {
            home.push("opencode.db");
            let error = if name == "stops" { json!({"name": "MessageAbortedError"}) } else { Value::Null };
            let tables = &format!(
                "CREATE TABLE session AS SELECT 'ID' AS id; CREATE TABLE message AS
                 SELECT 1 AS id, 'ID' AS session_id, '{}' AS data, 1 AS time_created, 1 AS time_updated;
                 CREATE TABLE part (id, session_id, message_id, data, time_created, time_updated)",
                json!({"role": "user", "error": error})
            );
            fill(
                &home,
                tables,
                "INSERT INTO part SELECT 'p' || (100 + count(*)), ?1, 1, ?2, 1, 1 FROM part",
                &messages(),
            );
        }
    }
    let transcripts = Catalogue::built_in().get(agent).unwrap().transcripts().unwrap();
    let (mut reader, mut entries) = ((transcripts.open)(&home, ID).expect(agent), Entries::default());
    reader(&mut entries);
    let first = entries.all().to_vec();
    reader(&mut entries);
    assert!(first == entries.all(), "a second look at {agent}'s changes it");
    first
}

#[test]
fn each_transcript_gives_the_message_and_its_command() {
    for agent in AGENTS {
        let entries = read(agent, "chat", &Vec::new(), None);
        assert!(entries.iter().any(|it| it.role == ChatRole::User && it.text == "RUN: rm -rf ./build"), "{agent}");
        let call = entries.iter().find_map(|it| it.tool.as_ref()).expect(agent);
        assert_eq!((call.command.as_deref(), call.failed), (Some("rm -rf ./build"), false), "{agent}");
    }
}

/// In each sample a person denies two calls, a rule one, a person one that the hook holds, and the last is interrupted.
#[test]
fn each_transcript_tells_a_denied_call_from_an_interrupted_one() {
    for agent in AGENTS {
        let entries = read(agent, "stops", &Vec::new(), None);
        let calls = entries.iter().filter_map(|it| Some((it.tool.as_ref()?.denied, it.interrupted)));
        let expected = [(true, false), (true, false), (true, false), (true, false), (false, true)];
        assert_eq!(calls.collect::<Vec<_>>(), expected, "{agent}");
        assert!(entries.iter().all(|it| !it.text.contains("interrupted")), "{agent}");
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_damaged_transcript_gives_entries_in_order_and_of_a_bounded_size(
        agent in prop::sample::select(&AGENTS[..]),
        name in prop::sample::select(&["chat", "stops"][..]),
        damage in damage(),
        gap in prop::option::of((any::<Index>(), prop_oneof![1..4usize, Just(1 << 30)])),
    ) {
        for (index, entry) in read(agent, name, &damage, gap).into_iter().enumerate() {
            let tool = entry.tool.unwrap_or_default();
            let texts = [Some(entry.text), Some(tool.name), tool.command, tool.details, tool.result];
            prop_assert!(entry.index == index && texts.iter().flatten().all(|text| text.len() < MAX_ENTRY_BYTES));
        }
    }
}
