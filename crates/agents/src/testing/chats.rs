//! What must hold of every agent's transcript, whole and damaged.
//!
//! An agent's sample `chat` has the message `RUN: rm -rf ./build`, and that command. In its sample `stops` a person
//! denies two calls, a rule one, a person one that the hook holds, and the last is interrupted.

use std::{
    fs,
    path::{Path, PathBuf},
};

use proptest::{prelude::*, sample::Index, test_runner::TestRunner};
use rusqlite::Connection;
use sayso_protocol::{ChatEntry, ChatRole};
use serde_json::Value;

use super::{
    messages::{Damage, as_lines, damage, damaged, sample},
    seeded,
};
use crate::{Catalogue, transcript::Entries};

/// It stands in for `ID` in the names of files and in tables.
const ID: &str = "12345678";
/// The largest text, and its note of what is left out.
const MAX_ENTRY_BYTES: usize = 65 << 10;
const DAMAGED_CASES: u32 = 30;

/// A sample that is to be laid out as its agent keeps it.
pub struct Transcript<'a> {
    pub agent: &'a str,
    pub name: &'a str,
    pub damage: Damage,
    /// A transcript that is one file lacks these bytes.
    gap: Option<(Index, usize)>,
    pub folder: &'a Path,
}

impl Transcript<'_> {
    pub fn messages(&self) -> Vec<Value> {
        damaged(sample(&format!("{}/{}", self.agent, self.name)), &self.damage)
    }

    /// Writes the sample as it is, and gives the folder.
    pub fn write_lines(&self, name: &str) -> PathBuf {
        self.write(name, as_lines(&self.messages()))
    }

    /// Gives the folder.
    pub fn write(&self, name: &str, text: String) -> PathBuf {
        let (path, mut bytes) = (self.folder.join(name.replace("ID", ID)), text.into_bytes());
        if let Some((at, length)) = self.gap.map(|(at, length)| (at.index(bytes.len()), length)) {
            bytes.drain(at..bytes.len().min(at + length));
        }
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, bytes)).unwrap();
        self.folder.into()
    }

    /// Makes a database, and inserts the id and each message. Gives the folder.
    pub fn fill(&self, name: &str, tables: &str, insert: &str) -> PathBuf {
        let database = Connection::open(self.folder.join(name)).unwrap();
        database.execute_batch(&format!("PRAGMA synchronous = OFF; {}", tables.replace("ID", ID))).unwrap();
        for message in self.messages() {
            database.execute(insert, (ID, message.to_string())).unwrap();
        }
        self.folder.into()
    }
}

/// `lay_out` gives the place in which the agent's reader is to look.
pub fn check(agent: &str, lay_out: impl Fn(&Transcript) -> PathBuf) {
    let transcripts = Catalogue::built_in().get(agent).unwrap().transcripts().unwrap();
    let read = |name: &str, damage, gap| {
        let folder = tempfile::tempdir().unwrap();
        let home = lay_out(&Transcript { agent, name, damage, gap, folder: folder.path() });
        let (mut reader, mut entries) = ((transcripts.open)(&home, ID).expect("a reader"), Entries::default());
        reader(&mut entries);
        let first = entries.all().to_vec();
        reader(&mut entries);
        assert!(first == entries.all(), "a second look changes it");
        first
    };
    gives_the_message_and_its_command(&read("chat", Vec::new(), None));
    tells_a_denied_call_from_an_interrupted_one(&read("stops", Vec::new(), None));
    let gap = prop::option::of((any::<Index>(), prop_oneof![1..4usize, Just(1 << 30)]));
    let cases = (prop::sample::select(&["chat", "stops"][..]), damage(), gap);
    let outcome = TestRunner::new(seeded(DAMAGED_CASES))
        .run(&cases, |(name, damage, gap)| is_in_order_and_of_a_bounded_size(read(name, damage, gap)));
    outcome.unwrap();
}

fn gives_the_message_and_its_command(entries: &[ChatEntry]) {
    assert!(entries.iter().any(|it| it.role == ChatRole::User && it.text == "RUN: rm -rf ./build"));
    let call = entries.iter().find_map(|it| it.tool.as_ref()).expect("a call");
    assert_eq!((call.command.as_deref(), call.failed), (Some("rm -rf ./build"), false));
}

fn tells_a_denied_call_from_an_interrupted_one(entries: &[ChatEntry]) {
    let calls = entries.iter().filter_map(|it| Some((it.tool.as_ref()?.denied, it.interrupted)));
    let expected = [(true, false), (true, false), (true, false), (true, false), (false, true)];
    assert_eq!(calls.collect::<Vec<_>>(), expected);
    assert!(entries.iter().all(|it| !it.text.contains("interrupted")));
}

fn is_in_order_and_of_a_bounded_size(entries: Vec<ChatEntry>) -> Result<(), TestCaseError> {
    for (index, entry) in entries.into_iter().enumerate() {
        let tool = entry.tool.unwrap_or_default();
        let texts = [Some(entry.text), Some(tool.name), tool.command, tool.details, tool.result];
        prop_assert!(entry.index == index && texts.iter().flatten().all(|text| text.len() < MAX_ENTRY_BYTES));
    }
    Ok(())
}
