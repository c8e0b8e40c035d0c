//! The order of rules and classes, and the folders in which a project's rules hold.

use sayso_policy::{
    Decision,
    Stance::{Agent, Allow, Ask, Deny, Judge},
};
use sayso_protocol::{Action, Class, Form, ProposedRules, Reach, ToolCall};

use crate::{Config, PRESET, SHOP, doing, run, stance};

fn decide_in(session: &str, config: &str, call: &ToolCall) -> (Decision, Option<ProposedRules>) {
    Config::new(config).decide_in(session, call)
}

fn written(text: &str, form: Form) -> ToolCall {
    doing(Action::shell(text, form))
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
    assert_eq!(decide_in(SHOP, config, &written(text, Form::Lines)).0.class, Class::Irreversible);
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
    let edit = ToolCall::new("edit", Action::Edit { paths: vec!["/home/dev/bank/a".into()], diff: None });
    assert_eq!(stance(config, &ToolCall { reach: Reach::Wider("/home/dev/bank/*".into()), ..edit }), Agent);
}

#[test]
fn a_projects_deny_rule_holds_however_a_call_gets_there() {
    let config = "[[rules.project]]\nfolder = '/home/dev/bank'\ndeny = ['rm', 'git clean', 'make']";
    for folder in
        ["/home/dev/bank", "/home/dev/bank/a", "/home/dev/shop/../bank", "/home/dev/shop/links/out", "/trees/bank-1/a"]
    {
        assert_eq!(stance(config, &run_in(Some(folder), "rm a")), Deny, "{folder}");
    }
    for text in [
        "cd /home/dev/bank && rm a",
        "cd ..; cd bank; rm a",
        "pushd links/out/.. && rm a",
        "cd && cd bank && rm a",
        "cd ~/bank/a; rm a",
        "git -C ../bank clean",
        "make -C/home/dev/bank",
        "GIT_DIR=../bank/.git git clean",
        "export GIT_WORK_TREE=/home/dev/bank; git clean",
        "env --chdir=/home/dev/bank rm a",
    ] {
        assert_eq!(stance(config, &run(text)), Deny, "{text}");
    }
    assert_eq!(decide_in("/home/dev/bank", config, &run("rm a")).0.stance, Deny);
    assert_eq!(
        [run("cd src && rm a"), run_in(Some("/home/dev/bankrupt"), "rm a")].map(|it| stance(config, &it)),
        [Agent; 2]
    );
}

#[test]
fn a_call_in_an_unknown_folder_is_asked_if_some_project_restricts_it() {
    let config = "rules.allow = ['cd', 'rm', 'ls']\n[[rules.project]]\nfolder = '/home/dev/bank'\ndeny = ['rm']";
    let calls = [run_in(None, "rm a"), run("cd \"$1\" && rm a"), run("cd - && rm a"), run_in(None, "ls")];
    assert_eq!(calls.map(|it| stance(config, &it)), [Ask, Ask, Ask, Allow]);
    for text in ["find .. -execdir rm a ';'", "CDPATH=.. cd bank && rm a"] {
        assert_eq!(stance(config, &run(text)), Ask, "{text}");
    }
}

#[test]
fn a_projects_allow_rule_holds_only_for_a_call_that_stays_in_it() {
    let config = "rules.allow = ['cd']\n[[rules.project]]\nfolder = '/home/dev/shop'\nallow = ['make']";
    assert_eq!(["make", "cd src && make"].map(|it| stance(config, &run(it))), [Allow; 2]);
    for call in
        [run_in(Some("/home/dev/bank"), "make"), run_in(None, "make"), run("cd links/out && make"), run("make -C ..")]
    {
        assert_eq!(stance(config, &call), Agent, "{call:?}");
    }
}

#[test]
fn an_offered_rule_is_one_that_would_allow_the_call() {
    let offer = |config, call| decide_in(SHOP, config, &call).1.map(|it| (it.allow, it.project, it.unsandboxed));
    let offered = |project: &str, unsandboxed| Some((vec!["touch".into()], project.into(), unsandboxed));
    assert_eq!(
        offer("", run_in(Some("/trees/bank-1/a"), "wc a")),
        Some((vec!["wc".into()], "/home/dev/bank".into(), false))
    );
    assert_eq!(offer("", run_in(None, "touch a")), offered("", false));
    assert_eq!(offer("rules.allow = ['touch']", unsandboxed("touch a")), offered(SHOP, true));
    assert_eq!(offer("rules.ask = ['touch']", run("touch a")), None);
    assert_eq!(offer("", written("touch a", Form::Screen)), None);
}

#[test]
fn a_class_that_is_not_set_follows_read_and_write() {
    let calls = ["./a.sh", "curl https://example.com", "cat .env"].map(run);
    for (gate, expected) in [
        ("read = 'allow', write = 'allow'", Agent),
        ("write = 'judge'", Ask),
        ("read = 'ask', write = 'allow'", Ask),
        ("read = 'allow', write = 'deny'", Deny),
        ("write = 'deny', run = 'agent', outside = 'agent', secret = 'agent'", Agent),
    ] {
        assert_eq!(calls.each_ref().map(|call| stance(&format!("gate = {{ {gate} }}"), call)), [expected; 3], "{gate}");
    }
}

#[test]
fn a_call_takes_the_strictest_of_its_classes_and_shows_the_gravest() {
    let found =
        Config::new("gate = { write = 'allow', run = 'deny', outside = 'allow' }").decide(&run("./a.sh; touch ../a"));
    assert_eq!((found.stance, found.class, found.decider()), (Deny, Class::Outside, "policy: run".into()));
}

#[test]
fn a_rule_spares_its_part_while_classes_allow_the_rest() {
    let rules = "rules.allow = ['./a.sh', 'Push(*)', 'rm']";
    let calls = ["git commit -m a && ./a.sh | tail && git push", "./a.sh && ./b.sh", "rm a", "rm a; ls"].map(run);
    assert_eq!(calls.each_ref().map(|call| stance(&format!("{PRESET}{rules}"), call)), [Allow, Ask, Allow, Ask]);
    assert_eq!(stance(&format!("{rules}\ngate = {{ read = 'allow', write = 'ask' }}"), &run("./a.sh | tail")), Ask);
    assert_eq!(stance(rules, &run("./a.sh | tail")), Agent);
}

#[test]
fn a_call_strays_if_it_names_a_file_beyond_its_sessions_folder() {
    let strays = |call: &ToolCall| Config::default().decide(call).strays;
    for text in [
        "touch a /home/dev/shop/b",
        "rm src/*.o 2>/dev/null",
        "grep /api src",
        "cd src && make",
        "git commit -m \"$text\"",
    ] {
        assert!(!strays(&run(text)), "{text}");
    }
    for text in [
        "touch ../a",
        "cat links/out/a",
        "ls ~",
        "rm \"$a\"",
        "make > /a",
        "grep -e x /a",
        "cp --target-directory=/ a",
        "cd ..; make",
    ] {
        assert!(strays(&run(text)), "{text}");
    }
    let edit = |path: &str| ToolCall { action: Action::Edit { paths: vec![path.into()], diff: None }, ..run("") };
    assert_eq!(["/home/dev/shop/a", "/home/dev/bank/a"].map(|path| strays(&edit(path))), [false, true]);
}
