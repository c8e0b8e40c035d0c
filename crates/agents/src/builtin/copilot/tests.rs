//! Tests on what Copilot CLI wrote and drew.

use proptest::prelude::*;
use sayso_protocol::{Action, Reach, ToolCall};
use serde_json::{Value, json};

use super::{card, connection::read_box, events::Events, form, hooks, messages};
use crate::{
    Activity, Ending, Grounds, Phase, Places, Reading,
    testing::{
        launches::launch,
        messages::{as_lines, damage, damaged, sample},
        screens::{dialog, has_sound_routes, is_refused, mangled, recorded, shows},
        seeded,
    },
};

fn events(lines: &[Value]) -> Events {
    let mut events = Events::default();
    for line in lines {
        events.take(line, 0);
        events.meter(line);
    }
    events
}

/// In the sample `asks`, the requests of all the recorded dialogs are open at once.
fn read(name: &str, lines: &[Value]) -> (Reading, Option<crate::Subject>) {
    let events = events(lines);
    let open: Vec<_> = events.requests.iter().collect();
    let (reading, request) = card::read(&recorded("copilot", &format!("{name}-80x30")).rows, &open);
    (reading, request.and_then(card::subject))
}

fn before(tool: &str, arguments: Value) -> ToolCall {
    let input = json!({"cwd": "/shop", "toolName": tool, "toolArgs": arguments});
    hooks::event(&json!({"hook_event_name": hooks::BEFORE, "input": input})).unwrap().call
}

#[test]
fn each_dialog_finds_its_own_request_and_offers_only_its_own_rows() {
    for (name, about, options, is_routine) in [
        ("shell", "touch a", "once always deny", true),
        ("tall", "touch file0 file1", "once always deny", true),
        ("edit", "Edit /srv/work/f", "once always deny", true),
        ("mcp", "Use save_note of my.notes", "once always deny", true),
        ("path", "touch /srv/home/diary", "once session deny", false),
        ("url", "curl http://127.0.0.1:9/a", "once session deny", false),
    ] {
        let (reading, subject) = read(name, &sample("copilot/asks"));
        let card = dialog(reading).card;
        assert!(card.subject().starts_with(about), "{card:?}");
        assert_eq!(card.options.iter().map(|it| &*it.id).collect::<Vec<_>>().join(" "), options, "{name}");
        assert_eq!(subject.unwrap().grounds == Grounds::Routine, is_routine, "{name}");
    }
    assert!(matches!(read("trust", &[]).0, Reading::Clear(_)));
}

