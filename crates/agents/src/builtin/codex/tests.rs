use proptest::prelude::*;
use sayso_protocol::{Action, Reach, ToolCall};
use serde_json::{Value, json};

use super::{card, connection, meter::Meter, threads::Threads, tools};
use crate::{
    Activity, Grounds, Subject,
    testing::{
        messages::{as_lines, checked_answers, damage, damaged, sample},
        seeded,
    },
};

fn after(messages: Vec<Value>) -> Threads {
    let mut threads = Threads::default();
    messages.into_iter().for_each(|message| threads.take(message));
    threads
}

#[test]
fn every_kind_of_request_gets_a_card_until_its_thread_closes() {
    let mut threads = after(sample("codex/server"));
    assert_eq!(threads.requests.iter().filter_map(|(_, it)| card::card(it, threads.item_of(it))).count(), 5);
    let changes = json!([{"path": "new", "kind": {"type": "add"}, "diff": ""}]);
    threads.take(json!({"method": "item/fileChange/patchUpdated", "params": {"itemId": "b", "changes": changes}}));
    assert_eq!(threads.item(&json!("b")).unwrap()["changes"], changes);
    threads.take(json!({"method": "thread/closed", "params": {"threadId": "t"}}));
    assert!(threads.requests.is_empty());
}

#[test]
fn a_side_conversation_blocks_the_session_and_takes_no_messages() {
    let started = |thread| json!({"method": "thread/started", "params": {"thread": thread}});
    let waiting = json!({"type": "active", "activeFlags": ["waitingOnApproval"]});
    let side = json!({"id": "side", "ephemeral": true, "threadSource": "user", "status": waiting});
    let threads = after(vec![started(json!({"id": "main"})), started(side)]);
    assert!(matches!(threads.activity(), Activity::Blocked(_)) && !threads.threads["side"].is_unheard());
    assert_eq!(threads.current.as_deref(), Some("main"));
}

#[test]
fn the_conversation_at_the_desk_is_the_one_that_the_title_names_or_else_the_one_that_was_last_opened() {
    let active = json!({"type": "active"});
    let started = |id: &str, name: &str| json!({"method": "thread/started", "params": {"thread": {"id": id, "name": name, "status": active}}});
    let resumed = |id: &str| json!({"method": "thread/goal/cleared", "params": {"threadId": id}});
    let mut threads = after(vec![started("a", "Fix the login"), started("b", "Fork"), started("c", "Fork")]);
    for (title, shown) in
        [("shop", "c"), ("⠋ Fix the login | shop", "a"), ("Fix the... | shop", "a"), ("Fork | shop", "c")]
    {
        threads.title = title.into();
        assert_eq!((threads.shown().unwrap().as_str(), threads.is_in_doubt()), (shown, false), "{title}");
    }
    threads.is_guessed = true;
    threads.threads.get_mut("b").unwrap().owes_a_notice = true;
    threads.take(resumed("b"));
    assert!(threads.is_in_doubt());
    threads.take(resumed("b"));
    assert_eq!((threads.shown().unwrap().as_str(), threads.is_in_doubt()), ("b", false));
}

const ESCALATED: &str = r#"{"cmd": "touch b", "sandbox_permissions": "require_escalated", "justification": "why"}"#;
const PLAIN: &str = r#"{"cmd": "touch b"}"#;

/// One call in the turn `u`, as Codex's transcript, its hook and its server each tell of it.
struct Case {
    lines: Vec<Value>,
    hook: Value,
    request: Value,
    item: Value,
}

impl Case {
    fn command(arguments: &str) -> Self {
        let mut lines = sample("codex/turn");
        let call = json!({"type": "function_call", "call_id": "a", "arguments": arguments});
        lines.push(json!({"type": "response_item", "payload": call}));
        let arguments: Value = serde_json::from_str(arguments).unwrap();
        let mut request = sample("codex/server")[2].clone();
        request["params"]["reason"] = arguments["justification"].clone();
        request["params"]["proposedExecpolicyAmendment"] = json!(["touch", "b"]);
        let hook = json!({
            "hook_event_name": "PreToolUse", "turn_id": "u", "tool_use_id": "a", "cwd": "/shop", "tool_name": "Bash",
            "tool_input": {"command": arguments["cmd"]},
        });
        Self { lines, hook, request, item: Value::Null }
    }

    /// Adds the file through the shell, from the folder `/shop/in`.
    fn edit(given: &str, absolute: &str) -> Self {
        let command =
            format!("cd in && apply_patch <<'E'\n*** Begin Patch\n*** Add File: {given}\n+a\n*** End Patch\nE");
        let changes = json!([{"path": absolute, "kind": {"type": "add"}, "diff": "a\n"}]);
        Self {
            request: json!({"id": 0, "method": card::FILE_CHANGE, "params": {"threadId": "t", "turnId": "u", "itemId": "a"}}),
            item: json!({"id": "a", "type": "fileChange", "changes": changes}),
            ..Self::command(&json!({"cmd": command}).to_string())
        }
    }

    fn with_param(mut self, name: &str, value: Value) -> Self {
        self.request["params"][name] = value;
        self
    }

    fn with_setting(mut self, name: &str, value: Value) -> Self {
        self.lines.iter_mut().take(2).for_each(|line| line["payload"][name] = value.clone());
        self
    }

