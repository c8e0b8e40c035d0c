//! The conversation in `projects/FOLDER/ID.jsonl`.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use sayso_protocol::ChatRole;
use serde_json::Value;

use super::{
    tools,
    transcript::{self, INTERRUPTED},
    wording,
};
use crate::{
    Ending,
    seam::describe::list,
    transcript::{
        Entries, Transcripts,
        growing_file::JsonLines,
        sources::{joined, name_ends_with, tagged, texts, within},
        time, tool,
    },
};

pub const TRANSCRIPTS: Transcripts = Transcripts {
    home: |run| run.home_folder("CLAUDE_CONFIG_DIR", ".claude").join("projects"),
    open: |home, id| {
        let (mut lines, mut turns) = (JsonLines::new(file(home, id)?), Turns::default());
        Some(Box::new(move |entries| lines.read_new().for_each(|line| turns.take(&line, entries))))
    },
};

fn file(home: &Path, id: &str) -> Option<PathBuf> {
    let name = format!("/{id}.jsonl");
    within(home.into()).flat_map(within).find(|file| name_ends_with(file, &name))
}

/// Says whether there is a conversation to resume. A file may hold nothing but settings and sums.
pub fn has_messages(home: &Path, id: &str) -> bool {
    file(home, id).is_some_and(|file| JsonLines::new(file).read_new().any(|line| line["type"] == "user"))
}

/// For each prompt, by the line that it follows, how many entries came before it.
#[derive(Default)]
struct Turns(HashMap<Option<String>, usize>);

impl Turns {
    /// A prompt that follows the same line as an earlier one takes its place, because that turn was undone.
    fn take(&mut self, line: &Value, entries: &mut Entries) {
        let parent = line.get("parentUuid").filter(|_| line["isSidechain"] != true);
        if let Some(parent) = parent.filter(|_| transcript::prompt(line).is_some()) {
            let before = *self.0.entry(parent.as_str().map(Into::into)).or_insert(entries.all().len());
            entries.truncate(before);
        }
        take(line, entries);
    }
}

/// How the texts start that Claude Code writes in the user's name.
const INJECTED: [&str; 6] =
    ["<system-reminder>", "<local-command-", "<bash-stdout>", "<task-notification>", "<ide_", INTERRUPTED];

fn take(line: &Value, entries: &mut Entries) {
    if line["isMeta"] == true && line["isSidechain"] != true {
        restore_image_paths(&line["message"]["content"], entries);
    }
    if ["isSidechain", "isMeta", "isCompactSummary"].iter().any(|flag| line[flag] == true) {
        return;
    }
    let (content, at, attachment) = (&line["message"]["content"], time(&line["timestamp"]), &line["attachment"]);
    let is_human = |origin: &Value| origin["kind"].as_str().is_none_or(|kind| kind == "human");
    if transcript::is_interrupt(line) && !entries.ends_in_denial() {
        entries.interrupt(None);
    }
    match line["type"].as_str() {
        Some("user") if is_human(&line["origin"]) => entries.say(None, ChatRole::User, &typed(content), at),
        // A message that was sent during a turn.
        Some("attachment") if attachment["type"] == "queued_command" && is_human(&attachment["origin"]) => {
            entries.say(None, ChatRole::User, &typed(&attachment["prompt"]), at);
        }
        Some("assistant") if line["message"]["model"] != "<synthetic>" || line["isApiErrorMessage"] == true => {
            entries.say(None, ChatRole::Agent, &joined(content), at);
        }
        _ => {}
    }
    for block in list(content) {
        let field = |name: &str| block[name].as_str().unwrap_or_default();
        match field("type") {
            "tool_use" => {
                let command = tools::command(field("name"), &block["input"]);
                entries.call(field("id"), tool(field("name"), command, &block["input"]), at);
            }
            "tool_result" => {
                let result = joined(&block["content"]);
                let shown =
                    result.rsplit_once("\n<system-reminder>").filter(|_| result.trim_end().ends_with("reminder>"));
                entries.finish(field("tool_use_id"), shown.map_or(&result, |it| it.0), block["is_error"] == true);
                if transcript::call_end(line)
                    .is_some_and(|it| matches!(it.ending, Ending::RefusedAtDesk | Ending::Stopped))
                {
                    entries.deny(field("tool_use_id"));
                }
            }
            _ => {}
        }
    }
}

