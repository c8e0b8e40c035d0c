//! The reader, on screens recorded from the tested version.

use proptest::prelude::*;
use sayso_protocol::{Action, Card, Form, Reach, ToolCall};
use serde_json::{Value, json};

use super::{
    card, hooks,
    input::{self, Mode},
    journal::Journal,
    meter::Meter,
    settings::tests::with_files,
    subject, tools,
};
use crate::{
    Grounds, Reading, Subject,
    screen::{composer::Composer, reading::Dialog},
    testing::{
        messages::{as_lines, damage, damaged, sample},
        screens::{has_sound_routes, mangled, recorded},
        seeded,
    },
};

const FIRST: &str = "touch one.txt && echo 'a few more words, so that this wraps' > two.txt";

fn rows(name: &str) -> Vec<String> {
    recorded("gemini", name).rows
}

fn read(name: &str, payloads: &[Value]) -> Result<Dialog, String> {
    let mut journal = Journal::default();
    payloads.iter().for_each(|payload| journal.take(payload.clone()));
    match card::read(&rows(name), (!payloads.is_empty()).then_some(&journal)).0 {
        Reading::Dialog(dialog) => Ok(*dialog),
        Reading::Refused(why) => Err(why),
        Reading::Clear(why) => panic!("{name}: {why}"),
    }
}

fn notice(details: Value) -> Value {
    json!({"hook_event_name": "Notification", "notification_type": "ToolPermission", "details": details})
}

fn call(tool: &str, input: Value) -> Value {
    json!({"hook_event_name": "BeforeTool", "cwd": "/shop", "tool_name": tool, "tool_input": input})
}

fn runs(command: &str) -> Value {
    notice(json!({"type": "exec", "command": command, "rootCommand": "touch, echo, redirection (>)"}))
}

#[test]
fn each_step_is_priced_by_its_own_model_and_counted_once_in_a_resumed_copy() {
    let step = |id, model| json!({"type": "gemini", "id": id, "model": model, "tokens": {"input": 50, "cached": 20}});
    let (mut meter, folder) = (Meter::default(), tempfile::tempdir().unwrap());
    for (name, steps) in [("first", vec![step("a", "pro")]), ("resumed", vec![step("a", "pro"), step("b", "flash")])] {
        std::fs::write(folder.path().join(name), as_lines(&steps)).unwrap();
        meter.follow(&json!({"transcript_path": folder.path().join(name)}));
    }
    let by_model: Vec<_> = meter.usage(|_| {}).unpriced.into_iter().map(|(model, it)| (model, it.fresh)).collect();
    assert_eq!(by_model, [(Some("flash".into()), 30), (Some("pro".into()), 30)]);
}

#[test]
fn a_dialog_is_known_after_a_denial_has_shortened_the_queue() {
    let shown = read("first-of-two-120x40", &[runs(FIRST), runs("touch b.txt"), runs("touch c.txt")]).unwrap();
    assert_eq!(shown.card.command.as_deref(), Some(FIRST));
}

#[test]
fn the_screen_picks_its_command_among_those_announced_at_any_width() {
    let [wide, narrow] = ["first-of-two-120x40", "first-of-two-40x30"]
        .map(|name| read(name, &[runs(FIRST), runs("touch b.txt")]).unwrap());
    assert_eq!((wide.card.command.as_deref(), wide.card.exact, &wide.card), (Some(FIRST), true, &narrow.card));
    let grant = "Every later command that runs echo or touch, with any arguments and redirections";
    assert_eq!(wide.card.options[1].detail.as_deref(), Some(grant));
    assert_eq!(wide.routes[2].iter().map(|it| &*it.keys).collect::<Vec<_>>(), ["\x1b[B", "\x1b[B", "\r"]);
    let long = format!("touch a\n\n\ttouch  b é日本 {}", "x".repeat(150));
    assert_eq!(read("multi-120x40", &[runs(&long)]).unwrap().card.command, Some(long));
}

#[test]
fn without_hooks_a_command_is_not_exact() {
    let Card { command, exact, .. } = read("first-of-two-40x30", &[]).unwrap().card;
    assert_eq!((command.unwrap().replace('\n', " "), exact), (FIRST.into(), false));
}

