//! The statements that are given to a database's client.

use sayso_protocol::Class;
use sayso_shell::{Direction, Word, listed};

use super::super::Reading;
use crate::{Access, command::Walk, is_loopback};

const DESTRUCTIVE: [&str; 8] =
    ["drop ", ".drop", "truncate ", "delete from", ".deletemany", ".remove(", "flushall", "flushdb"];
/// How many stages before a client are searched for its statements.
const MAX_STAGES: usize = 8;
const RUNS: &str = "Runs statements in a database: sqlite3";

pub fn read(walk: &mut Walk, reading: &Reading) {
    let call = walk.current();
    let upstream = walk.script.calls.get(call.place.upstream.0..call.place.upstream.1).unwrap_or_default();
    let calls = upstream.iter().rev().take(MAX_STAGES).chain([call]);
    let texts = calls.flat_map(|call| call.words.iter().chain(call.targets(Direction::Text)));
    let mut statements =
        texts.map(|word| word.text.to_ascii_lowercase().split_whitespace().collect::<Vec<_>>().join(" ") + " ");
    if statements.any(|text| DESTRUCTIVE.iter().any(|statement| text.contains(statement))) {
        walk.survey.deed(Class::Irreversible, format!("Deletes data: {}", call.program));
    }
    let addresses = reading.rest().iter().filter(|word| word.text.contains("://") && !word.text.contains(' '));
    for server in reading.arguments.values("-h --host --uri").chain(addresses) {
        if !server.text.starts_with('/') && !crate::host_of(&server.text).is_some_and(|host| is_loopback(&host)) {
            walk.survey.address(server, true);
        }
    }
}

/// The commands and functions with which SQLite's shell only looks, and those with which a query could do more.
const LOOKING: [&str; 8] =
    ["select ", "pragma table_info", "pragma index_list", ".tables", ".schema", ".indexes", ".headers", ".mode"];
const ACTING: [&str; 6] = ["writefile", "readfile", "edit", "load_extension", "fsdir", "zipfile"];
const LAYOUTS: &str = "-readonly -header -noheader -json -csv -column -line -list -table -box -markdown";

/// A call of SQLite's shell is a read if it is given nothing but queries.
pub fn sqlite(walk: &mut Walk, reading: &Reading) {
    let only_looks = |word: &Word| {
        let text = word.text.to_ascii_lowercase();
        let mut statements = text.split(';').map(str::trim).filter(|statement| !statement.is_empty());
        let is_query = |statement: &str| {
            let has_dot_command = statement.lines().skip(1).any(|line| line.starts_with('.'));
            !has_dot_command && LOOKING.iter().any(|start| statement.replace('\n', " ").starts_with(start))
        };
        word.is_literal() && statements.all(is_query) && !ACTING.iter().any(|name| text.contains(name))
    };
    let has_plain_flags =
        walk.current().words.iter().all(|word| !word.text.starts_with('-') || listed(LAYOUTS, &word.text));
    let Some((database, statements)) = reading.rest().split_first() else { return walk.survey.deed(Class::Run, RUNS) };
    if statements.is_empty() || !has_plain_flags || !statements.iter().all(only_looks) {
        walk.survey.deed(Class::Run, RUNS);
        walk.guess(database, Access::Write);
        read(walk, reading);
    }
}
