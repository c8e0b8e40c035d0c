//! Tells what the user said from what Hermes writes in the user's or the model's name.

/// How the messages start that are wholly Hermes's own.
const INJECTED: [&str; 11] = [
    "[System: ",
    "[System note: ",
    "[IMPORTANT: ",
    "[CONTEXT COMPACTION",
    "[CONTEXT SUMMARY]",
    "[ASYNC DELEGATION ",
    "[Continuing toward your standing goal]",
    "[Your active task list was preserved",
    "You just executed tool calls but returned an empty response.",
    "You've reached the maximum number of tool-calling iterations allowed.",
    "Continue from the compressed conversation context above.",
];
/// How the reply starts with which Hermes closes an interrupted turn.
pub const INTERRUPTED: &str = "Operation interrupted";
/// How the paragraphs start that Hermes puts before a message.
const NOTES: [&str; 2] = ["[Note: model was just switched", "[USER INITIATED SKILLS RELOAD:"];
/// These begin what Hermes puts after a message.
const APPENDICES: [&str; 2] = ["\n\n--- Context Warnings ---\n", "\n\n--- Attached Context ---\n"];
/// What stands in for the words of a message that had only an image.
const NO_WORDS: [&str; 2] = ["[User attached image: ", "What do you see in this image?"];

pub fn is_injected(text: &str) -> bool {
    INJECTED.iter().any(|start| text.starts_with(start))
}

/// Gives a message as it was typed. Hermes turns a path at its start into an attachment, which becomes a path again.
pub fn as_typed(stored: &str) -> String {
    let mut text = APPENDICES.iter().fold(stored, |text, start| text.split_once(start).map_or(text, |it| it.0));
    let mut paths = Vec::new();
    while let Some((path, rest)) = opening(text) {
        paths.extend(path);
        text = rest.trim_start_matches('\n');
    }
    if let Some((words, hints)) = text.split_once("\n\n[Image attached at: ") {
        paths.extend(hints.lines().filter_map(|it| it.trim_start_matches("[Image attached at: ").strip_suffix(']')));
        text = words;
    }
    let has_words = paths.is_empty() || !NO_WORDS.iter().any(|start| text.starts_with(start));
    paths.into_iter().chain(has_words.then_some(text)).collect::<Vec<_>>().join(" ")
}

/// If the text opens with words of Hermes's, gives the file that they name and what follows them.
fn opening(text: &str) -> Option<(Option<&str>, &str)> {
    if NOTES.iter().any(|start| text.starts_with(start)) {
        return text.split_once("]\n\n").map(|(_, rest)| (None, rest));
    }
    let described = || text.strip_prefix("[The user attached an image")?.split_once(" image_url: ").map(|it| it.1);
    let (path, rest) = text.strip_prefix("[User attached file: ").or_else(described)?.split_once(']')?;
    Some((Some(path), rest))
}

#[test]
fn a_message_loses_what_hermes_added_and_keeps_its_files() {
    let seen = "[The user attached an image. Here's what it contains:\nA [red] cart]\n\
                [If you need a closer look, use vision_analyze with image_url: /u/a.png]\n\n";
    for (stored, typed) in [
        (format!("{seen}Why red?"), "/u/a.png Why red?"),
        (format!("{seen}[User attached image: a.png]"), "/u/a.png"),
        ("Why red?\n\n[Image attached at: /u/a.png]".into(), "/u/a.png Why red?"),
        ("[User attached file: /u/a.txt]\nSum it".into(), "/u/a.txt Sum it"),
        ("[Note: model was just switched from a to b.]\n\nGo on".into(), "Go on"),
        ("Read it\n\n--- Attached Context ---\n\nThe file".into(), "Read it"),
        ("[Note: mine] What do you see in this image?".into(), "[Note: mine] What do you see in this image?"),
    ] {
        assert_eq!(as_typed(&stored), typed);
    }
}
