//! Each family's cases, and what the tables must keep to. The cases are model-written and model-labelled.

use std::path::Path;

use sayso_protocol::{Action, Class, Form, ToolCall};
use sayso_shell::Script;

use crate::{
    Effects, Surroundings,
    programs::{FAMILIES, PROGRAMS, Row},
    sample::SampleDisk,
};

const SHOP: &str = "/home/dev/shop";

fn effects_on(disk: &SampleDisk, session: &str, folder: &str, action: Action) -> Effects {
    let call = ToolCall { folder: Some(folder.into()), ..ToolCall::new("tool", action) };
    let script = call.command().map(Script::parse);
    Effects::of(&call, script.as_ref(), Surroundings { session_folder: Some(Path::new(session)), disk })
}

fn effects(command: &str) -> Effects {
    effects_on(&SampleDisk::default(), SHOP, SHOP, Action::shell(command, Form::Script))
}

#[test]
fn every_row_is_understood_and_what_cannot_be_undone_is_also_a_change() {
    for (name, program) in PROGRAMS.iter() {
        for line in program.lines() {
            let row = Row::parse(line).unwrap_or_else(|word| panic!("{name}: {word:?} in {line:?}"));
            let is_a_change =
                row.classes.len() > 1 || row.goes_on || line.contains("=delete") || line.contains("=write");
            assert!(is_a_change || !row.classes.contains(&Class::Irreversible), "{name}: {line}");
        }
    }
}

#[test]
fn every_case_gets_its_class() {
    let mut wrong = Vec::new();
    for family in FAMILIES.iter().map(|(family, _)| family).chain(&["paths"]) {
        let cases = std::fs::read_to_string(format!("{}/programs/{family}.cases", env!("CARGO_MANIFEST_DIR"))).unwrap();
        for (class, command) in cases.lines().filter_map(|line| line.split_once(' ')) {
            let found = effects(&command.replace('⏎', "\n"));
            if found.class().to_string() != class {
                wrong.push(format!("{class} {command}\n    {} {:?}", found.class(), found.sentences()));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_card_says_what_a_call_does_with_the_gravest_first() {
    for (command, expected) in [
        ("ls && git status", &[][..]),
        ("touch a ~/b; cat .env", &["Reads a secret: .env", "Writes outside the project: ~/b", "Writes: a"]),
        ("cat links/key", &["Reads a secret: ~/.ssh/id_ed25519 (through links/key)"]),
        ("rm a b c d e", &["Deletes files: rm", "Removes: a, b, c and 2 more"]),
        ("git push origin HEAD:live", &["Pushes a default or release branch: live"]),
        ("curl -d x https://example.com/a", &["Sends data to a host: example.com"]),
        ("npm run deploy", &["Runs a named task: deploy"]),
    ] {
        assert_eq!(effects(command).sentences(), expected, "{command}");
    }
}

#[test]
fn the_project_is_the_sessions_repository_or_a_worktree_of_it() {
    let class = |session, folder| {
        effects_on(&SampleDisk::default(), session, folder, Action::shell("touch a", Form::Script)).class()
    };
    let inside = [
        (SHOP, "/home/dev/shop/web"),
        ("/home/dev/shop/web", SHOP),
        (SHOP, "/home/dev/side"),
        ("/trees/bank-1", "/trees/bank-1"),
    ];
    let beyond = [
        (SHOP, "/home/dev/bank"),
        (SHOP, "/home/dev/forged"),
        ("/trees/bank-1", "/home/dev/bank"),
        ("/home/dev/side", SHOP),
        ("/home/dev", "/home/dev"),
        ("/", "/"),
    ];
    assert_eq!(inside.map(|(session, folder)| class(session, folder)), [Class::Write; 4]);
    assert_eq!(beyond.map(|(session, folder)| class(session, folder)), [Class::Outside; 6]);
}

#[test]
fn a_push_with_no_destination_follows_gits_config() {
    let pushed = |config: &str| {
        let disk = SampleDisk::default().with(&format!("/home/dev/shop/.git/config = {config}"));
        effects_on(&disk, SHOP, SHOP, Action::shell("git push", Form::Script)).sentences().concat()
    };
    assert_eq!(pushed(""), "Pushes a branch: feature");
    assert_eq!(
        pushed("[push]\ndefault=upstream\n[branch \"feature\"]\nmerge=refs/heads/live"),
        "Pushes a default or release branch: live"
    );
    for config in ["[Push] Default=matching", "[remote \"origin\"]\n\tpush=HEAD:refs/heads/live"] {
        assert!(pushed(config).contains("cannot tell"), "{config}");
    }
}

#[test]
fn other_tools_are_judged_by_what_they_name() {
    let class = |action| effects_on(&SampleDisk::default(), SHOP, SHOP, action).class();
    let reads = ["src/cart.ts", "/etc/hosts", ".", "links/key", "/home/dev", "~/.aws/config", "**/.env"];
    let edits = [
        "src/new.ts",
        "/tmp/a",
        "/home/dev/.claude/plans/a.md",
        "links/out/a",
        "links/dangling",
        "/srv/sayso/config.toml",
    ];
    let (read, write, outside, secret) = (Class::Read, Class::Write, Class::Outside, Class::Secret);
    assert_eq!(
        reads.map(|path| class(Action::Read { paths: vec![path.into()] })),
        [read, read, read, secret, secret, secret, secret]
    );
    assert_eq!(
        edits.map(|path| class(Action::Edit { paths: vec![path.into()], diff: None })),
        [write, write, write, outside, secret, secret]
    );
    let urls = [
        "http://127.0.0.1:3000/a",
        "http://localhost@example.com",
        "http://localhost.example.com",
        "file:///home/dev/%2essh/config",
    ];
    assert_eq!(urls.map(|url| class(Action::Fetch { urls: vec![url.into()] })), [read, outside, outside, secret]);
}

#[test]
fn what_cannot_be_looked_at_or_passes_a_bound_is_not_understood() {
    let many = (0..30_000).fold(SampleDisk::default(), |disk, number| disk.with(&format!("/tmp/many/{number}")));
    let wide = effects_on(&many, SHOP, SHOP, Action::shell("cat /tmp/many/*.log", Form::Script));
    let names: Vec<String> = (0..5000).map(|number| format!("f{number}")).collect();
    for found in
        [wide, effects("cat /locked/file"), effects("cat /tmp/loop"), effects(&format!("cat {}", names.join(" ")))]
    {
        assert!(found.sentences().concat().starts_with("Is not fully understood"), "{:?}", found.sentences());
    }
}
