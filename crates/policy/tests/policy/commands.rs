//! Rules about commands, as a user meets them.

use proptest::prelude::*;
use proptest::sample::select;
use sayso_policy::{Cause, Rule, Stance};
use sayso_protocol::CheckedDecision as Ruling;
use sayso_shell::{HintSettings, MAX_COMMAND_BYTES, MAX_NESTING, STARTER_RULES, Script, Start};

use crate::{Config, SHOP, run};

#[derive(Debug)]
struct Evaluation {
    decision: Ruling,
    rule: Option<String>,
    part: Option<String>,
    why: String,
    may_be_denied: bool,
}

fn rules(allow: &str, ask: &str, deny: &str) -> Config {
    let [allow, ask, deny] =
        [allow, ask, deny].map(|list| serde_json::json!(list.split_terminator(", ").collect::<Vec<_>>()));
    Config::new(&format!("rules = {{ allow = {allow}, ask = {ask}, deny = {deny} }}"))
}

fn evaluate(rules: &Config, command: &str) -> Evaluation {
    let found = rules.decide(&run(command));
    let decision = match found.stance {
        Stance::Allow => Ruling::Allow,
        Stance::Deny => Ruling::Deny,
        Stance::Agent | Stance::Judge | Stance::Ask => Ruling::Ask,
    };
    let may_be_denied = found.cause == Cause::PossibleRule;
    let rule = if let Cause::Rule(rule) = found.cause { Some(rule) } else { None };
    Evaluation { decision, rule, part: found.part, why: found.why, may_be_denied }
}

const DENIED_RULES: &str = "git push --force, git reset --hard, sudo, rm -rf";

fn policy() -> Config {
    rules(
        "git status, git diff, git log, ls, cat, rg, head, wc, echo, pwd, cargo test, cargo build, npm test",
        "",
        DENIED_RULES,
    )
}

