//! Asking the gate what it would do with a call.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Action, Class, Hint, Reach, Refusal, Shell, ToolCall, mcp_names};

/// A call that is not made. It has one of `command`, `read`, `edit`, `fetch` and `tool`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewCheck {
    pub command: Option<String>,
    /// The path of a file to read.
    pub read: Option<String>,
    /// The path of a file to edit.
    pub edit: Option<String>,
    /// A URL to fetch.
    pub fetch: Option<String>,
    /// The name of any other tool, such as `mcp__tracker__get_issue`.
    pub tool: Option<String>,
    /// The absolute folder that it would run in. Without one, the folder is unknown.
    pub cwd: Option<String>,
    /// It would leave the agent's sandbox.
    pub unsandboxed: bool,
    /// The agent would start the command in the background.
    pub background: bool,
    /// The agent would be told when the background command ends.
    pub notify: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Checked {
    pub decision: CheckedDecision,
    /// The rule that decided. Of several allow rules, it is the first.
    pub rule: Option<String>,
    /// The simple command that decided, as it was written.
    pub part: Option<String>,
    pub why: String,
    pub class: Class,
    /// What the call does beyond reading, in plain words, the gravest first.
    pub effects: Vec<String>,
    pub hints: Vec<Hint>,
    /// The rules that a card would offer to save.
    pub proposed_rules: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum CheckedDecision {
    Allow,
    /// A person is asked, or the call is left to the agent or the judge.
    Ask,
    Deny,
}

impl NewCheck {
    pub fn call(self) -> Result<ToolCall, Refusal> {
        if [&self.read, &self.edit, &self.fetch, &self.tool].into_iter().flatten().any(|name| name.trim().is_empty()) {
            return Err(Refusal::bad_request("the path, URL or tool is empty; name the one to check"));
        }
        let (background, notify) = (self.background, self.notify);
        let actions = [
            self.command.map(|text| Action::Shell(Shell { text, background, notify, ..Shell::default() })),
            self.read.map(|path| Action::Read { paths: vec![path.into()] }),
            self.edit.map(|path| Action::Edit { paths: vec![path.into()], diff: None }),
            self.fetch.map(|url| Action::Fetch { urls: vec![url] }),
            self.tool.as_deref().map(named_tool),
        ];
        let mut given = actions.into_iter().flatten();
        let (Some(action), None) = (given.next(), given.next()) else {
            return Err(Refusal::bad_request("give one of command, read, edit, fetch and tool"));
        };
        let folder = self.cwd.map(PathBuf::from);
        if folder.as_ref().is_some_and(|folder| folder.is_relative()) {
            return Err(Refusal::bad_request("cwd is relative; give the whole path, from /"));
        }
        let reach = if self.unsandboxed { Reach::Unsandboxed } else { Reach::Inside };
        Ok(ToolCall { folder, reach, ..ToolCall::new(self.tool.unwrap_or_default(), action) })
    }
}

/// Takes a tool's name as Claude Code spells it.
fn named_tool(name: &str) -> Action {
    let is = |names: &str| names.split(' ').any(|known| known.eq_ignore_ascii_case(name));
    match mcp_names(name) {
        Some((server, tool)) => Action::Mcp { server: server.into(), tool: tool.into(), arguments: String::new() },
        None if is("read glob grep ls") => Action::Read { paths: Vec::new() },
        None if is("edit write multiedit notebookedit") => Action::Edit { paths: Vec::new(), diff: None },
        None if is("webfetch") => Action::Fetch { urls: Vec::new() },
        None if is("websearch task agent todowrite") => Action::Converse { arguments: String::new() },
        None => Action::Other { arguments: String::new() },
    }
}

impl std::fmt::Display for CheckedDecision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
