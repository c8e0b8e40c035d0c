//! The call behind a server request, and why Codex asks about it.
//!
//! A request does not say whether its call will leave the sandbox, so that is read from the transcript. What cannot be
//! read there counts as leaving it, and is left to a person.

use std::path::PathBuf;

use sayso_protocol::{Action, Card, Form, Reach, ToolCall};
use serde_json::Value;

use super::{
    card::{self, COMMAND, ELICITATION, FILE_CHANGE},
    patch::{self, Patch},
    tools,
    transcript::Transcript,
    turn::{self, Access, Turn},
};
use crate::{
    Grounds, Subject,
    seam::describe::{list, text},
};

const CANNOT_TELL: &str = "of something that sayso cannot make out";

/// What is known of a request, beyond what it says itself.
pub struct Evidence {
    turn: Option<Turn>,
    /// The arguments that the model gave the call.
    pub arguments: Option<Value>,
    /// Why the user's own hooks may want a person to decide.
    hooks_insist: Option<&'static str>,
}

impl Evidence {
    pub fn read(request: &Value, transcript: Transcript, hooks_insist: Option<&'static str>) -> Self {
        let params = &request["params"];
        Self {
            turn: transcript.turn(&params["turnId"]),
            arguments: transcript.arguments(&params["itemId"]),
            hooks_insist,
        }
    }
}

/// A call, and what about that very call makes Codex insist.
type Found = (ToolCall, Option<&'static str>);

/// Gives no subject for a question or for a request to widen the sandbox, which are always for a person.
pub fn subject(request: &Value, item: Option<&Value>, card: &Card, evidence: &Evidence) -> Option<Subject> {
    let params = &request["params"];
    let (call, insists) = match request["method"].as_str()? {
        COMMAND if card::asks_for_a_host(params) => host(params)?,
        COMMAND => command(params, card.command.as_deref()?, evidence),
        FILE_CHANGE => edit(params, item?, card, evidence),
        ELICITATION => mcp_tool(params, item, evidence)?,
        _ => return None,
    };
    let by_mode = evidence.turn.as_ref().map_or(Some(CANNOT_TELL), Turn::why_strict);
    let why = by_mode.or(insists).or(evidence.hooks_insist);
    Some(Subject { call, grounds: why.map_or(Grounds::Routine, |why| Grounds::Insists(why.into())) })
}

fn folder(params: &Value) -> Option<PathBuf> {
    params["cwd"].as_str().map(PathBuf::from).filter(|folder| folder.is_absolute())
}

/// The request for a host is a call of its own, so that allowing the command does not open the host too.
fn host(params: &Value) -> Option<Found> {
    let host = text(&params["networkApprovalContext"]["host"])?;
    let fetch = ToolCall::new("network", Action::Fetch { urls: vec![format!("https://{host}")] });
    let call = ToolCall { folder: folder(params), reach: Reach::Wider(host), ..fetch };
    Some((call, Some("a running command could send anything to that host")))
}

fn command(params: &Value, script: &str, evidence: &Evidence) -> Found {
    // A request with an `approvalId` is about a program that a running command wants to start.
    let is_whole_call = params["approvalId"].is_null();
    let asked = evidence.arguments.as_ref().filter(|_| is_whole_call).map(turn::asked_reach);
    let reason = params["reason"].as_str();
    let by_rule = reason.is_some_and(|reason| reason.starts_with('`') && reason.contains("` requires approval"));
    // Any other reason that the model did not give is Codex's own, for running the command again with no sandbox.
    let justification = evidence.arguments.as_ref().and_then(|arguments| arguments["justification"].as_str());
    let is_retry = reason.is_some() && !by_rule && reason != justification;
    let reach = match (&evidence.turn, asked) {
        (Some(turn), _) if !turn.has_sandbox() => Reach::Inside,
        (Some(turn), Some(asked)) if turn.keeps_approved_commands_inside() && !is_retry => asked,
        _ => Reach::Unsandboxed,
    };
    // Codex proposes an allow rule whenever one would have spared the request.
    let no_rule_would_do = params["proposedExecpolicyAmendment"].is_null().then_some(CANNOT_TELL);
    let call = ToolCall {
        id: text(&params["itemId"]).filter(|_| is_whole_call).map(|id| if is_retry { retry_of(&id) } else { id }),
        folder: folder(params),
        reach,
        ..ToolCall::new(tools::SHELL, Action::shell(script, Form::Script))
    };
    (call, by_rule.then_some("one of its own rules says to").or(no_rule_would_do))
}

/// Gives a retry an id of its own, because the first try has run whatever the answer will be.
fn retry_of(id: &str) -> String {
    format!("{id} retry")
}

fn edit(params: &Value, item: &Value, card: &Card, evidence: &Evidence) -> Found {
    let named = list(&item["changes"]).iter().flat_map(|change| [&change["path"], &change["kind"]["move_path"]]);
    let paths = patch::sorted(named.filter_map(text).map(PathBuf::from));
    let any_is = |access| evidence.turn.as_ref().is_some_and(|turn| paths.iter().any(|it| turn.access(it) == access));
    let reach = match (text(&params["grantRoot"]), &evidence.turn) {
        (Some(root), _) => Reach::Wider(format!("everything under {root}")),
        // A reason comes only with a retry, after the sandbox has stopped the edit.
        _ if !params["reason"].is_null() => Reach::Unsandboxed,
        (None, Some(turn)) => turn.reach_of_edit(&paths),
        (None, None) => turn::opened_for(&paths),
    };
    // The only allow rule that Codex has for edits is one more writable folder.
    let insists = match (any_is(Access::Protected), any_is(Access::Outside)) {
        (true, _) => Some("it protects that path"),
        (false, true) => None,
        (false, false) => Some("its settings have it ask about this edit"),
    };
    let edit = ToolCall::new(tools::EDIT, Action::Edit { paths, diff: card.diff.clone() });
    (ToolCall { id: text(&params["itemId"]), folder: folder_of_edit(evidence), reach, ..edit }, insists)
}

/// Gives the turn's folder, or for a patch that came through the shell the one that the command went to.
fn folder_of_edit(evidence: &Evidence) -> Option<PathBuf> {
    let folder = evidence.turn.as_ref()?.folder()?;
    let Some(arguments) = evidence.arguments.as_ref().filter(|it| it["cmd"].is_string()) else { return Some(folder) };
    let workdir = folder.join(arguments["workdir"].as_str().unwrap_or_default());
    Patch::in_command(arguments["cmd"].as_str()?, &workdir).map(|patch| patch.folder)
}

fn mcp_tool(params: &Value, item: Option<&Value>, evidence: &Evidence) -> Option<Found> {
    let meta = &params["_meta"];
    let call = ToolCall {
        id: item.and_then(|item| text(&item["id"])),
        folder: evidence.turn.as_ref().and_then(Turn::folder),
        ..tools::mcp_call(params["serverName"].as_str()?, meta["tool_name"].as_str()?, &meta["tool_params"])
    };
    // Codex offers to remember the answer, unless the tool's `approval_mode` is `prompt`.
    Some((call, meta["persist"].is_null().then_some("its settings have it ask about every use of this tool")))
}