/// Puts back the paths of the last message's images. Claude Code starts the message with a mark for each, and names
/// the paths in the line that follows.
fn restore_image_paths(content: &Value, entries: &mut Entries) -> Option<()> {
    let paths: Vec<_> =
        texts(content).filter_map(|text| text.strip_prefix("[Image: source: ")?.strip_suffix(']')).collect();
    let message = entries.all().last().filter(|entry| entry.role == ChatRole::User && !paths.is_empty())?.clone();
    let words = (paths.iter())
        .try_fold(&*message.text, |rest, _| Some(rest.strip_prefix("[Image #")?.split_once(']')?.1.trim_start()))?;
    entries.truncate(message.index);
    entries.say(None, ChatRole::User, &format!("{words}\n{}", paths.join("\n")), message.at);
    Some(())
}

/// A message as the user typed it.
fn typed(content: &Value) -> String {
    let as_typed = |text: &str| match (tagged(text, "command-name"), tagged(text, "bash-input")) {
        (Some(name), _) if text.starts_with("<command-") => {
            format!("{name} {}", tagged(text, "command-args").unwrap_or_default())
        }
        (_, Some(command)) if text.starts_with("<bash-input>") => format!("!{command}"),
        _ => {
            let is_wrapping = |line: &&str| line.trim_start_matches(['<', '/']).starts_with("pasted_content");
            wording::unescaped(text)
                .split_inclusive('\n')
                .filter(|line| !(line.starts_with('<') && is_wrapping(line)))
                .collect()
        }
    };
    let own = texts(content).filter(|text| !INJECTED.iter().any(|start| text.starts_with(start)));
    own.map(as_typed).collect::<Vec<_>>().join("\n")
}

#[test]
fn only_what_the_user_typed_is_the_users() {
    use serde_json::json;
    let user = |text: &str| json!({"type": "user", "message": {"content": text}});
    let mut entries = Entries::default();
    for line in [
        user("<command-name>/model</command-name>\n<command-args>small</command-args>"),
        user("<local-command-stdout>Set</local-command-stdout>"),
        json!({"type": "user", "isMeta": true, "message": {"content": "Caveat"}}),
        json!({"type": "user", "origin": {"kind": "task-notification"}, "message": {"content": "Done"}}),
        json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "also this"}}),
        json!({"type": "of-a-later-version", "message": 7}),
        json!([]),
    ] {
        take(&line, &mut entries);
    }
    assert_eq!(entries.all().iter().map(|it| it.text.as_str()).collect::<Vec<_>>(), ["/model small", "also this"]);
}

#[test]
fn a_turn_that_was_undone_leaves_the_chat() {
    let (mut turns, mut entries) = (Turns::default(), Entries::default());
    for (parent, text) in [(None, "one"), (Some("a"), "two"), (Some("b"), "three"), (Some("a"), "two again")] {
        let line = serde_json::json!({"type": "user", "parentUuid": parent, "message": {"content": text}});
        turns.take(&line, &mut entries);
    }
    assert_eq!(entries.all().iter().map(|it| it.text.as_str()).collect::<Vec<_>>(), ["one", "two again"]);
}

#[test]
fn an_image_keeps_its_path() {
    use serde_json::json;
    for (recorded, paths, shown) in [
        ("[Image #1] [Image #2] Why red?", &["/a.png", "/b c.png"][..], "Why red?\n/a.png\n/b c.png"),
        ("[Image #3]", &["/a.png"], "/a.png"),
        ("Is [Image #4] red?", &["/a.png"], "Is [Image #4] red?"),
    ] {
        let sources: Vec<_> = paths.iter().map(|path| json!({"text": format!("[Image: source: {path}]")})).collect();
        let mut entries = Entries::default();
        take(&json!({"type": "user", "message": {"content": recorded}}), &mut entries);
        take(&json!({"type": "user", "isMeta": true, "message": {"content": sources}}), &mut entries);
        assert_eq!(entries.all().iter().map(|it| it.text.as_str()).collect::<Vec<_>>(), [shown]);
    }
}
