use proptest::prelude::*;
use sayso_protocol::{Action, Form};
use serde_json::{Value, json};

use super::{journal::Known, tools};
use crate::{
    Catalogue, Ending, Fate, Phase, Purpose, Record,
    testing::{
        chats,
        launches::launch,
        messages::{damage, damaged, sample},
        seeded,
    },
    transcript::Entries,
};

fn known(lines: impl IntoIterator<Item = Value>) -> Known {
    let mut known = Known::default();
    lines.into_iter().for_each(|line| known.take(line));
    known
}

/// Writes a note that names this file as the transcript of the conversation `id`.
fn notes_for(file: &std::path::Path, id: &str) -> std::path::PathBuf {
    let notes = file.with_extension("notes");
    std::fs::write(&notes, format!("{}\n", json!({"id": id, "file": file}))).unwrap();
    notes
}

#[test]
fn its_transcript_is_read_whole_and_damaged() {
    chats::check("pi", |it| notes_for(&it.write_lines("chat").join("chat"), "12345678"));
}

#[test]
fn the_chat_is_the_branch_that_pi_is_on() {
    use std::io::Write;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("chat");
    let (mut file, mut entries) = (std::fs::File::create(&path).unwrap(), Entries::default());
    let mut read = (super::chat::TRANSCRIPTS.open)(&notes_for(&path, "1"), "1").unwrap();
    for (id, parent, chat) in
        [("a", None, "a"), ("b", Some("a"), "ab"), ("c", Some("a"), "ac"), ("d", Some("b"), "abd")]
    {
        writeln!(file, "{}", json!({"id": id, "parentId": parent, "message": {"role": "user", "content": id}}))
            .unwrap();
        read(&mut entries);
        assert_eq!(entries.all().iter().map(|it| it.text.as_str()).collect::<String>(), chat);
    }
    let mut notes = std::fs::File::options().append(true).open(path.with_extension("notes")).unwrap();
    for (leaf, last, chat) in
        [(Some("c"), "d", "ac"), (None, "d", ""), (Some("d"), "d", "abd"), (Some("a"), "c", "abd")]
    {
        writeln!(notes, "{}", json!({"id": "1", "file": path, "leaf": leaf, "last": last})).unwrap();
        read(&mut entries);
        assert_eq!(entries.all().iter().map(|it| it.text.as_str()).collect::<String>(), chat);
    }
}

#[test]
fn the_chat_shows_a_skill_as_its_command_and_a_models_error() {
    let skill = "<skill name=\"tidy\" location=\"/tidy/SKILL.md\">\nSweep.\n</skill>";
    let folder = tempfile::tempdir().unwrap();
    for (message, shown) in [
        (json!({"role": "user", "content": skill}), "/skill:tidy"),
        (json!({"role": "user", "content": format!("{skill}\n\nthe shop")}), "/skill:tidy the shop"),
        (json!({"role": "assistant", "stopReason": "error", "errorMessage": "404 no model"}), "Error: 404 no model"),
    ] {
        let (path, mut entries) = (folder.path().join("chat"), Entries::default());
        std::fs::write(&path, format!("{}\n", json!({"id": "a", "parentId": null, "message": message}))).unwrap();
        (super::chat::TRANSCRIPTS.open)(&notes_for(&path, "1"), "1").unwrap()(&mut entries);
        assert_eq!(entries.all().iter().map(|it| &it.text).collect::<Vec<_>>(), [shown]);
    }
}

#[test]
fn the_question_of_trust_is_a_card_only_with_all_of_its_choices() {
    let read = |parent: &str| {
        let screen = format!(
            " Trust project folder?\n /srv/shop\n\n → Trust\n   Trust parent folder{parent}\n   Do not trust\n   \
             Do not trust (this session only)\n\n ↑↓ navigate"
        );
        super::trust::dialog(&screen.lines().map(String::from).collect::<Vec<_>>())
    };
    let dialog = read(" (/srv)").unwrap();
    assert_eq!((dialog.card.options[2].label.as_str(), dialog.routes[2].len()), ("Do not trust", 3));
    assert_eq!(read("\n (/srv)"), None);
}

