//! The form in which a text reaches Gemini CLI as a message, and how its records show that it did.

use std::path::{Path, PathBuf};

use sayso_protocol::{Refusal, holder::Screen};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::settings::Settings;
use crate::{
    Message, Typing,
    screen::reading::squeezed,
    transcript::{growing_file::JsonLines, sources::texts},
};

/// Gemini CLI trims a text before it looks for a command, so a space protects nothing. The word joiner has no width and
/// no meaning, and it is not trimmed.
pub const GUARD: char = '\u{2060}';
/// The commands that the tested version always has, with their other names.
const COMMANDS: &str = "about agents auth background bg bug bug-memory chat clear commands compact compress copy corgi \
    dir directory docs editor exit export-session extensions footer gemma help hooks ide init mcp memory model new \
    permissions plan policies privacy quit resume rewind settings setup-github shortcuts skills stats statusline \
    summarize tasks terminal-setup theme tools usage vim";
/// A longer paste shows as `[Pasted Text: 6 lines]` or `[Pasted Text: 501 chars]`.
pub const MAX_SHOWN_LINES: usize = 5;
const MAX_SHOWN_UNITS: usize = 500;
/// So much of a message's end is looked for in the box, and of its start in the queue. It fits at any width.
const SOUGHT_CHARS: usize = 16;
/// Gemini CLI takes an Enter within 40 ms of a paste for a line break.
const PAUSE_MS: u64 = 150;
/// The messages that wait for the turn's end are listed under this heading.
const QUEUE_HEADING: &str = "  Queued (press";
const MAX_LISTED: usize = 3;

/// A first `/` can start a command, and a paste of nothing but paths is rewritten as mentions of those files.
pub fn wrap(text: &str, cwd: &Path) -> String {
    let text = text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'));
    let exists = |path: &str| cwd.join(path).exists();
    let is_paths = exists(text) || shlex::split(text).is_some_and(|words| words.iter().all(|word| exists(word)));
    let starts_plainly = text.starts_with(|c: char| c != '/' && (c.is_ascii_graphic() || c.is_alphanumeric()));
    // It drops some invisible characters, so one of those could hide a slash.
    let hides_slash = !starts_plainly && text.chars().find(char::is_ascii_graphic) == Some('/');
    if is_paths || hides_slash { format!("{GUARD}{text}") } else { text.into() }
}

/// Gemini CLI gives a command that it does not know to the model as prose, so only known ones pass.
pub fn wrap_command(text: &str, settings: Option<&Settings>) -> Result<String, Refusal> {
    let word = text.split_whitespace().next().unwrap_or_default();
    let name = word.strip_prefix('/').unwrap_or(word);
    if COMMANDS.split(' ').any(|known| known == name) || settings.is_some_and(|it| it.has_command(name)) {
        return Ok(text.trim().into());
    }
    Err(Refusal::bad_request(format!("{word} is no command of Gemini CLI's that sayso knows; attach to type it")))
}

pub fn typing(message: &Message) -> Typing {
    let text = &message.wrapped;
    // Without the space, Enter would complete a last `@name` or eat a last backslash. A bare command has it completed.
    let pasted = if message.is_command && !text.contains(' ') { text.clone() } else { format!("{text} ") };
    let shown_end = match (pasted.split('\n').count(), pasted.encode_utf16().count()) {
        (lines, _) if lines > MAX_SHOWN_LINES => format!("{lines} lines]"),
        (_, units) if units > MAX_SHOWN_UNITS => "chars]".into(),
        // The mention of an image is drawn in short.
        _ if text.contains('@') => String::new(),
        _ => plain(text.chars().rev()).chars().rev().collect(),
    };
    let shown_end = Some(shown_end).filter(|end| !end.trim().is_empty());
    Typing { shown_end, pause_ms: PAUSE_MS, ..Typing::paste(&pasted) }
}

/// Gives the first few characters, as far as they are sure to be drawn as they are.
fn plain(characters: impl Iterator<Item = char>) -> String {
    characters.take_while(|c| c.is_ascii_graphic() || *c == ' ').take(SOUGHT_CHARS).collect()
}

/// Gives the rows that list the messages which wait for the turn's end.
fn queue(screen: &Screen) -> impl Iterator<Item = &String> {
    let heading = screen.rows.iter().rposition(|row| row.starts_with(QUEUE_HEADING));
    screen.rows.iter().skip(heading.map_or(usize::MAX, |at| at + 1)).take_while(|row| row.starts_with("    "))
}

/// Says whether one more message would not be listed.
pub fn is_queue_full(screen: &Screen) -> bool {
    queue(screen).count() >= MAX_LISTED
}

/// Says whether the message is the newest of those that wait for the turn's end.
pub fn is_queued(message: &Message, screen: &Screen) -> bool {
    let start = squeezed([plain(message.wrapped.trim_start_matches(GUARD).chars())]);
    queue(screen).last().is_some_and(|row| squeezed([row.replace(GUARD, "")]).starts_with(&start))
}

