//! The conversation in the `messages` table of `state.db`.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use sayso_protocol::ChatRole;
use serde_json::Value;

use super::wording;
use crate::{
    parse_json,
    screen::reading::squeezed,
    seam::describe::{self, list},
    transcript::{
        Entries, Reader, Transcripts, is_saysos_refusal, noted_home,
        sources::{database, has_row, joined, open_database, within},
        tool,
    },
};

pub const TRANSCRIPTS: Transcripts = Transcripts { home: |run| run.home_folder("HERMES_HOME", ".hermes"), open };

/// Before content that is a list of blocks.
const BLOCKS: &str = "\0json:";

/// The result of a call that was asked about is looked for among so many of the newest messages.
const RECENT_MESSAGES: i64 = 200;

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

/// Gives the place of each profile's database.
fn databases(home: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    [home.into()].into_iter().chain(within(home.join("profiles"))).map(|it| it.join("state.db"))
}

pub fn has_messages(home: &Path, id: &str) -> bool {
    databases(home).any(|path| has_row(&path, "SELECT 1 FROM messages WHERE session_id = ?", id))
}

/// Gives each database that this session may write to, with the id of its newest message.
pub fn ends(session_folder: &Path) -> Vec<(String, i64)> {
    let newest =
        |path: &Path| open_database(path)?.query_row("SELECT max(id) FROM messages", [], |row| row.get(0)).ok();
    let all = noted_home(session_folder).into_iter().flat_map(|home| databases(&home));
    all.map(|path| (path.to_string_lossy().into(), newest(&path).unwrap_or(0))).collect()
}

/// Says whether the user has said this since the databases ended there. It is `None` if none of them can be read.
pub fn has_message_since(ends: &[(String, i64)], text: &str) -> Option<bool> {
    // Hermes takes a reference such as `@file:a` out of the text.
    let words = || text.split_whitespace().filter(|word| !word.contains('@'));
    let has = |(path, end): &(String, i64)| {
        let database = open_database(Path::new(path))?;
        let mut query = database.prepare("SELECT content FROM messages WHERE id > ? AND role = 'user'").ok()?;
        let mut said = query.query_map([end], |row| row.get::<_, String>(0)).ok()?.flatten();
        Some(said.any(|said| words().all(|word| said.contains(word))))
    };
    ends.iter().filter_map(has).reduce(|one, other| one || other)
}

/// Says whether this command was let through, once a result for it has been stored after that moment.
pub fn was_allowed(session_folder: &Path, command: &str, since_ms: i64) -> Option<bool> {
    let results = "SELECT made.value ->> '$.function.arguments' ->> 'command', result.content
        FROM messages result JOIN messages asking ON asking.session_id = result.session_id AND asking.id < result.id
        JOIN json_each(asking.tool_calls) made ON made.value ->> 'id' = result.tool_call_id
        WHERE result.id > (SELECT max(id) FROM messages) - ? AND result.timestamp * 1000 >= ? ORDER BY result.id";
    databases(&noted_home(session_folder)?).find_map(|path| {
        let database = open_database(&path)?;
        let mut query = database.prepare(results).ok()?;
        let rows = query.query_map((RECENT_MESSAGES, since_ms), |row| <(String, String)>::try_from(row)).ok()?;
        // The panel wraps a command at any place.
        let (_, result) = rows.flatten().find(|(ran, _)| squeezed([ran]) == squeezed([command]))?;
        Some(fields(&result)?["status"] != "blocked")
    })
}

fn open(home: &Path, id: &str) -> Option<Reader> {
    let path = databases(home).find(|path| has_row(path, "SELECT 1 FROM sessions WHERE id = ?", id))?;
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
            if fields(&text).is_some_and(|result| is_refusal(&result)) {
                entries.deny(&message.call_id);
            }
            if is_cut_short(&text) {
                entries.interrupt(None);
            }
        }
        "assistant" if text.starts_with(wording::INTERRUPTED) => entries.interrupt(None),
        _ if wording::is_injected(&text) => {}
        "user" => entries.say(None, ChatRole::User, &wording::as_typed(&text), message.at),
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
fn fields(result: &str) -> Option<Value> {
    serde_json::Deserializer::from_str(result).into_iter().next()?.ok().filter(Value::is_object)
}

fn is_refusal(result: &Value) -> bool {
    result["status"] == "blocked" || result["error"].as_str().is_some_and(is_saysos_refusal)
}

/// Says whether an interrupt ended the call that has this result.
fn is_cut_short(result: &str) -> bool {
    let was_killed = |it: Value| it["exit_code"] == 130 && it["output"].to_string().contains("[Command interrupted");
    result.starts_with("[Tool execution cancelled") || fields(result).is_some_and(was_killed)
}

fn result(text: &str) -> (String, bool) {
    let Some(result) = fields(text) else { return (text.into(), false) };
    let error = describe::text(&result["error"]);
    let failed = error.is_some() || result["exit_code"].as_i64().is_some_and(|code| code != 0);
    let shown = match result["output"].is_string() || error.is_some() {
        true => describe::text(&result["output"]).into_iter().chain(error).collect::<Vec<_>>().join("\n"),
        false => describe::arguments(&result).unwrap_or_default(),
    };
    (shown, failed)
}