#[test]
fn a_dialog_in_doubt_gets_no_card() {
    let why = |payloads: &[Value]| read("first-of-two-120x40", payloads).unwrap_err();
    assert!(why(&[runs(&FIRST.replace("one.txt", "one .txt"))]).contains("not what"));
    assert!(why(&[runs(&FIRST.replace(" && ", "\n&& "))]).contains("not what"));
    assert!(why(&[runs(FIRST), json!({"hook_event_name": "BeforeAgent"}), runs("b")]).contains("not what"));
    assert!(why(&[runs(FIRST), runs(&format!("{FIRST}\u{202e}"))]).contains("does not show"));
    let within = |folder: &str| call("run_shell_command", json!({"command": FIRST, "dir_path": folder}));
    assert!(why(&[within("a"), within("b"), runs(FIRST), runs(FIRST)]).contains("several calls"));
    assert!(read("cut-120x40", &[]).unwrap_err().contains("cut off"));
    let short = &rows("first-of-two-40x30")
        [rows("first-of-two-40x30").iter().position(|row| row.contains("wraps' >") && row.contains('│')).unwrap()..];
    assert!(matches!(card::read(short, None).0, Reading::Refused(_)));
}

#[test]
fn an_edit_has_the_hooks_diff_and_skips_the_row_for_an_editor() {
    let hunk = "@@ -13,7 +13,8 @@\n line 12\n line 13\n line 14\n-line 15\n+fifteen\n+\tand a half\n line 16\n line 17\n line 18\n";
    let edits = |name: &str, hunk: &str| {
        [notice(
            json!({"type": "edit", "fileName": name, "filePath": format!("/shop/{name}"), "fileDiff": format!("Index: x\n{hunk}")}),
        )]
    };
    for screen in ["edit-120x40", "edit-40x30"] {
        let dialog = read(screen, &edits("old.txt", hunk)).unwrap();
        assert_eq!(dialog.card.diff, Some(format!("--- /shop/old.txt\n+++ /shop/old.txt\n{hunk}")));
        assert_eq!(dialog.routes.iter().map(Vec::len).collect::<Vec<_>>(), [1, 2, 4]);
        assert!(read(screen, &edits("other.txt", hunk)).is_err());
        assert!(read(screen, &edits("old.txt", &hunk.replace("half", "third"))).is_err());
    }
}

#[test]
fn the_card_of_a_new_file_stays_the_same_once_the_file_is_written() {
    let shop = tempfile::tempdir().unwrap();
    let path = shop.path().join("a");
    let creates = json!({"type": "edit", "fileName": "a", "filePath": path, "fileDiff": "\n@@ -0,0 +1,1 @@\n+one\n"});
    let mut journal = Journal::default();
    journal.take(notice(creates));
    let inner =
        ["? WriteFile a", "╭─╮", "│ 1 one │", "╰─╯", "Apply this change?", "● 1. Allow once", "  2. No, suggest"];
    let rows = [vec!["╭─╮".into()], inner.map(|row| format!("│ {row} │")).to_vec(), vec!["╰─╯".into()]].concat();
    let before = card::read(&rows, Some(&journal));
    assert!(matches!(&before.0, Reading::Dialog(dialog) if dialog.card.title.starts_with("Create")), "{before:?}");
    std::fs::write(path, "one\n").unwrap();
    assert_eq!(card::read(&rows, Some(&journal)), before);
}

#[test]
fn another_tool_and_a_single_question_get_cards_and_a_form_does_not() {
    let url = "http://127.0.0.1:9/a";
    let fetch =
        notice(json!({"type": "info", "title": "Confirm Web Fetch", "prompt": format!("read {url}"), "urls": [url]}));
    assert!(read("fetch-120x40", &[fetch]).unwrap().card.details.unwrap().ends_with(url));
    let options =
        json!([{"label": "SQLite", "description": "One file"}, {"label": "Postgres", "description": "A server"}]);
    let store = json!({"question": "Which database?", "options": options});
    let asks = |questions| [call("ask_user", json!({"questions": questions})), notice(json!({"type": "ask_user"}))];
    let card = read("question-40x30", &asks(json!([store]))).unwrap().card;
    assert_eq!(card.options.iter().map(|it| &*it.label).collect::<Vec<_>>(), ["SQLite", "Postgres", "Decline"]);
    assert!(read("questions-120x40", &asks(json!([store, store]))).unwrap_err().contains("single question"));
}

