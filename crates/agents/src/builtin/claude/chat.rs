//! The conversation in `projects/FOLDER/ID.jsonl`.

use sayso_protocol::ChatRole;
use serde_json::Value;

use super::tools;
use crate::{
    seam::describe::list,
    transcript::{
        Entries, Transcripts,
        sources::{joined, json_lines, name_ends_with, tagged, texts, within},
        time, tool,
    },
};

pub const TRANSCRIPTS: Transcripts = Transcripts {
    home: |run| run.home_folder("CLAUDE_CONFIG_DIR", ".claude").join("projects"),
    open: |home, id| {
        let name = format!("/{id}.jsonl");
        Some(json_lines(within(home.into()).flat_map(within).find(|file| name_ends_with(file, &name))?, take))
    },
};

/// How the texts start that Claude Code writes in the user's name.
const INJECTED: [&str; 6] = [
    "<system-reminder>",
    "<local-command-",
    "<bash-stdout>",
    "<task-notification>",
    "<ide_",
    "[Request interrupted by user",
];

fn take(line: &Value, entries: &mut Entries) {
    if ["isSidechain", "isMeta", "isCompactSummary"].iter().any(|flag| line[flag] == true) {
        return;
    }
    let (content, at, attachment) = (&line["message"]["content"], time(&line["timestamp"]), &line["attachment"]);
    let is_human = |origin: &Value| origin["kind"].as_str().is_none_or(|kind| kind == "human");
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
            }
            _ => {}
        }
    }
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
            text.split_inclusive('\n').filter(|line| !(line.starts_with('<') && is_wrapping(line))).collect()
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
