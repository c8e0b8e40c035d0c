use std::{
    io::{BufWriter, IsTerminal, Write},
    process::ExitCode,
};

use anyhow::Result;
use sayso_protocol::{
    Changes, Refusal,
    text::{visible, visible_line},
};

use crate::{
    api::Api,
    output::{Output, note},
};

/// A longer number is the start of a session's id.
const MAX_TURN_DIGITS: usize = 3;

#[derive(clap::Args)]
pub struct Diff {
    /// The session's id or name
    #[arg(value_parser = super::reference)]
    id: String,
    /// Only this call, turn or undo, by its id in "sayso timeline"
    #[arg(value_parser = super::reference)]
    call: Option<String>,
    /// Only the last turn that changed files, or with a number, that turn
    #[arg(long)]
    turn: bool,
}

/// A parameter's name and value.
type Query = (&'static str, String);

impl Diff {
    /// Gives the session, and the query that names the changes. A turn's number may come before or after the session.
    fn extent(&self) -> Result<(&str, Option<Query>), Refusal> {
        let is_number = |word: &str| word.parse::<u32>().is_ok();
        let turn = |number| Some(("call", format!("turn-{number}")));
        match (self.id.as_str(), self.call.as_deref(), self.turn) {
            (id, call, false) => Ok((id, call.map(|call| ("call", call.into())))),
            (id, None, true) if is_number(id) && id.len() <= MAX_TURN_DIGITS => {
                Err(Refusal::bad_request(format!("name the session too, as in \"sayso diff NAME --turn {id}\"")))
            }
            (id, None, true) => Ok((id, Some(("turn", "true".into())))),
            (id, Some(number), true) if is_number(number) && number.len() <= MAX_TURN_DIGITS => Ok((id, turn(number))),
            (number, Some(id), true) if is_number(number) => Ok((id, turn(number))),
            (_, Some(_), true) => {
                Err(Refusal::bad_request("--turn takes a turn's number; leave it out to name a call"))
            }
        }
    }

    pub fn run(self, out: Output) -> Result<ExitCode> {
        let (id, query) = self.extent()?;
        let changes: Changes = Api::connect()?.get_with(&["sessions", id, "diff"], query.as_slice())?;
        if out.json {
            return out.print(&changes, |_| String::new());
        }
        // A pipe gets the bytes as they are, so that the diff applies.
        let is_terminal = std::io::stdout().is_terminal();
        let is_coloured = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let mut stdout = BufWriter::new(std::io::stdout());
        for diff in changes.files.iter().filter_map(|file| file.diff.as_deref()) {
            match (is_terminal, is_coloured) {
                (false, _) => write!(stdout, "{diff}")?,
                (true, false) => write!(stdout, "{}", visible(diff))?,
                (true, true) => write!(stdout, "{}", coloured(&visible(diff)))?,
            }
        }
        stdout.flush()?;
        omissions(&changes).iter().for_each(|omission| note(visible_line(omission)));
        Ok(ExitCode::SUCCESS)
    }
}

/// Colours one file's diff. Before its first hunk, a line with a sign is part of the header.
fn coloured(diff: &str) -> String {
    let mut is_header = true;
    let paint = |line: &str| {
        is_header &= !line.starts_with("@@");
        let style = match line.chars().next() {
            _ if is_header => "1",
            Some('@') => "36",
            Some('+') => "32",
            Some('-') => "31",
            _ => return format!("{line}\n"),
        };
        format!("\x1b[{style}m{line}\x1b[0m\n")
    };
    diff.lines().map(paint).collect()
}

/// Says what the printed diff lacks.
fn omissions(changes: &Changes) -> Vec<String> {
    let left_out = changes.files.iter().filter_map(|file| match file.diff.as_deref() {
        None => Some(format!("{} is left out, since it is binary, too large or secret", file.path)),
        Some("") => Some(format!("{} is left out, since it changed in no line", file.path)),
        Some(_) => None,
    });
    let mut omissions: Vec<_> = left_out.collect();
    if changes.cut {
        omissions.push("the diff is too large and was cut; name one call to see more of it".into());
    } else if changes.files.is_empty() {
        omissions.push("no file changed".into());
    }
    omissions
}

#[test]
fn a_removed_line_that_looks_like_a_header_is_coloured_as_removed() {
    let shown = coloured("--- a/x\n+++ b/x\n@@ -1 +0,0 @@\n--- y\n");
    assert!(shown.starts_with("\x1b[1m--- a/x") && shown.ends_with("\x1b[31m--- y\x1b[0m\n"), "{shown:?}");
}

#[test]
fn a_turn_is_named_by_its_number_on_either_side_of_the_session() {
    let extent = |id: &str, call: Option<&str>| {
        let diff = Diff { id: id.into(), call: call.map(Into::into), turn: true };
        diff.extent().ok().map(|(id, query)| format!("{id} {}", query.unwrap().1))
    };
    let found = [extent("tax", Some("2")), extent("2", Some("tax")), extent("tax", None), extent("2", None)];
    assert_eq!(
        found.each_ref().map(Option::as_deref),
        [Some("tax turn-2"), Some("tax turn-2"), Some("tax true"), None]
    );
}