#[test]
fn a_dialog_with_the_input_box_below_it_is_only_output() {
    let states = ["idle-120x40", "draft-120x40", "edit-120x40"].map(|name| input::read(&rows(name)));
    assert_eq!(states, [Composer::Empty, Composer::InUse, Composer::Missing]);
    let printed = [rows("first-of-two-120x40"), rows("idle-120x40")].concat();
    assert!(matches!(card::read(&printed, None).0, Reading::Clear(_)));
}

#[test]
fn a_call_that_needs_no_approval_lends_a_dialog_nothing_and_takes_nothing_from_it() {
    let reads = || call("read_file", json!({"file_path": "a"}));
    let elsewhere = call("run_shell_command", json!({"command": FIRST, "dir_path": "/etc"}));
    let card = read("first-of-two-120x40", &[elsewhere, reads(), reads(), runs(FIRST)]).unwrap().card;
    assert_eq!(card.cwd.as_deref(), Some("/etc"));
    let url = "http://127.0.0.1:9/a";
    let fetch = notice(json!({"type": "info", "title": "Fetch", "prompt": format!("read {url}"), "urls": [url]}));
    assert_eq!(read("fetch-120x40", &[call("web_fetch", json!({})), reads(), fetch]).unwrap().card.tool, None);
}

#[test]
fn a_line_number_that_cannot_be_counted_on_gets_no_card() {
    let patch = format!("\n@@ -{0} +{0} @@\n a\n b\n", u64::MAX);
    let edits = notice(json!({"type": "edit", "fileName": "old.txt", "filePath": "/old.txt", "fileDiff": patch}));
    assert!(read("edit-120x40", &[edits]).is_err());
}

fn subject(name: &str, payloads: &[Value]) -> Subject {
    let mut journal = Journal::default();
    payloads.iter().for_each(|payload| journal.take(payload.clone()));
    let (card, journal) = (read(name, payloads).unwrap().card, (!payloads.is_empty()).then_some(&journal));
    with_files(&[], |settings| subject::of(&rows(name), &card, journal, Some(Mode::Acting), Some(settings))).unwrap()
}

fn hooked(payload: &Value) -> ToolCall {
    hooks::event(payload).unwrap().call
}

#[test]
fn a_dialog_is_about_the_very_call_that_its_hook_gave() {
    let (shop, url) = (tempfile::tempdir().unwrap(), "http://127.0.0.1:9/a");
    let (path, old) = (shop.path().join("old.txt"), (1..20).map(|it| format!("line {it}\n")).collect::<String>());
    std::fs::write(&path, &old).unwrap();
    let replace = |new: &str| call("replace", json!({"file_path": path, "old_string": "line 15", "new_string": new}));
    let diff = "\n@@ -13,7 +13,8 @@\n line 12\n line 13\n line 14\n-line 15\n+fifteen\n+\tand a half\n line 16\n line 17\n line 18\n";
    let edits = json!({"type": "edit", "fileName": "old.txt", "filePath": path, "fileDiff": diff,
        "originalContent": old, "newContent": old.replace("line 15", "fifteen\n\tand a half")});
    let fetch = json!({"type": "info", "title": "Confirm Web Fetch", "prompt": format!("read {url}"), "urls": [url]});
    let command = json!({"command": FIRST, "dir_path": "../mill", "is_background": true});
    for (screen, hook, notice) in [
        ("first-of-two-120x40", call("run_shell_command", command), runs(FIRST)),
        ("edit-120x40", replace("fifteen\n\tand a half"), notice(edits.clone())),
        ("fetch-120x40", call("web_fetch", json!({"prompt": format!("read {url}")})), notice(fetch)),
    ] {
        let found = subject(screen, &[hook.clone(), call("read_file", json!({"file_path": "a"})), notice]);
        assert_eq!(found, Subject { call: hooked(&hook), grounds: Grounds::Routine });
    }
    let corrected = [replace("something else"), notice(edits.clone())];
    let shown = Action::Edit { paths: vec![path.clone()], diff: read("edit-120x40", &corrected).unwrap().card.diff };
    assert_eq!(subject("edit-120x40", &corrected).call.action, shown);
    let searched = call("replace", json!({"file_path": "old.txt", "old_string": "line 15", "new_string": "a"}));
    assert_eq!(subject("edit-120x40", &[searched, notice(edits)]).call.action.paths(), [path]);
}

