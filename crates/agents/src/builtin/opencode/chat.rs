//! The conversation in the `message` and `part` tables of `opencode.db`, where a part changes in place.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use sayso_protocol::ChatRole;
use serde_json::Value;

use super::journal::{DENIED, RULED_OUT};
use crate::{
    Run, parse_json,
    transcript::{
        Entries, Reader, Transcripts, is_saysos_refusal,
        sources::{database, has_row},
        tool,
    },
};

pub const TRANSCRIPTS: Transcripts = Transcripts { home, open };

/// A part may be committed this long after a later one's time.
const OVERLAP_MS: i64 = 5000;

fn home(run: &Run) -> PathBuf {
    let name = run.env.get("OPENCODE_DB").filter(|name| !name.is_empty()).map_or("opencode.db", String::as_str);
    run.home_folder("XDG_DATA_HOME", ".local/share").join("opencode").join(name)
}

fn open(path: &Path, id: &str) -> Option<Reader> {
    has_row(path, "SELECT 1 FROM session WHERE id = ?", id).then_some(())?;
    let (id, mut newest) = (id.to_string(), 0);
    Some(database(path.into(), move |database, entries| {
        newest = read_since(database, &id, newest, entries)?;
        Ok(())
    }))
}

/// Gives the time of the newest change.
fn read_since(database: &Connection, id: &str, mut newest: i64, entries: &mut Entries) -> rusqlite::Result<i64> {
    let mut query = database.prepare(
        // An interrupt is a message's error, and is read as one more part after that message's own.
        "SELECT part.id, part.data, message.data ->> 'role', part.time_created, part.time_updated,
                message.time_created AS begun, message.id AS message, 0 AS is_last
         FROM part JOIN message ON message.id = part.message_id WHERE part.session_id = ?1 AND part.time_updated >= ?2
         UNION ALL
         SELECT id, json_object('type', 'interrupt'), '', 0, time_updated, time_created, id, 1 FROM message
         WHERE session_id = ?1 AND time_updated >= ?2 AND data ->> '$.error.name' = 'MessageAbortedError'
         ORDER BY begun, message, is_last, 1",
    )?;
    let mut rows = query.query((id, newest.saturating_sub(OVERLAP_MS)))?;
    while let Some(row) = rows.next()? {
        let [key, part, role]: [String; 3] = [0, 1, 2].map(|column| row.get(column).unwrap_or_default());
        let role = if role == "user" { ChatRole::User } else { ChatRole::Agent };
        take(&key, &parse_json(part.as_bytes()).unwrap_or_default(), role, row.get(3).ok(), entries);
        newest = newest.max(row.get(4)?);
    }
    Ok(newest)
}

fn take(key: &str, part: &Value, role: ChatRole, at: Option<i64>, entries: &mut Entries) {
    let (field, state) = (|name: &str| part[name].as_str().unwrap_or_default(), &part["state"]);
    match field("type") {
        "text" if part["synthetic"] != true => entries.say(Some(key), role, field("text"), at),
        "interrupt" => entries.interrupt(Some(key)),
        "tool" => {
            let command = state["input"]["command"].as_str().filter(|_| field("tool") == "bash");
            entries.call(key, tool(field("tool"), command, &state["input"]), at);
            if let Some(result) = state["error"].as_str().or(state["output"].as_str()) {
                let exited_badly = state["metadata"]["exit"].as_i64().is_some_and(|code| code != 0);
                entries.finish(key, result, exited_badly || state["status"] == "error");
            }
            let error = state["error"].as_str().unwrap_or_default();
            if error.starts_with(DENIED) || error.starts_with(RULED_OUT) || is_saysos_refusal(error) {
                entries.deny(key);
            }
        }
        _ => {}
    }
}