    /// Gives the hook's call and the request's subject.
    fn read(mut self) -> (ToolCall, Subject) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, as_lines(&self.lines)).unwrap();
        self.hook["transcript_path"] = json!(file.path());
        let mut state = after(vec![
            json!({"method": "thread/started", "params": {"thread": {"id": "t", "path": file.path()}}}),
            json!({"method": "item/started", "params": {"item": self.item}}),
        ]);
        state.hooks.take_list(&json!({"data": [{"hooks": []}]}));
        let subject = connection::for_daemon(String::new(), &self.request, &state).unwrap().subject.unwrap();
        (tools::event(&self.hook).unwrap().call, Subject::clone(&subject))
    }
}

#[test]
fn a_hook_and_its_request_agree_on_the_call_and_on_how_far_it_goes() {
    let more = json!({"file_system": {"write": ["/srv"]}, "network": {"enabled": true}});
    let wider =
        json!({"cmd": "touch b", "sandbox_permissions": "with_additional_permissions", "additional_permissions": more});
    let mut mcp = Case::command(PLAIN);
    (mcp.item, mcp.request) = (sample("codex/server")[7]["params"]["item"].clone(), sample("codex/server")[8].clone());
    (mcp.item["server"], mcp.request["params"]["serverName"]) = ("my-shop".into(), "my-shop".into());
    (mcp.hook["tool_name"], mcp.hook["tool_use_id"]) = ("mcp__my_shop__save".into(), "e".into());
    mcp.hook["tool_input"] = json!({"title": "plums"});
    for (case, reach) in [
        (Case::command(PLAIN), Reach::Inside),
        (Case::command(ESCALATED), Reach::Unsandboxed),
        (Case::command(ESCALATED).with_setting("permission_profile", json!({"type": "disabled"})), Reach::Inside),
        (Case::command(&wider.to_string()), Reach::Wider("/srv, the network".into())),
        (Case::edit("../../srv/a", "/srv/a"), Reach::Wider("/srv/a".into())),
        (mcp, Reach::Inside),
    ] {
        let (call, subject) = case.read();
        assert_eq!(call.reach, reach);
        assert_eq!(subject, Subject { call, grounds: Grounds::Routine });
    }
}

#[test]
fn a_request_leaves_the_sandbox_unless_it_is_known_to_stay() {
    for case in [
        Case::command(PLAIN).with_param("reason", json!("command failed; retry without sandbox?")),
        Case::command(PLAIN).with_param("approvalId", json!("b")),
        Case::command(PLAIN).with_param("itemId", json!("not in the transcript")),
        Case::command(PLAIN).with_setting("approval_policy", json!("untrusted")),
        Case::edit("a", "/shop/in/a").with_param("reason", json!("command failed; retry without sandbox?")),
    ] {
        let (call, subject) = case.read();
        assert_eq!((call.reach, subject.call.reach), (Reach::Inside, Reach::Unsandboxed));
    }
}

#[test]
fn the_users_rules_modes_and_protected_paths_insist() {
    let command = || Case::command(ESCALATED);
    for (case, why) in [
        (command().with_param("reason", json!("`touch b` requires approval by policy")), "own rules"),
        (command().with_param("proposedExecpolicyAmendment", Value::Null), "cannot make out"),
        (command().with_param("turnId", json!("not in the transcript")), "cannot make out"),
        (command().with_param("networkApprovalContext", json!({"host": "a.example"})), "host"),
        (command().with_setting("collaboration_mode_kind", json!("plan")), "plan mode"),
        (command().with_setting("sandbox_policy", json!({"type": "read-only"})), "read-only mode"),
        (Case::edit("../.git/config", "/shop/.git/config"), "protects"),
        (Case::edit("a", "/shop/in/a"), "about this edit"),
    ] {
        let grounds = case.read().1.grounds;
        assert!(matches!(&grounds, Grounds::Insists(said) if said.contains(why)), "{why}: {grounds:?}");
    }
}

#[test]
fn both_hooks_of_a_patch_that_comes_through_the_shell_give_one_call() {
    let mut second = Case::edit("a", "/shop/in/a");
    let patch = json!({"command": "*** Begin Patch\n*** Add File: a\n+a\n*** End Patch"});
    (second.hook["tool_name"], second.hook["tool_input"]) = ("apply_patch".into(), patch);
    (second.hook["tool_use_id"], second.hook["parent_tool_use_id"]) = ("child".into(), "a".into());
    second.hook["cwd"] = "/shop/in".into();
    let first = Case::edit("a", "/shop/in/a").read().0;
    assert!(matches!(first.action, Action::Edit { diff: Some(_), .. }) && !first.leaves_sandbox());
    assert_eq!(first, second.read().0);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_card_has_only_options_that_can_be_sent(damage in damage()) {
        let threads = after(damaged(sample("codex/server"), &damage));
        for (_, request) in &threads.requests {
            let checked_answers = card::card(request, threads.item_of(request)).as_ref().map(checked_answers).unwrap_or_default();
            prop_assert!(checked_answers.iter().all(|checked| card::response(request, checked).is_some()));
        }
    }

    #[test]
    fn a_damaged_transcript_has_no_more_steps_than_lines(damage in damage()) {
        let (lines, file) = (damaged(sample("codex/chat"), &damage), tempfile::NamedTempFile::new().unwrap());
        std::fs::write(&file, as_lines(&lines)).unwrap();
        let folder = tempfile::tempdir().unwrap();
        prop_assert!(Meter::new(folder.path()).usage(file.path().to_str().into_iter()).total.steps <= Some(lines.len() as u64));
    }
}

#[test]
fn its_transcript_is_read_whole_and_damaged() {
    crate::testing::chats::check("codex", |it| it.write_lines("2026/01/01/rollout-ID.jsonl"));
}
