//! The conversation in the `messages` table of `state.db`.

use std::path::Path;

use rusqlite::Connection;
use sayso_protocol::ChatRole;
use serde_json::Value;

use crate::{
    parse_json,
    seam::describe::{self, list},
    transcript::{
        Entries, Reader, Transcripts,
        sources::{database, has_row, joined, within},
        tool,
    },
};

pub const TRANSCRIPTS: Transcripts = Transcripts { home: |run| run.home_folder("HERMES_HOME", ".hermes"), open };

/// How the texts start that Hermes writes in another's name.
const INJECTED: [&str; 5] = ["[System: ", "[System note: ", "[IMPORTANT: ", "[CONTEXT COMPACTION", "[CONTEXT SUMMARY]"];
/// Before content that is a list of blocks.
const BLOCKS: &str = "\0json:";

#[derive(Default)]
struct Message {
    role: String,
    content: String,
    calls: String,
    call_id: String,
    at: Option<i64>,
}

#[derive(Default)]
struct Taken {
    last_id: i64,
    count: i64,
}

fn open(home: &Path, id: &str) -> Option<Reader> {
    let mut databases = [home.into()].into_iter().chain(within(home.join("profiles"))).map(|it| it.join("state.db"));
    let path = databases.find(|path| has_row(path, "SELECT 1 FROM sessions WHERE id = ?", id))?;
    let (id, mut taken) = (id.to_string(), Taken::default());
    Some(database(path, move |database, entries| read_new(database, &id, &mut taken, entries)))
}

fn read_new(database: &Connection, id: &str, taken: &mut Taken, entries: &mut Entries) -> rusqlite::Result<()> {
    let kept = "SELECT count(*) FROM messages WHERE session_id = ? AND active AND id <= ?";
    // Undoing a turn, or compacting, writes the conversation anew.
    if database.query_row(kept, (id, taken.last_id), |row| row.get::<_, i64>(0))? != taken.count {
        *taken = Taken::default();
        entries.clear();
    }
    let mut query = database.prepare(
        "SELECT id, role, content, tool_calls, tool_call_id, timestamp FROM messages
         WHERE session_id = ? AND active AND id > ? ORDER BY id",
    )?;
    let mut rows = query.query((id, taken.last_id))?;
    while let Some(row) = rows.next()? {
        let [role, content, calls, call_id] = [1, 2, 3, 4].map(|column| row.get(column).unwrap_or_default());
        let at = row.get(5).ok().map(|seconds: f64| (seconds * 1000.0) as i64);
        take(&Message { role, content, calls, call_id, at }, entries);
        *taken = Taken { last_id: row.get(0)?, count: taken.count + 1 };
    }
    Ok(())
}

fn take(message: &Message, entries: &mut Entries) {
    let parse = |json: &str| parse_json(json.as_bytes()).unwrap_or_default();
    let text = message.content.strip_prefix(BLOCKS).map_or(message.content.clone(), |blocks| joined(&parse(blocks)));
    match message.role.as_str() {
        "tool" => {
            let (result, failed) = result(&text);
            entries.finish(&message.call_id, &result, failed);
        }
        _ if INJECTED.iter().any(|start| text.starts_with(start)) => {}
        "user" => entries.say(None, ChatRole::User, &text, message.at),
        "assistant" => entries.say(None, ChatRole::Agent, &text, message.at),
        _ => {}
    }
    for call in list(&parse(&message.calls)) {
        let field = |name: &str| call["function"][name].as_str().unwrap_or_default();
        let arguments = parse(field("arguments"));
        let command = arguments["command"].as_str().filter(|_| field("name") == "terminal");
        entries.call(call["id"].as_str().unwrap_or_default(), tool(field("name"), command, &arguments), message.at);
    }
}

/// Most tools give a JSON object, which notes for the model may follow.
fn result(text: &str) -> (String, bool) {
    let first = serde_json::Deserializer::from_str(text).into_iter::<Value>().next().and_then(Result::ok);
    let Some(result) = first.filter(Value::is_object) else { return (text.into(), false) };
    let error = describe::text(&result["error"]);
    let failed = error.is_some() || result["exit_code"].as_i64().is_some_and(|code| code != 0);
    let shown = match result["output"].is_string() || error.is_some() {
        true => describe::text(&result["output"]).into_iter().chain(error).collect::<Vec<_>>().join("\n"),
        false => describe::arguments(&result).unwrap_or_default(),
    };
    (shown, failed)
}