/// Where Gemini CLI's records stood before a message.
#[derive(Default, Serialize, Deserialize)]
pub struct Mark {
    /// The journal of hooks and the transcript, each with its length.
    files: Vec<(PathBuf, u64)>,
    /// A turn was running, so the message goes into Gemini CLI's own queue.
    pub in_mid_turn: bool,
}

impl Mark {
    pub fn new(files: impl IntoIterator<Item = PathBuf>, in_mid_turn: bool) -> Self {
        let measured = |file: PathBuf| (file.clone(), file.metadata().map_or(0, |it| it.len()));
        Self { files: files.into_iter().map(measured).collect(), in_mid_turn }
    }

    pub fn has_records(&self) -> bool {
        !self.files.is_empty()
    }

    /// Says whether a prompt with the message has been recorded since. The hook comes first, but it can be turned off.
    pub fn is_followed_by(&self, message: &Message) -> bool {
        self.files.iter().any(|(file, length)| {
            JsonLines::from_byte(file.clone(), *length).read_new().any(|line| holds(&prompt(&line), &message.wrapped))
        })
    }
}

fn prompt(line: &Value) -> String {
    match line["hook_event_name"].as_str() {
        Some("BeforeAgent") => line["prompt"].as_str().unwrap_or_default().into(),
        None if line["type"] == "user" => texts(&line["content"]).collect(),
        _ => String::new(),
    }
}

/// Gemini CLI joins queued messages, rewrites mentions, adds files and drops some characters. So a prompt holds a
/// message if it has its other words in order.
fn holds(prompt: &str, message: &str) -> bool {
    let visible = |text: &str| text.chars().filter(char::is_ascii_graphic).collect::<String>();
    let (whole, mut words) = (visible(prompt), message.split_whitespace().filter(|word| !word.contains('@')));
    let rest = words.try_fold(whole.as_str(), |rest, word| Some(rest.split_once(&visible(word))?.1));
    !prompt.is_empty() && rest.is_some()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{super::settings::tests::with_files, *};
    use crate::testing::messages::as_lines;

    fn message(text: &str) -> Message {
        Message { id: String::new(), text: text.into(), wrapped: text.into(), is_command: false }
    }

    #[test]
    fn only_a_text_that_would_be_a_command_or_a_mention_is_guarded() {
        let shop = tempfile::tempdir().unwrap();
        ["a b", "c"].iter().for_each(|name| std::fs::write(shop.path().join(name), "").unwrap());
        for text in ["/api fails", " \n/clear", "\u{feff}/clear", "\u{200e}/clear", "a b", "c 'a b'"] {
            assert!(wrap(text, shop.path()).starts_with(GUARD), "{text:?}");
        }
        for text in ["!touch x", "c is stale", "日本語 a/b", "then\n/exit"] {
            assert_eq!(wrap(text, shop.path()), text);
        }
    }

    #[test]
    fn a_command_passes_if_it_is_built_in_or_the_users() {
        let files =
            [("commands/git/review.toml", ""), ("extensions/a/commands/ship.toml", ""), ("skills/b/SKILL.md", "")];
        with_files(&files, |settings| {
            let passes = |text| wrap_command(text, Some(settings)).is_ok();
            assert!(["/clear", "/hooks disable a", "/git:review now", "/ship", "/b"].into_iter().all(passes));
            assert!(!["/api returns 500", "/review", "/"].into_iter().any(passes));
        });
    }

    #[test]
    fn only_the_newest_message_of_the_queue_counts() {
        let rows =
            [" > one", "  Queued (press ↑ to edit):", "    two", "    three and mo…", " ⠙ Thinking...", "    one"];
        let screen = Screen { rows: rows.map(String::from).into(), ..Screen::default() };
        assert_eq!(["one", "two", "three\nand more"].map(|it| is_queued(&message(it), &screen)), [false, false, true]);
        assert!(!is_queue_full(&screen) && !is_queued(&message("one"), &Screen::default()));
    }

    #[test]
    fn only_a_prompt_after_the_mark_is_a_receipt() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut lines = vec![json!({"hook_event_name": "BeforeAgent", "prompt": "earlier"})];
        std::fs::write(&file, as_lines(&lines)).unwrap();
        let mark = Mark::new([file.path().into()], false);
        lines.push(json!({"hook_event_name": "BeforeAgent", "prompt": "one\n\nread @src/a.rs again--- Content"}));
        lines.push(json!({"type": "user", "content": [{"text": "unhooked"}]}));
        lines.push(json!({"hook_event_name": "AfterAgent", "prompt": "earlier"}));
        std::fs::write(&file, as_lines(&lines)).unwrap();
        let texts = ["one", "read @a.rs again", "unhooked", "earlier", "again read"];
        assert_eq!(texts.map(|text| mark.is_followed_by(&message(text))), [true, true, true, false, false]);
    }
}
