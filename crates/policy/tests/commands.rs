//! Rules as a user meets them. The cases are model-written and model-labelled.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use sayso_shell::{
    Evaluation, HintSettings, MAX_COMMAND_BYTES, MAX_NESTING, Rule, Rules, Ruling, STARTER_RULES, Script, Start,
};

fn parsed(list: &str) -> Vec<Rule> {
    list.split_terminator(", ").map(|text| text.parse().expect("a valid rule")).collect()
}

fn rules(allow: &str, ask: &str, deny: &str) -> Rules {
    Rules { allow: parsed(allow), ask: parsed(ask), deny: parsed(deny) }
}

fn evaluate(rules: &Rules, command: &str) -> Evaluation {
    rules.evaluate(&Script::parse(command))
}

fn policy() -> Rules {
    let allow = "git status, git diff, git log, ls, cat, rg, head, wc, echo, pwd, cargo test, cargo build, npm test";
    rules(allow, "", "git push --force, git reset --hard, sudo, rm -rf")
}

#[test]
fn every_case_gets_its_decision() {
    let policy = policy();
    let wrong: Vec<_> = include_str!("cases/rules.txt")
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
    assert_eq!(evaluate(&rules, "rm -- \"$file\"").decision, Ruling::Allow);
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
    assert!(serde_json::from_str::<Rule>("\"git *\"").unwrap_err().to_string().contains("wildcard"));
    assert_eq!(serde_json::from_str::<Rule>("\"git  'status'\"").unwrap(), "git status".parse().unwrap());
}

#[test]
fn the_starter_rules_allow_reading_only() {
    let rules = rules(&STARTER_RULES.join(", "), "", "");
    for command in ["find . -name '*.rs' | sort | uniq -c", "sed -n '1,20p;/^fn [a-z]/p' x", "git show HEAD:x | nl"] {
        assert_eq!(evaluate(&rules, command).decision, Ruling::Allow, "{command}");
    }
    for command in [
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

#[test]
fn always_allow_offers_the_narrow_rules_that_are_missing() {
    for (command, expected) in [
        ("/bin/bash -lc 'ls && cargo test --lib x'", "cargo test"),
        ("timeout 60 npm run lint -- --fix | tail -5", "npm run lint, tail"),
        ("git -C api add . && git commit -m x", "git add, git commit"),
        ("gh pr view 12", "gh pr view"),
        ("python3 -m pytest -q", "python3 -m pytest"),
        ("bash scripts/check.sh", "bash scripts/check.sh"),
        ("uv run pytest -x", "uv run pytest"),
        ("./deploy.sh staging", "./deploy.sh staging"),
        ("touch a b", "touch"),
        ("find . -name x", "find"),
    ] {
        assert_eq!(rules("ls", "", "").narrow_rules(&Script::parse(command)), Some(parsed(expected)), "{command}");
    }
}

#[test]
fn always_allow_is_not_offered_where_no_rule_is_narrow_and_safe() {
    let commands = "ls, python3, python3 -c 1, node -e 1, bash, env, xargs, npx, uv run, uv run python, npm run, sudo id, \
        eval ls, make, rm x, git push, git reset HEAD, curl x, docker run x, cargo test > x, A=1 cargo test, $x, \
        git diff --output=x, cargo bench, python3 /dev/stdin, yarn node x, deno run -";
    for command in commands.split(", ") {
        assert_eq!(rules("ls", "cargo bench", "").narrow_rules(&Script::parse(command)), None, "{command}");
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
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_way_of_combining_a_denied_command_allows_it(
        denied in select(DENIED),
        combinations in prop::collection::vec(select(COMBINATIONS), 0..6),
    ) {
        let command = combinations.iter().fold(denied.to_owned(), |command, combination| {
            combination.replace('@', &command).replace('%', &format!("'{}'", command.replace('\'', "'\\''")))
        });
        let rules = Rules { allow: parsed("ls, cat, echo, rm, git, sudo, eval, find, bash, sh, f"), ..policy() };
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
        let mut rules = policy();
        let script = Script::parse(&command);
        let _ = (command.parse::<Rule>(), script.class(), script.is_literal(), script.publishes());
        let _ = (script.masking_hides_a_command(), script.hints(Start::default(), &HintSettings::default()));
        if let Some(narrow) = rules.narrow_rules(&script) {
            rules.allow.extend(narrow);
            prop_assert_eq!(evaluate(&rules, &command).decision, Ruling::Allow);
        }
    }
}