#[test]
fn the_journal_tells_who_answered_and_what_was_spent() {
    let lines = sample("pi/journal");
    let whole = known(lines.clone());
    let asked = lines.iter().filter(|line| line["kind"] == "asked");
    let fates: Vec<_> = asked.map(|line| whole.fates[line["id"].as_str().unwrap()]).collect();
    let (by_card, at_desk) = (|accepted| Record::DecidedByHook { accepted }, Record::DecidedAtDesk { accepted: false });
    assert_eq!(fates, [by_card(true), by_card(false), at_desk, by_card(false)].map(Fate::Closed));
    assert_eq!(whole.call_ends.iter().map(|it| &it.ending).collect::<Vec<_>>(), [&Ending::RefusedAtDesk]);
    assert_eq!((whole.usage.total.steps, whole.usage.total.input_tokens), (Some(11), Some(550)));
    assert!(whole.open.is_empty() && whole.messages.keys().all(|id| whole.heard.contains(id) || whole.messages[id]));

    let mut cut = known(lines.into_iter().take_while(|line| line["kind"] != "closed"));
    assert_eq!(cut.open[0].request().card.command.as_deref(), Some("rm -rf ./build"));
    cut.take(json!({"kind": "launch"}));
    assert!(cut.open.is_empty() && !cut.is_loaded && cut.usage.total.steps == Some(1));
}

#[test]
fn each_tool_has_its_action() {
    let (read, none) = (|paths: &[&str]| Action::Read { paths: paths.iter().map(Into::into).collect() }, String::new);
    for (tool, input, action) in [
        ("bash", json!({"command": "ls"}), Action::shell("ls", Form::Script)),
        ("powershell", json!({"command": "ls"}), Action::shell("ls", Form::Foreign)),
        ("ls", json!({}), read(&["/shop"])),
        ("find", json!({"pattern": "*.pem"}), read(&["/shop", "/shop/*.pem"])),
        ("grep", json!({"pattern": "key", "glob": ".env"}), read(&["/shop", "/shop/.env"])),
        ("grep", json!({"glob": "a b"}), read(&["/shop", "/shop/a", "/shop/b", "/shop/a b"])),
        ("mcp__db__drop", json!({}), Action::Mcp { server: "db".into(), tool: "drop".into(), arguments: none() }),
        ("codemode", json!({}), Action::Converse { arguments: none() }),
        ("subagent", json!({}), Action::Other { arguments: none() }),
        ("bash", json!({}), Action::Other { arguments: none() }),
    ] {
        assert_eq!(tools::call(&json!({"tool": tool, "input": input, "path": "/shop"}), Phase::Before).action, action);
    }
}

#[test]
fn an_edit_shows_each_of_its_changes_until_it_has_run() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "a\nb\n").unwrap();
    let edits = json!([{"oldText": "a", "newText": "b"}, {"oldText": "b", "newText": "c"}]);
    let said = json!({"tool": "edit", "path": file.path(), "input": {"edits": edits}});
    let Action::Edit { diff: Some(diff), paths } = tools::call(&said, Phase::Before).action else { panic!() };
    assert!(diff.ends_with("@@\n-a\n b\n+c\n") && diff.matches("+++").count() == 1, "{diff}");
    assert_eq!(tools::call(&said, Phase::After { failed: false }).action, Action::Edit { paths, diff: None });
}

#[test]
fn an_extensions_own_tool_may_change_a_file_that_is_missing_here() {
    let input = json!({"edits": [{"oldText": "a", "newText": "b"}], "content": "c"});
    let diff = |tool, is_users| {
        super::edits::diff(tool, &json!({"input": input, "isUsers": is_users}), "/no/such/file".as_ref()).unwrap()
    };
    assert!(diff("edit", false).contains("No change") && diff("edit", true).ends_with("-a\n+b\n"));
    assert!(diff("write", false).contains("/dev/null") && diff("write", true).ends_with("may hold @@\n+c\n"));
}

#[test]
fn a_preview_of_a_file_that_has_since_changed_is_not_shown() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "“a”\n").unwrap();
    let input = json!({"edits": [{"oldText": "\"a\"", "newText": "b"}]});
    let said = json!({"input": input, "preview": {"of": "another text", "hunks": "@@\n-stale\n"}});
    let diff = super::edits::diff("edit", &said, file.path()).unwrap();
    assert!(diff.ends_with("or one like it @@\n-\"a\"\n+b\n"), "{diff}");
}

#[test]
fn what_would_leave_the_session_or_the_gate_is_known() {
    assert!(launch("pi", true, &["-p"]).is_err_and(|why| why.contains("--one-shot")));
    assert!(launch("pi", true, &["--mode", "rpc"]).is_err());
    assert!(launch("pi", false, &[]).unwrap().contains("--ask") && launch("pi", true, &[]).unwrap().is_empty());
    let args = ["-c", "update"].map(String::from);
    assert_eq!(Catalogue::built_in().get("pi").unwrap().purpose(&args), Purpose::Interactive);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_damaged_request_still_has_a_call_and_a_card(damage in damage()) {
        let mut lines = sample("pi/journal");
        lines.retain(|line| line["kind"] == "asked" || line["kind"] == "step");
        for asked in known(damaged(lines, &damage)).open {
            prop_assert!(asked.request().card.options.len() == 2 && asked.request().subject.is_some());
        }
    }
}