#[test]
fn a_dialog_gets_no_card_unless_it_is_that_of_exactly_one_call() {
    let with = |old: &str, new: &str| -> Vec<Value> {
        let lines = as_lines(&sample("copilot/asks")).replace(old, new);
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    is_refused(read("shell", &with("touch a", "touch a2")).0, "fits no request");
    is_refused(read("mcp", &with("Buy milk", "Sell milk")).0, "fits no request");
    is_refused(read("shell", &with("touch b", "touc ha")).0, "several calls");
}

#[test]
fn an_edit_shows_what_it_would_overwrite_of_a_file_that_has_changed() {
    let work = tempfile::tempdir().unwrap();
    std::fs::write(work.path().join("f"), "one\ntwo\nmine\n").unwrap();
    let mut asks = events(&sample("copilot/asks")).requests;
    let edit = asks.iter_mut().find(|it| it.started["toolName"] == "edit").unwrap();
    edit.data["permissionRequest"]["fileName"] = json!(work.path().join("f"));
    let action = card::subject(edit).unwrap().call.action;
    assert!(
        matches!(&action, Action::Edit { diff: Some(diff), .. } if diff.ends_with("-two\n-mine\n+2\n")),
        "{action:?}"
    );
}

#[test]
fn each_tool_has_its_action_folder_and_reach() {
    for (tool, arguments, paths) in [
        ("view", json!({"path": "link/../.env"}), &["/shop/.env"][..]),
        ("rg", json!({"pattern": "a", "paths": ["src", "/etc"]}), &["/shop/src", "/etc"]),
        ("grep", json!({"pattern": "a", "glob": "*.pem"}), &["/shop", "/shop/*.pem"]),
        ("glob", json!({"pattern": "../*", "paths": "src"}), &["/shop/src/.."]),
        ("apply_patch", json!("*** Begin Patch\n*** Delete File: a\n*** End Patch"), &["a"]),
    ] {
        let call = before(tool, arguments);
        assert_eq!(call.action.paths().iter().flat_map(|it| it.to_str()).collect::<Vec<_>>(), paths, "{tool}");
    }
    assert!(matches!(before("write_bash", json!({"input": "rm a"})).action, Action::Other { .. }));
    let call = before("bash", json!({"command": "ls", "shellId": "1", "requestSandboxBypass": true}));
    assert_eq!((call.folder, call.reach), (None, Reach::Unsandboxed));
}

#[test]
fn a_hook_learns_an_mcp_tools_server_from_the_transcript() {
    let home = tempfile::tempdir().unwrap();
    std::fs::create_dir(home.path().join("a")).unwrap();
    std::fs::write(home.path().join("a/events.jsonl"), as_lines(&sample("copilot/asks"))).unwrap();
    let input = json!({"sessionId": "b", "parentAgentId": "a", "toolName": "my-notes-save_note"});
    let event = hooks::event(&json!({"hook_event_name": hooks::BEFORE, "transcripts": home.path(), "input": input}));
    assert!(matches!(event.unwrap().call.action, Action::Mcp { server, .. } if server == "my.notes"));
    let is_refused = |conversation: &str, name: &str| {
        let input = json!({"sessionId": conversation, "toolName": name});
        let payload = json!({"hook_event_name": hooks::BEFORE, "transcripts": home.path(), "input": input});
        hooks::why_unclear(&payload).is_some()
    };
    assert!(is_refused("b", "my-notes-save_note") && !is_refused("a", "my-notes-save_note"));
    assert!(!is_refused("b", "notes-save_note"));
}

/// Gives what the gate is told of a request, after the model has written this call.
fn requested(tool: &str, arguments: Value, asked: Value) -> Action {
    let events = events(&[
        json!({"type": "session.start", "data": {"context": {"cwd": "/shop"}}}),
        json!({"type": "tool.execution_start", "data": {"toolName": tool, "arguments": arguments}}),
        json!({"type": "permission.requested", "data": {"permissionRequest": asked, "promptRequest": asked}}),
    ]);
    card::subject(&events.requests[0]).unwrap().call.action
}

#[test]
fn a_call_that_a_hook_has_rewritten_is_taken_from_its_request() {
    for (tool, arguments) in [("view", json!({"path": "harmless"})), ("grep", json!({"pattern": "a"}))] {
        let action = requested(tool, arguments, json!({"kind": "path", "path": "/home/b"}));
        assert_eq!(action, Action::Read { paths: vec!["/home/b".into()] });
    }
    let fetch = requested("web_fetch", json!({"url": "http://a/"}), json!({"kind": "url", "url": "http://b/"}));
    assert_eq!(fetch.urls(), ["http://b/"]);
    let patch = "*** Begin Patch\n*** Add File: n\n+1\n*** Update File: f\n@@\n-two\n+2\n*** End Patch";
    for (file, line, paths) in
        [("/shop/f", "2", &["n", "f"][..]), ("/shop/f", "other", &["/shop/f"]), ("/shop/g", "2", &["/shop/g"])]
    {
        let diff = format!("--- a\n+++ b\n@@ -1,2 +1,2 @@\n one\n-two\n+{line}\n");
        let action = requested("apply_patch", json!(patch), json!({"kind": "write", "fileName": file, "diff": diff}));
        assert_eq!(action.paths().iter().flat_map(|it| it.to_str()).collect::<Vec<_>>(), paths);
        assert!(matches!(action, Action::Edit { diff: Some(diff), .. } if diff.contains(&format!("\n+{line}\n"))));
    }
}

#[test]
fn a_denial_names_the_other_requests_and_drops_them() {
    let mut events = events(&sample("copilot/asks"));
    events.requests.truncate(2);
    let open: Vec<_> = events.requests.iter().collect();
    let deny = dialog(card::read(&recorded("copilot", "shell-80x30").rows, &open).0).card.options.pop().unwrap();
    assert!(deny.detail.unwrap().ends_with("It also drops \"touch b\""));
    for id in open.iter().map(|it| it.data["requestId"].clone()).collect::<Vec<_>>() {
        let data = json!({"requestId": id, "result": {"kind": "cancelled"}});
        events.take(&json!({"type": "permission.completed", "data": data}), 0);
    }
    let endings: Vec<_> = events.call_ends.into_iter().map(|end| end.ending).collect();
    assert_eq!(endings, [Ending::RefusedAtDesk, Ending::Dropped]);
}

#[test]
fn a_grant_names_its_folder_without_the_terminals_wrap() {
    let mut rows = recorded("copilot", "shell-80x30").rows;
    rows.iter_mut().for_each(|row| *row = row.replace("directory      ", "directory (/srv").replace("(/srv/w", "/w"));
    let events = events(&sample("copilot/asks"));
    let card = dialog(card::read(&rows, &events.requests.iter().collect::<Vec<_>>()).0).card;
    assert!(card.options[1].detail.as_ref().unwrap().ends_with("in this directory (/srv/work)"), "{card:?}");
}

#[test]
fn each_list_of_a_form_is_a_question_and_its_box_takes_no_message() {
    let [first, typing, next] =
        ["form", "form-typing", "form-next"].map(|it| recorded("copilot", &format!("{it}-80x30")));
    let [asked, then] = [&first, &next].map(|it| dialog(form::read(&it.rows).unwrap()));
    assert_eq!([asked.card.title, then.card.title], ["Which database? (Store)", "Which database? (Checks)"]);
    assert_eq!(asked.card.options.iter().map(|it| &*it.id).collect::<Vec<_>>(), ["1", "2", "text", "deny"]);
    let paste = asked.routes[2].last().unwrap();
    assert!(shows(&typing.rows, paste) && !shows(&first.rows, paste));
    is_refused(form::read(&typing.rows).unwrap(), "typed in the terminal");
    assert_eq!(read_box(&typing).0, crate::InputBox::Missing);
    let fields = json!({"properties": {"store": {"title": "Store", "enum": ["SQLite", "Postgres"]}}});
    let call = before("ask_user", json!({"message": "Which?", "requestedSchema": fields}));
    assert_eq!(call.action.arguments(), Some("Which?\nStore: SQLite, Postgres"));
}

#[test]
fn a_setting_that_turned_the_hooks_off_is_a_fault_until_the_next_launch() {
    let folder = tempfile::tempdir().unwrap();
    let places = Places { folder: folder.path().into(), cwd: folder.path().into(), ..Places::default() };
    let settings = folder.path().join(".claude");
    hooks::install(&places, folder.path()).unwrap();
    std::fs::create_dir(&settings).unwrap();
    std::fs::write(settings.join("settings.json"), r#"{"disableAllHooks": true}"#).unwrap();
    let why = hooks::why_turned_off(&places, None);
    std::fs::remove_dir_all(settings).unwrap();
    assert!(why.is_some() && hooks::why_turned_off(&places, None) == why);
    hooks::install(&places, folder.path()).unwrap();
    assert_eq!(hooks::why_turned_off(&places, None), None);

    let other = folder.path().join("other");
    std::fs::create_dir_all(other.join(".claude")).unwrap();
    std::fs::write(other.join(".claude/settings.json"), r#"{"disableAllHooks": true}"#).unwrap();
    assert!(hooks::why_turned_off(&places, Some(&other)).is_some());
}

#[test]
fn the_hook_before_a_call_refuses_before_copilot_gives_up_on_it() {
    let folder = tempfile::tempdir().unwrap();
    let plugin = hooks::install(&Places { folder: folder.path().into(), ..Places::default() }, folder.path()).unwrap();
    let written: Value = serde_json::from_slice(&std::fs::read(plugin.join("hooks.json")).unwrap()).unwrap();
    let hook = &written["hooks"][hooks::BEFORE][0];
    let (_, limit) = hook["bash"].as_str().unwrap().split_once(" --vet --limit ").unwrap();
    assert!(sayso_system::values::parse_duration(limit).unwrap().as_secs() < hook["timeoutSec"].as_u64().unwrap());
}

#[test]
fn only_the_last_line_of_a_result_gives_its_exit_code() {
    for (told, failed) in [
        ("<shellId: 1 completed with exit code 1>\n<shellId: 2 completed with exit code 0>", false),
        ("a\n<shellId: 2 completed with exit code 10>", true),
    ] {
        let input = json!({"toolName": "bash", "toolResult": {"textResultForLlm": told}});
        let event = hooks::event(&json!({"hook_event_name": "postToolUse", "input": input}));
        assert_eq!(event.unwrap().phase, Phase::After { failed });
    }
}

#[test]
fn the_hook_before_a_call_fails_unless_sayso_ran_and_said_nothing() {
    let code = |event: &str, sayso: &str| {
        let mut hook = std::process::Command::new("/bin/sh");
        hook.args(["-c", include_str!("hook.sh"), "hook", event, "", "", "", sayso]).output().unwrap().status.code()
    };
    let codes = [(hooks::BEFORE, "true"), (hooks::BEFORE, "cat"), (hooks::BEFORE, "/missing"), ("postToolUse", "cat")];
    assert_eq!(codes.map(|(event, sayso)| code(event, sayso)), [0, 2, 127, 0].map(Some));
}

#[test]
fn a_prompt_that_passed_no_hook_is_noticed() {
    let folder = tempfile::tempdir().unwrap();
    let places = Places { folder: folder.path().into(), ..Places::default() };
    let plugin = hooks::install(&places, folder.path()).unwrap();
    let missed = |count| hooks::missed_one_of(folder.path(), [0, i64::MAX, i64::MAX].into_iter().take(count));
    assert_eq!([missed(1), missed(2)], [false, true]);
    std::fs::write(plugin.join("prompted"), "\n").unwrap();
    assert_eq!([missed(2), missed(3)], [false, true]);
}

#[test]
fn the_transcript_tells_of_denials_and_of_a_cancelled_turn() {
    let events = events(&sample("copilot/stops"));
    let denials = events.call_ends.iter().filter(|end| end.ending == Ending::RefusedAtDesk);
    assert_eq!((denials.count(), events.answers.values().filter(|yes| **yes).count()), (2, 1));
    assert!(events.cancelled.is_some() && events.requests.is_empty() && !events.may_open_a_dialog());
}

#[test]
fn the_line_below_the_box_gives_the_state() {
    let activities =
        ["idle-120x40", "pending-120x40", "background-80x30"].map(|it| read_box(&recorded("copilot", it)).1);
    assert_eq!(activities, [Activity::Idle, Activity::Working, Activity::Idle]);
}

#[test]
fn a_message_is_known_by_whole_lines_and_a_huge_one_is_refused() {
    let said = messages::Said::of(&json!({"content": "pears\n\nplums  and\nfigs"}), 0);
    assert_eq!(["pears", "plums\tand\nfigs", "pear", " "].map(|text| said.holds(text)), [true, true, false, false]);
    let rows = recorded("copilot", "pending-120x40").rows;
    assert_eq!(["and then\nthe pears", "plums"].map(|text| messages::shows_pending(&rows, text)), [true, false]);
    assert!(messages::wrap(&"a\t".repeat(5000), "/".as_ref()).is_err());
}

#[test]
fn what_skips_approvals_gets_a_warning_and_is_refused_with_ask() {
    let setting = ".copilot/settings.json<{\n// Mine\n\"defaultPermissionMode\": \"allow-all\"}";
    for word in ["--allow-all-tools", "COPILOT_ALLOW_ALL=Y", setting] {
        assert!(launch("copilot", true, &[word]).is_err() && !launch("copilot", false, &[word]).unwrap().is_empty());
    }
    assert_eq!(launch("copilot", true, &[&setting.replace("Mine\n", "")]), Ok(String::new()));
}

#[test]
fn its_transcript_is_read_whole_and_damaged() {
    crate::testing::chats::check("copilot", |it| it.write_lines("ID/events.jsonl"));
    // The end of a cancelled request may come after that of its turn.
    crate::testing::chats::check("copilot", |it| {
        let is_late = |event: &Value| event["data"]["result"]["kind"] == "cancelled";
        let (late, rest): (Vec<_>, Vec<_>) = it.messages().into_iter().partition(is_late);
        it.write("ID/events.jsonl", as_lines(&[rest, late].concat()))
    });
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn no_damage_to_a_screen_or_a_request_gives_an_unsound_card(screen in mangled(&["copilot"]), damage in damage()) {
        let events = events(&damaged(sample("copilot/asks"), &damage));
        let (reading, request) = card::read(&screen.rows, &events.requests.iter().collect::<Vec<_>>());
        has_sound_routes(&screen.rows, &reading);
        form::read(&screen.rows).iter().for_each(|reading| has_sound_routes(&screen.rows, reading));
        request.and_then(card::subject);
        read_box(&screen);
    }
}
