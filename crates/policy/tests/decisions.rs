use std::path::{Path, PathBuf};

use sayso_protocol::{Action, Class, Form, ProposedRules, Reach, ToolCall};
use serde::Deserialize;

use crate::{
    Decision, Disk, GateSettings, Policy, Rules,
    Stance::{self, Agent, Allow, Ask, Deny, Judge},
    Surroundings,
};

/// It has the projects `/shop` and `/bank`, the link `/shop/link` to `/bank/vault`, and the worktree `/tree` of `/bank`.
struct SampleDisk;

impl Disk for SampleDisk {
    fn real_path(&self, path: &Path) -> PathBuf {
        path.iter().fold(PathBuf::new(), |real, part| match real.join(part) {
            _ if part == ".." => real.parent().unwrap_or(&real).into(),
            link if link == Path::new("/shop/link") => "/bank/vault".into(),
            next => next,
        })
    }

    fn in_checkout(&self, path: &Path) -> Option<PathBuf> {
        Some(Path::new("/bank").join(path.strip_prefix("/tree").ok()?))
    }

    fn project_of(&self, folder: &Path) -> PathBuf {
        folder.iter().take(2).collect()
    }

    fn home(&self) -> Option<PathBuf> {
        Some("/bank".into())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    rules: Rules,
    gate: GateSettings,
}

fn decide_in(session: &str, config: &str, call: &ToolCall) -> (Decision, Option<ProposedRules>) {
    let Config { rules, gate } = sayso_system::settings::parse(config, Path::new("config.toml")).unwrap();
    let policy = Policy { rules: &rules, gate: &gate, has_judge: true };
    let around = Surroundings { session_folder: Some(Path::new(session)), disk: &SampleDisk };
    let decision = policy.decide(call, around);
    (decision.clone(), policy.offer(call, &decision, around))
}

fn stance(config: &str, call: &ToolCall) -> Stance {
    decide_in("/shop", config, call).0.stance
}

fn written(text: &str, form: Form) -> ToolCall {
    ToolCall { folder: Some("/shop".into()), ..ToolCall::new("shell", Action::shell(text, form)) }
}

fn run(text: &str) -> ToolCall {
    written(text, Form::Script)
}

fn run_in(folder: Option<&str>, text: &str) -> ToolCall {
    ToolCall { folder: folder.map(Into::into), ..run(text) }
}

fn unsandboxed(text: &str) -> ToolCall {
    ToolCall { reach: Reach::Unsandboxed, ..run(text) }
}

#[test]
fn text_from_a_screen_can_be_denied_but_never_allowed() {
    let config = "rules = { allow = ['ls'], deny = ['sudo'] }\ngate.write = 'allow'";
    assert_eq!(["ls", "touch a", "sudo ls"].map(|it| stance(config, &written(it, Form::Screen))), [Agent, Ask, Deny]);
}

#[test]
fn neither_a_class_nor_the_judge_allows_what_could_be_irreversible() {
    let config = "gate = { write = 'allow', irreversible = 'judge' }";
    assert_eq!(["touch a", "$TOOL a", "rm -r a"].map(|it| stance(config, &run(it))), [Allow, Ask, Ask]);
}

#[test]
fn a_here_document_hides_nothing_from_an_agent_that_runs_each_line() {
    let (config, text) = ("rules.allow = ['cat']", "cat <<'END'\nrm -r a\nEND");
    assert_eq!([Form::Script, Form::Lines].map(|form| stance(config, &written(text, form))), [Allow, Agent]);
    assert_eq!(decide_in("/shop", config, &written(text, Form::Lines)).0.class, Class::Irreversible);
}

#[test]
fn the_judge_never_spares_a_line_that_is_left_to_the_agent() {
    let call = written("ls\ntouch a", Form::Lines);
    assert_eq!(stance("gate.read = 'judge'", &call), Ask);
    assert_eq!(stance("gate = { read = 'judge', write = 'allow' }", &call), Judge);
}

#[test]
fn what_might_be_denied_is_asked() {
    let nested = format!("{}rm -rf a{}", "( ".repeat(40), " )".repeat(40));
    let stances = ["rm $flags a", &nested, "$TOOL a"].map(|it| stance("rules.deny = ['rm -rf']", &run(it)));
    assert_eq!(stances, [Ask, Ask, Agent]);
}

#[test]
fn a_shell_that_sayso_cannot_read_escapes_no_restriction() {
    let call = |text| written(text, Form::Foreign);
    assert_eq!(stance("", &call("Remove-Item -Recurse a")), Agent);
    assert_eq!(stance("rules.allow = ['ls']\ngate.read = 'allow'", &call("ls")), Agent);
    assert_eq!(stance("rules.deny = ['rm']", &call("rm a")), Deny);
    for config in ["rules.deny = ['rm']", "gate.irreversible = 'ask'", "gate.write = 'allow'"] {
        assert_eq!(stance(config, &call("Remove-Item -Recurse a")), Ask, "{config}");
    }
}

#[test]
fn only_a_read_or_an_unsandboxed_rule_spares_leaving_the_sandbox() {
    let config = "rules = { allow = ['touch'], unsandboxed = ['make'] }\ngate = { read = 'allow', write = 'allow' }";
    let commands = ["touch a", "mkdir a", "ls", "make", "make && touch a"];
    assert_eq!(commands.map(|it| stance(config, &run(it))), [Allow; 5]);
    assert_eq!(commands.map(|it| stance(config, &unsandboxed(it))), [Agent, Agent, Allow, Allow, Agent]);
    assert_eq!(stance("gate.write = 'judge'", &unsandboxed("touch a")), Ask);
    assert_eq!(stance("rules.allow = ['touch']\ngate.write = 'ask'", &unsandboxed("touch a")), Ask);
    let edit = ToolCall::new("edit", Action::Edit { paths: vec!["/bank/a".into()], diff: None });
    assert_eq!(stance(config, &ToolCall { reach: Reach::Wider("/bank/*".into()), ..edit }), Agent);
}

#[test]
fn a_projects_deny_rule_holds_however_a_call_gets_there() {
    let config = "[[rules.project]]\nfolder = '/bank'\ndeny = ['rm', 'git clean', 'make']";
    for folder in ["/bank", "/bank/a", "/shop/../bank", "/shop/link", "/tree/a"] {
        assert_eq!(stance(config, &run_in(Some(folder), "rm a")), Deny, "{folder}");
    }
    for text in [
        "cd /bank && rm a",
        "cd ..; cd bank; rm a",
        "pushd link/.. && rm a",
        "cd && rm a",
        "cd ~/a; rm a",
        "git -C ../bank clean",
        "make -C/bank",
        "GIT_DIR=../bank/.git git clean",
        "export GIT_WORK_TREE=/bank; git clean",
        "env --chdir=/bank rm a",
    ] {
        assert_eq!(stance(config, &run(text)), Deny, "{text}");
    }
    assert_eq!(decide_in("/bank", config, &run("rm a")).0.stance, Deny);
    assert_eq!([run("cd src && rm a"), run_in(Some("/bankrupt"), "rm a")].map(|it| stance(config, &it)), [Agent; 2]);
}

#[test]
fn a_call_in_an_unknown_folder_is_asked_if_some_project_restricts_it() {
    let config = "rules.allow = ['cd', 'rm', 'ls']\n[[rules.project]]\nfolder = '/bank'\ndeny = ['rm']";
    let calls = [run_in(None, "rm a"), run("cd \"$1\" && rm a"), run("cd - && rm a"), run_in(None, "ls")];
    assert_eq!(calls.map(|it| stance(config, &it)), [Ask, Ask, Ask, Allow]);
    for text in ["find .. -execdir rm a ';'", "CDPATH=.. cd bank && rm a"] {
        assert_eq!(stance(config, &run(text)), Ask, "{text}");
    }
}

#[test]
fn a_projects_allow_rule_holds_only_for_a_call_that_stays_in_it() {
    let config = "rules.allow = ['cd']\n[[rules.project]]\nfolder = '/shop'\nallow = ['make']";
    assert_eq!(["make", "cd src && make"].map(|it| stance(config, &run(it))), [Allow; 2]);
    for call in [run_in(Some("/bank"), "make"), run_in(None, "make"), run("cd link && make"), run("make -C ..")] {
        assert_eq!(stance(config, &call), Agent, "{call:?}");
    }
}

#[test]
fn an_offered_rule_is_one_that_would_allow_the_call() {
    let offer = |config, call| decide_in("/shop", config, &call).1.map(|it| (it.allow, it.project, it.unsandboxed));
    let offered = |project: &str, unsandboxed| Some((vec!["touch".into()], project.into(), unsandboxed));
    assert_eq!(offer("", run_in(Some("/tree/a"), "touch a")), offered("/bank", false));
    assert_eq!(offer("", run_in(None, "touch a")), offered("", false));
    assert_eq!(offer("rules.allow = ['touch']", unsandboxed("touch a")), offered("/shop", true));
    assert_eq!(offer("rules.ask = ['touch']", run("touch a")), None);
    assert_eq!(offer("", written("touch a", Form::Screen)), None);
}

#[test]
fn a_fetch_takes_the_stricter_setting_of_read_and_write() {
    let fetch = ToolCall::new("fetch", Action::Fetch { urls: vec!["https://example.com".into()] });
    let settings =
        ["read = 'allow'", "read = 'allow', write = 'deny'", "read = 'ask'", "read = 'allow', write = 'allow'"];
    assert_eq!(settings.map(|it| stance(&format!("gate = {{ {it} }}"), &fetch)), [Agent, Deny, Ask, Allow]);
}

#[test]
fn a_call_strays_if_it_names_a_file_beyond_its_sessions_folder() {
    let around = Surroundings { session_folder: Some(Path::new("/shop")), disk: &SampleDisk };
    for text in
        ["touch a /shop/b", "rm src/*.o 2>/dev/null", "grep /api src", "cd src && make", "git commit -m \"$text\""]
    {
        assert!(!around.may_stray(&run(text)), "{text}");
    }
    for text in [
        "touch ../a",
        "cat link/a",
        "ls ~",
        "rm \"$a\"",
        "make > /a",
        "grep -e x /a",
        "cp --target-directory=/ a",
        "cd ..; make",
    ] {
        assert!(around.may_stray(&run(text)), "{text}");
    }
    let edit = |path: &str| ToolCall { action: Action::Edit { paths: vec![path.into()], diff: None }, ..run("") };
    assert_eq!(["/shop/a", "/bank/a"].map(|path| around.may_stray(&edit(path))), [false, true]);
}
