//! From a server request to a card, and from an answer to the response.
//!
//! A response that the server does not understand rejects the call, so a request of any other shape is left alone.

use sayso_protocol::{AskOption, Card, CheckedAnswer, MessageUse, option};
use serde_json::{Value, json};

use super::tools;
use crate::seam::{
    describe::{self, list, text},
    edits::Before,
};

pub const COMMAND: &str = "item/commandExecution/requestApproval";
pub const FILE_CHANGE: &str = "item/fileChange/requestApproval";
const PERMISSIONS: &str = "item/permissions/requestApproval";
const QUESTIONS: &str = "item/tool/requestUserInput";
pub const ELICITATION: &str = "mcpServer/elicitation/request";

/// Makes the card for a request. `item` is the one that the request belongs to, which alone has an edit's diff.
pub fn card(request: &Value, item: Option<&Value>) -> Option<Card> {
    let params = &request["params"];
    let mut card = match request["method"].as_str()? {
        COMMAND => command_card(params)?,
        FILE_CHANGE => edit_card(params, item?)?,
        PERMISSIONS => {
            let mut card =
                Card { details: describe::arguments(&params["permissions"]), ..Card::approval("Widen the sandbox") };
            card.options[0].detail = Some("Grants this for the current turn".into());
            card.offer(AskOption::session("Grants this until the session ends"));
            card
        }
        // A secret belongs in the terminal, not in the ledger.
        QUESTIONS if list(&params["questions"]).iter().any(|question| question["isSecret"] == true) => return None,
        QUESTIONS => {
            Card { tool: Some("request_user_input".into()), ..Card::asking(describe::questions(&params["questions"])?) }
        }
        ELICITATION if params["_meta"]["codex_approval_kind"] == "mcp_tool_call" => tool_card(params)?,
        _ => return None,
    };
    // A message travels as part of a turn.
    if params["turnId"].is_null() {
        card.options.iter_mut().filter(|it| it.id == option::DENY).for_each(|deny| deny.message = MessageUse::None);
    }
    Some(Card { reason: text(&params["reason"]), cwd: text(&params["cwd"]), desk_dialog: true, ..card })
}

fn command_card(params: &Value) -> Option<Card> {
    let command = text(&params["command"]).map(|command| script_of(&command).unwrap_or(command));
    let (title, grants) = match text(&params["networkApprovalContext"]["host"]) {
        Some(host) => (format!("Connect to {host}"), "Allows this host until the session ends"),
        None if params["kind"].is_null() || params["kind"] == "command" => {
            command.as_ref()?;
            ("Run a command".into(), "Allows this exact command until the session ends")
        }
        None => return None,
    };
    let mut card = if asks_for_a_host(params) {
        // The command is only background here. It is the host that is asked about.
        Card { details: command, ..Card::approval(title) }
    } else {
        let details = describe::arguments(&params["additionalPermissions"]);
        Card { tool: Some(tools::SHELL.into()), command, details, ..Card::approval(title) }
    };
    card.offer(AskOption::session(grants));
    if let Some(decision) = amendment(params) {
        let words = list(&decision["acceptWithExecpolicyAmendment"]["execpolicy_amendment"]);
        let prefix = shlex::try_join(words.iter().filter_map(Value::as_str)).ok()?;
        card.offer(AskOption::always(format!(
            "Allows commands that start with {prefix}, everywhere; Codex saves the rule"
        )));
    }
    Some(card)
}

pub fn asks_for_a_host(params: &Value) -> bool {
    !params["networkApprovalContext"].is_null()
}

fn amendment(params: &Value) -> Option<&Value> {
    list(&params["availableDecisions"]).iter().find(|decision| decision.get("acceptWithExecpolicyAmendment").is_some())
}

/// Where the system, Homebrew and MacPorts keep their shells.
const SHELL_FOLDERS: [&str; 6] =
    ["/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin", "/opt/local/bin"];

/// The script inside Codex's own `/bin/bash -lc '…'`. Any other program stays visible.
fn script_of(command: &str) -> Option<String> {
    let [shell, flag, script] = <[String; 3]>::try_from(shlex::split(command)?).ok()?;
    let (folder, name) = shell.rsplit_once('/')?;
    let system_shell = SHELL_FOLDERS.contains(&folder) && matches!(name, "bash" | "zsh" | "sh");
    (system_shell && matches!(flag.as_str(), "-lc" | "-c")).then_some(script)
}

fn edit_card(params: &Value, item: &Value) -> Option<Card> {
    let changes = list(&item["changes"]);
    let diff = |change: &Value| {
        let (path, body) = (change["path"].as_str()?, change["diff"].as_str()?);
        // The server describes the file as it was when the model spoke, and adds one over whatever is there.
        Some(match (change["kind"]["type"].as_str()?, Before::of(None, path.as_ref())) {
            ("add", Before::Missing) => describe::diff(path, None, Some(body)),
            ("add", Before::Text(old)) => describe::diff(path, Some(&old), Some(body)),
            ("add", Before::Unknown) => describe::diff(path, Some(""), Some(body)),
            ("delete", Before::Text(old)) => describe::diff(path, Some(&old), None),
            ("delete", _) => describe::diff(path, Some(body), None),
            _ => format!(
                "--- {path}\n+++ {}\n{}\n",
                change["kind"]["move_path"].as_str().unwrap_or(path),
                body.trim_end_matches('\n')
            ),
        })
    };
    let title = match changes {
        [] => return None,
        [only] => {
            let verb = match only["kind"]["type"].as_str()? {
                "add" if std::path::Path::new(only["path"].as_str()?).exists() => "Overwrite",
                "add" => "Write",
                "delete" => "Delete",
                _ => "Edit",
            };
            format!("{verb} {}", only["path"].as_str()?)
        }
        several => format!("Edit {} files", several.len()),
    };
    let diff = Some(changes.iter().map(diff).collect::<Option<String>>()?);
    let mut card = Card { tool: Some(tools::EDIT.into()), diff, ..Card::approval(title) };
    let scope = text(&params["grantRoot"]).map_or("these files".into(), |root| format!("everything under {root}"));
    card.offer(AskOption::session(format!("Allows edits to {scope} until the session ends")));
    Some(card)
}