#[test]
fn a_dialog_with_a_security_warning_warns() {
    let mut rows = rows("first-of-two-120x40");
    let question = rows.iter().position(|row| row.contains("Allow execution")).unwrap();
    rows.insert(question, "│ ⚠ Build files were changed │".into());
    let Reading::Dialog(dialog) = card::read(&rows, None).0 else { panic!("no card") };
    let found = with_files(&[], |settings| subject::of(&rows, &dialog.card, None, Some(Mode::Acting), Some(settings)));
    assert!(matches!(found.unwrap().grounds, Grounds::Warns(_)));
}

#[test]
fn a_call_that_no_hook_gave_is_not_routine_or_not_exact() {
    assert_ne!(subject("first-of-two-120x40", &[runs(FIRST)]).grounds, Grounds::Routine);
    let ToolCall { folder, action, .. } = subject("first-of-two-120x40", &[]).call;
    assert_eq!((folder, action), (None, Action::shell(FIRST, Form::Screen)));
}

#[test]
fn a_wider_sandbox_has_the_reach_that_its_dialog_shows() {
    let (other, widens) = ("/home/ann/projects/2026/other", notice(json!({"type": "sandbox_expansion"})));
    let reach = Reach::Wider(format!("the network and writing {other}"));
    for asked in [json!(null), json!({"network": true}), json!({"network": true, "fileSystem": {"write": [other]}})] {
        let hook = call("run_shell_command", json!({"command": "touch w", "additional_permissions": asked}));
        let found = subject("wider-100x50", &[hook.clone(), widens.clone()]);
        assert_eq!(found.call, ToolCall { reach: reach.clone(), ..hooked(&hook) });
        assert_ne!(found.grounds, Grounds::Routine);
    }
    assert_eq!(subject("wider-100x50", &[]).call.reach, reach);
}

#[test]
fn the_mode_is_read_above_the_input_box() {
    let modes = ["idle-120x40", "plan-100x50", "edit-120x40"].map(|name| input::mode(&rows(name)));
    assert_eq!(modes, [Some(Mode::Acting), Some(Mode::Plan), None]);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn an_exact_command_is_one_that_a_hook_announced(screen in mangled(&["gemini"]), damage in damage()) {
        let mut payloads = sample("gemini/hooks");
        payloads.retain(|payload| payload["hook_event_name"] != "BeforeAgent");
        payloads.extend([call("run_shell_command", json!({"command": FIRST})), runs(FIRST)]);
        has_sound_routes(&screen.rows, &card::read(&screen.rows, None).0);
        let mut journal = Journal::default();
        for payload in damaged(payloads, &damage) {
            prop_assert!(hooks::event(&payload).is_none_or(|it| it.call.command().is_none() || it.call.tool == tools::SHELL));
            journal.take(payload);
            let reading = card::read(&screen.rows, Some(&journal)).0;
            has_sound_routes(&screen.rows, &reading);
            if let Reading::Dialog(dialog) = reading && let Some(command) = dialog.card.command {
                prop_assert!(journal.notices.iter().any(|(_, notice)| notice["command"] == command));
            }
        }
    }

    #[test]
    fn a_damaged_transcript_has_no_more_steps_than_lines(damage in damage()) {
        let (lines, file) = (damaged(sample("gemini/chat"), &damage), tempfile::NamedTempFile::new().unwrap());
        std::fs::write(&file, as_lines(&lines)).unwrap();
        let mut meter = Meter::default();
        meter.follow(&json!({"transcript_path": file.path()}));
        let steps = meter.usage(|_| {}).total.steps;
        prop_assert!(steps <= Some(lines.len() as u64));
    }
}

#[test]
fn its_transcript_is_read_whole_and_damaged() {
    crate::testing::chats::check("gemini", |it| it.write_lines("shop/chats/session-ID.jsonl"));
}
