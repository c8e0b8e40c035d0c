//! The conversation in the history file, which is Markdown. It has no times, and no output of commands.

use sayso_protocol::ChatRole;
use serde_json::Value;

use super::HISTORY;
use crate::transcript::{Entries, Transcripts, sources::on_change, tool};

pub const TRANSCRIPTS: Transcripts = Transcripts {
    home: |run| run.places.folder.join(HISTORY),
    open: |history, _| {
        let history = history.to_path_buf();
        Some(on_change(vec![history.clone()], move |entries| {
            let bytes = history.is_file().then(|| std::fs::read(&history).ok())??;
            take(&String::from_utf8_lossy(&bytes), entries);
            Some(())
        }))
    },
};

/// Aider ends the user's lines and its own with this, which tells them from the model's headings and quotes.
const LINE_END: &str = "  ";
const INTERRUPTED: &str = "^C again to exit";

enum Block {
    User(String),
    Model(String),
    Own(String),
}

fn take(history: &str, entries: &mut Entries) {
    let blocks = blocks(history);
    for (index, block) in blocks.iter().enumerate() {
        let key = index.to_string();
        let note = match block {
            Block::Own(note) => note,
            Block::User(text) | Block::Model(text) => {
                let role = if matches!(block, Block::User(_)) { ChatRole::User } else { ChatRole::Agent };
                entries.say(Some(&key), role, text, None);
                continue;
            }
        };
        if note == INTERRUPTED {
            entries.interrupt(Some(&key));
        }
        let answer = note.strip_prefix("Run shell command").and_then(|question| question.rsplit_once(": "));
        let (call, result, is_denied) = match (answer, &blocks[..index]) {
            (Some((_, answer)), [.., Block::Own(subject)]) if answer.starts_with(['n', 'd', 's']) => {
                (tool("shell", Some(subject), &Value::Null), "declined", true)
            }
            _ if let Some(command) = note.strip_prefix("Running ") => {
                (tool("shell", Some(command), &Value::Null), "", false)
            }
            _ if let Some(path) = note.strip_prefix("Applied edit to ") => {
                (tool("edit", None, &path.into()), "", false)
            }
            _ if let Some(commit) = note.strip_prefix("Commit ") => (tool("commit", None, &commit.into()), "", false),
            _ => continue,
        };
        entries.call(&key, call, None);
        entries.finish(&key, result, false);
        if is_denied {
            entries.deny(&key);
        }
    }
}

fn blocks(history: &str) -> Vec<Block> {
    let (mut blocks, mut last_line) = (Vec::new(), "");
    let mut lines = history.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
    while let Some(line) = lines.next() {
        let marked = |mark: &str| line.strip_prefix(mark)?.strip_suffix(LINE_END);
        match (marked("#### "), blocks.last_mut()) {
            _ if line.starts_with("# aider chat started at ") => blocks.push(Block::Own(String::new())),
            (Some(more), Some(Block::User(text))) if !last_line.is_empty() => text.extend(["\n", more]),
            (Some(text), _) => blocks.push(Block::User(text.into())),
            _ if let Some(note) = marked("> ") => blocks.push(Block::Own(note.into())),
            _ if line == ">  " => blocks.push(Block::Own(String::new())),
            // A note of several lines has one mark and one end, and follows another note.
            (_, Some(Block::Own(_))) if line.starts_with("> ") && !last_line.is_empty() => {
                let mut note = line["> ".len()..].to_string();
                while !note.ends_with(LINE_END)
                    && let Some(more) = lines.next()
                {
                    note.extend(["\n", more]);
                }
                blocks.push(Block::Own(note.trim_end().into()));
            }
            (_, Some(Block::Model(text))) => text.extend(["\n", line]),
            _ if line.is_empty() => {}
            _ => blocks.push(Block::Model(line.into())),
        }
        last_line = line;
    }
    blocks
}

#[test]
fn the_models_headings_and_quotes_stay_the_models() {
    let history = "\n#### one  \n####   \n#### two  \n\n#### Plan\n> quoted\n\n> Tokens: 1  \n> ls\npwd  \n\
                   > Run shell commands? (Y)es/(N)o [Yes]: n  \n";
    let mut entries = Entries::default();
    take(history, &mut entries);
    assert_eq!(entries.all().iter().map(|it| &*it.text).collect::<Vec<_>>(), ["one\n\ntwo", "#### Plan\n> quoted", ""]);
    assert_eq!(
        entries.all()[2].tool.as_ref().map(|it| (it.command.as_deref(), it.failed)),
        Some((Some("ls\npwd"), true))
    );
}

#[test]
fn its_transcript_is_read_whole_and_damaged() {
    use crate::testing::messages::{damaged, sample_text};

    crate::testing::chats::check("aider", |it| {
        let lines = sample_text(&format!("aider/{}.md", it.name)).lines().map(serde_json::Value::from).collect();
        let text = damaged(lines, &it.damage).iter().map(|it| format!("{}\n", it.as_str().unwrap_or("> "))).collect();
        it.write("chat.md", text).join("chat.md")
    });
}