fn tool_card(params: &Value) -> Option<Card> {
    let meta = &params["_meta"];
    let tool = format!("{}.{}", params["serverName"].as_str()?, meta["tool_name"].as_str().unwrap_or("tool"));
    let mut card =
        Card { details: describe::arguments(&meta["tool_params"]), ..Card::approval(text(&params["message"])?) };
    let persists = |scope: &str| meta["persist"] == scope || list(&meta["persist"]).iter().any(|it| it == scope);
    if persists("session") {
        card.offer(AskOption::session(format!("Allows every use of {tool} until the session ends")));
    }
    if persists("always") {
        card.offer(AskOption::always(format!("Allows every use of {tool}; Codex saves that in its config")));
    }
    Some(Card { tool: Some(tool), ..card })
}

/// The id of the item whose status will tell whether the request was refused.
pub fn recorded_item(request: &Value, item: Option<&Value>) -> Value {
    let params = &request["params"];
    match request["method"].as_str() {
        // This is one of several requests of a running command, which may well complete after a refusal.
        Some(COMMAND) if !params["approvalId"].is_null() || asks_for_a_host(params) => Value::Null,
        Some(COMMAND | FILE_CHANGE) => params["itemId"].clone(),
        _ => item.map_or(Value::Null, |item| item["id"].clone()),
    }
}

pub fn response(request: &Value, checked: &CheckedAnswer) -> Option<Value> {
    let params = &request["params"];
    Some(match (request["method"].as_str()?, checked) {
        (COMMAND | FILE_CHANGE, CheckedAnswer::Once) => json!({"decision": "accept"}),
        (COMMAND | FILE_CHANGE, CheckedAnswer::Session) => json!({"decision": "acceptForSession"}),
        (COMMAND, CheckedAnswer::Always) => json!({"decision": amendment(params)?}),
        (COMMAND | FILE_CHANGE, CheckedAnswer::Deny { .. }) => json!({"decision": "decline"}),
        (PERMISSIONS, CheckedAnswer::Once) => json!({"permissions": params["permissions"], "scope": "turn"}),
        (PERMISSIONS, CheckedAnswer::Session) => json!({"permissions": params["permissions"], "scope": "session"}),
        (PERMISSIONS, CheckedAnswer::Deny { .. }) => json!({"permissions": {}, "scope": "turn"}),
        (ELICITATION, CheckedAnswer::Once) => json!({"action": "accept", "content": {}}),
        (ELICITATION, CheckedAnswer::Session) => {
            json!({"action": "accept", "content": {}, "_meta": {"persist": "session"}})
        }
        (ELICITATION, CheckedAnswer::Always) => {
            json!({"action": "accept", "content": {}, "_meta": {"persist": "always"}})
        }
        (ELICITATION, CheckedAnswer::Deny { .. }) => json!({"action": "decline"}),
        (QUESTIONS, CheckedAnswer::Deny { .. }) => json!({"answers": {}}),
        (QUESTIONS, CheckedAnswer::Answers(answers)) => {
            let answer = |(asked, picks): (&Value, _)| Some((text(&asked["id"])?, json!({"answers": picks})));
            json!({"answers": list(&params["questions"]).iter().zip(answers).filter_map(answer).collect::<Value>()})
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_system_shell_is_unwrapped() {
        assert_eq!(script_of("/bin/bash -lc 'rm -rf \"a b\"'").unwrap(), "rm -rf \"a b\"");
        assert_eq!(script_of("/opt/homebrew/bin/zsh -lc ls").unwrap(), "ls");
        assert_eq!(script_of("/tmp/bash -lc ls"), None);
        assert_eq!(script_of("/bin/bash -lc ls extra"), None);
    }

    #[test]
    fn a_request_from_within_a_command_is_not_that_command() {
        let request =
            |more: &str, value| json!({"method": COMMAND, "params": {"itemId": "a", "command": "ls", more: value}});
        let host = request("networkApprovalContext", json!({"host": "example.org"}));
        let Card { command, tool, details, .. } = card(&host, None).unwrap();
        assert_eq!((command, tool, details.as_deref()), (None, None, Some("ls")));
        let requests = [host, request("approvalId", json!("b")), request("approvalId", Value::Null)];
        assert_eq!(requests.map(|request| recorded_item(&request, None)), [Value::Null, Value::Null, json!("a")]);
    }

    #[test]
    fn an_edit_without_its_diff_and_an_unknown_request_get_no_card() {
        assert!(card(&json!({"method": FILE_CHANGE, "params": {}}), None).is_none());
        assert!(card(&json!({"method": "item/new/requestApproval", "params": {}}), None).is_none());
    }
}