#[test]
fn every_case_gets_its_decision() {
    let policy = policy();
    let wrong: Vec<_> = include_str!("commands.txt")
        .lines()
        .filter_map(|line| {
            let (expected, command) = line.split_once(' ')?;
            let evaluation = evaluate(&policy, &command.replace('⏎', "\n"));
            (evaluation.decision.to_string() != expected).then(|| format!("{line}\n    {evaluation:?}"))
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn deny_beats_ask_and_ask_beats_allow() {
    let rules = rules("git, ls", "git push", "git push -f");
    let evaluated = |command| {
        let evaluation = evaluate(&rules, command);
        (evaluation.decision, evaluation.rule.unwrap_or_default(), evaluation.part.unwrap_or_default())
    };
    assert_eq!(
        evaluated("git push; git push --force"),
        (Ruling::Deny, "git push -f".into(), "git push --force".into())
    );
    assert_eq!(evaluated("make; git push x"), (Ruling::Ask, "git push".into(), "git push x".into()));
    assert_eq!(evaluated("ls; make all"), (Ruling::Ask, String::new(), "make all".into()));
    assert_eq!(evaluated("git fetch"), (Ruling::Allow, "git".into(), "git fetch".into()));
}

#[test]
fn a_wide_allow_rule_does_not_pass_what_could_become_a_denied_command() {
    let rules = rules("git, rm, echo, tool", "", "git push --force, rm -rf, tool drop");
    for command in
        ["git $verb -f", "git p?sh -f", "rm $flags x", "rm -r\"$f\" x", "echo -rf | xargs rm", "tool -x y drop"]
    {
        assert_eq!(evaluate(&rules, command).decision, Ruling::Ask, "{command}");
    }
    assert_eq!(evaluate(&rules, "file=a; rm -- \"$file\"").decision, Ruling::Allow);
}

#[test]
fn an_allow_rule_covers_what_it_names_and_no_more() {
    for (rule, allowed, asked) in [
        ("python -m pytest", "python -m pytest -q", "python x.py -m pytest"),
        ("node --version", "node --version", "node x.js --version"),
        ("cargo --version", "cargo --version", "cargo install x --version 1"),
        ("git clean -n", "git clean -d --dry-run", "git clean -f -e -n"),
        ("git push --dry-run", "git push origin -n", "git push -n --no-dry-run"),
        ("./check.sh", "./check.sh all", "other/check.sh"),
        ("sed -i", "sed --in-place s/a/b/ f", "sed -i 's/a/b/e' f"),
        ("uv run pytest", "uv run pytest -x", "uv run python"),
        ("awk", "awk '$1 > 2 { print $2 }' f", "awk '{ print > \"x\" }' f"),
    ] {
        let rules = rules(rule, "", "");
        assert_eq!(evaluate(&rules, allowed).decision, Ruling::Allow, "{allowed}");
        assert_eq!(evaluate(&rules, asked).decision, Ruling::Ask, "{asked}");
    }
}

#[test]
fn a_deny_rule_may_name_values_and_later_words() {
    for (rule, denied, other) in [
        ("rm -rf /", "rm -fr x /", "rm -rf x"),
        ("gh api -X DELETE", "gh api x --method=delete", "gh api x -X GET"),
        ("kubectl delete", "kubectl -n prod delete pod x", "kubectl -n delete get pods"),
        ("find -delete", "find . -name x -delete", "find . -depth -type l"),
        ("git branch -D", "git branch -d -f x", "git branch -d x"),
        ("git push --force-with-lease", "git push --force-with-lease=x", "git push --force"),
    ] {
        let rules = rules("", "", rule);
        assert_eq!(evaluate(&rules, denied).decision, Ruling::Deny, "{denied}");
        assert_eq!(evaluate(&rules, other).decision, Ruling::Ask, "{other}");
    }
}

#[test]
fn a_malformed_rule_is_refused_with_a_reason() {
    for text in [
        "",
        " ",
        "git *",
        "a && b",
        "a | b",
        "ls > x",
        "X=1 ls",
        "$cmd",
        "echo 'x",
        "--force",
        "a\nb",
        &"a".repeat(2000),
    ] {
        let error = text.parse::<Rule>().unwrap_err().to_string();
        assert!(error.contains("is not a rule: "), "{error}");
    }
    assert!("git *".parse::<Rule>().unwrap_err().contains("wildcard"));
    assert_eq!("git  'status'".parse::<Rule>(), "git status".parse());
}

#[test]
fn the_starter_rules_allow_reading_only() {
    let rules = rules(&STARTER_RULES.join(", "), "", "");
    for command in ["find . -name '*.rs' | sort | uniq -c", "sed -n '1,20p;/^fn [a-z]/p' x", "git show HEAD:x | nl"] {
        assert_eq!(evaluate(&rules, command).decision, Ruling::Allow, "{command}");
    }
    for command in [
        "cat ~/.ssh/id_ed25519",
        "find . -delete",
        "find -- . -exec ls {} +",
        "sort -uo x y",
        "uniq a b",
        "sed -n 'w x' y",
        "sed -n 1e\\ id y",
        "sed -n --expr='w x' p",
        "sed -ni p x",
        "git grep -Ovim x",
        "printf -v PATH .",
        "printf %n PATH",
        "printf \"$(echo %n)\" PATH",
        "sed -n -l 5 '1e id' y",
        "sort -Tt -o x y",
        "git branch -D x",
    ] {
        assert_eq!(evaluate(&rules, command).decision, Ruling::Ask, "{command}");
    }
}

#[test]
fn past_a_limit_the_decision_is_ask() {
    let nested = |open: &str, close: &str, levels| format!("{}ls{}", open.repeat(levels), close.repeat(levels));
    let mut commands = vec!["ls ".repeat(MAX_COMMAND_BYTES)];
    for (open, close) in [("echo $(", ")"), ("( ", " )"), ("{ ", "; }"), ("nice ", ""), ("echo ${x:-", "}")] {
        assert_eq!(evaluate(&policy(), &nested(open, close, MAX_NESTING / 2)).decision, Ruling::Allow, "{open}");
        commands.extend([nested(open, close, MAX_NESTING + 1), nested(open, close, 5000)]);
    }
    for command in commands {
        let evaluation = evaluate(&policy(), &command);
        assert!(evaluation.decision == Ruling::Ask && evaluation.why.contains("limit"), "{evaluation:?}");
    }
}

#[test]
fn a_short_command_cannot_unfold_without_end() {
    let multiplied = |inner: String, _| format!("eval '{};'{{,}}{{,}}{{,}}{{,}}{{,}}", inner.replace('\'', "'\\''"));
    let fed_to_itself = format!("{}ls{}", "echo ".repeat(5000), " | sh".repeat(5000));
    for command in [(0..4).fold("ls".to_owned(), multiplied), fed_to_itself, "(ls) | ".repeat(9000)] {
        let evaluation = evaluate(&policy(), &command);
        assert!(evaluation.decision == Ruling::Ask && evaluation.why.contains("limit"), "{evaluation:?}");
    }
}

#[test]
fn what_hides_a_denied_command_from_the_parser_may_be_denied() {
    let padded = format!("s''udo id #{}", "a".repeat(MAX_COMMAND_BYTES));
    for command in [
        "a[1 + 1]=x sudo id",
        "x='5 SUDO id'; nice -n $x",
        "ls >&'$(sudo id)'",
        "$x rm $y",
        "bash $*-c 'sudo id'",
        &padded,
    ] {
        assert!(evaluate(&policy(), command).may_be_denied, "{command:.40}");
    }
    for command in ["$x status", "make sudo"] {
        assert!(!evaluate(&policy(), command).may_be_denied, "{command}");
    }
}

#[test]
fn a_long_chain_is_not_nesting() {
    for joint in [" && ", "; ", " | ", "\n"] {
        let chain = vec!["ls"; 2000].join(joint);
        assert_eq!(evaluate(&policy(), &chain).decision, Ruling::Allow);
        assert_eq!(evaluate(&policy(), &format!("{chain}{joint}sudo id")).decision, Ruling::Deny);
    }
}

const DENIED: &[&str] =
    &["rm -rf x", "\\rm -f -r x", "/bin/rm --force -R x", "sudo id", "git -C a push -f", "nice sudo id"];
/// `@` is the command so far, and `%` the same in single quotes.
#[rustfmt::skip]
const COMBINATIONS: &[&str] = &[
    "ls; @", "@\nls", "ls && @", "ls || @", "ls | @", "ls & @", "{ @\n} | cat", "( @\n) 2>&1", "ls # it's\n@",
    "echo $( @\n)", "echo \"a $( @\n) b\"", "x=$( @\n)", "cat <( @\n)", "echo ${x:-$( @\n)}", "cat <<< $( @\n)",
    "if @\nthen ls; fi", "if ls; then ls; else @\nfi", "while ls; do @\ndone", "for x in a b\ndo @\ndone",
    "case x in a) ls;; *) @\n;; esac", "f() { @\n}; f", "cat <<'END'\nls\nEND\n@", "bash -c %", "timeout 5 sh -ec %",
    "eval %", "bash <<< %", "ls | xargs sh -c %", "find . -exec sh -c % \\;",
];
#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    " ", " ", "\n", "\t", "\r", "\0", "\\", "'", "\"", "`", "$", "$'", "$(", "${", "((", "(", ")", "{", "}", "[", "[[", "]]", "]",
    ",", ";", ";;", "&", "|", "<", ">", "<<", "<<-", "#", "=", "-", "--", "-c", "-f", "+", "é", "1", "x", "EOF", "ls", "echo",
    "sh ", "git ", "env ", "xargs ", "find -exec ", "eval ", "nice ", "setsid ", "sed ", "tail -f ", "pgrep -f ", "if ",
    "then ", "fi", "for ", "in ", "while ", "do ", "done", "case ", "esac", "function ", "time ", "! ", "true",
    "cd ", "x=", "$x", "$(pwd)", "~", "/", "..", "*", "?", "@", ":", "cp ", "curl ", "file:", "://", "git push ", "git checkout ",
    "gh api graphql -f query=", "mutation", "\"\"\"", "patch ", "+++ ", "sqlite3 ", "npm run ", "mise x ", "export ", "tar ",
];

proptest! {
    #![proptest_config(crate::runs(1000))]

    #[test]
    fn no_way_of_combining_a_denied_command_allows_it(
        denied in select(DENIED),
        combinations in prop::collection::vec(select(COMBINATIONS), 0..6),
    ) {
        let command = combinations.iter().fold(denied.to_owned(), |command, combination| {
            combination.replace('@', &command).replace('%', &format!("'{}'", command.replace('\'', "'\\''")))
        });
        let rules = rules("ls, cat, echo, rm, git, sudo, eval, find, bash, sh, f", "", DENIED_RULES);
        prop_assert_eq!(evaluate(&rules, &command).decision, Ruling::Deny, "{}", command);
    }

    #[test]
    fn a_continued_line_hides_no_denied_command(
        combination in select(&COMBINATIONS[..8]),
        at in any::<prop::sample::Index>(),
    ) {
        let mut command = combination.replace('@', "a=1 b+=2 2>&1 nice rm -rf x");
        command.insert_str(at.index(command.len()), "\\\n");
        prop_assert_eq!(evaluate(&policy(), &command).decision, Ruling::Deny, "{}", command);
    }

    #[test]
    fn arbitrary_input_never_panics(
        command in prop_oneof![
            4 => prop::collection::vec(select(FRAGMENTS), 0..24).prop_map(|fragments| fragments.concat()),
            1 => any::<String>(),
        ],
    ) {
        let script = Script::parse(&command);
        let _ = (script.publishes(), script.masking_hides_a_command(), script.hints(Start::default(), &HintSettings::default()));
        if let (_, Some(offered)) = Config::default().decide_in(SHOP, &run(&command)) {
            let config = Config::new(&format!("rules.allow = {}", serde_json::json!(offered.allow)));
            prop_assert_eq!(evaluate(&config, &command).decision, Ruling::Allow);
        }
    }
}
