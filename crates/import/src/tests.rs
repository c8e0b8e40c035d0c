use std::path::PathBuf;

use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
use sayso_policy::Rule;
use sayso_protocol::{Import, RuleList};
use serde_json::json;

use crate::{Source, sources::Format, translate};

fn source(format: Format, text: &str) -> Source {
    let file = PathBuf::from("/home/dev/.claude/settings.json");
    Source { file, folder: None, is_below_root: false, is_shared: false, format, text: Ok(text.into()) }
}

fn claude(list: &str, rule: &str) -> Source {
    source(Format::Claude, &json!({"permissions": {list: [rule]}}).to_string())
}

fn codex(text: &str) -> Import {
    translate(&[source(Format::Codex, text)])
}

fn lines(import: &Import) -> Vec<String> {
    import.rules.iter().map(|entry| format!("{} {}", entry.list, entry.rule)).collect()
}

#[test]
fn a_claude_rule_keeps_its_meaning_or_is_listed() {
    let cases = [
        ("allow", "Bash(npm run test:*)", Ok("Bash(npm run test:*)")),
        ("allow", r#"Bash(python3 -c "print\(1\)")"#, Ok(r#"Bash(python3 -c "print(1)")"#)),
        ("allow", "mcp__tracker__*", Ok("mcp__tracker__*")),
        ("allow", "Edit(/notes/**)", Ok("Edit(//home/dev/.claude/notes/**)")),
        ("deny", "Read(//etc/**)", Ok("Read(//etc/**)")),
        ("deny", "Write(.env)", Ok("Write(.env)")),
        ("allow", "Write(src/**)", Err("add \"Edit(src/**)\"")),
        ("deny", "NotebookEdit", Err("does not tell")),
        ("allow", "make", Err("no rule for that tool")),
        ("allow", "Push(*)", Err("no rule for that tool")),
        ("allow", "WebSearch", Err("no rule for that tool")),
        ("allow", "mcp__*", Err("no one server")),
        ("allow", "WebFetch(docs.rs)", Err("domain:")),
        ("allow", r"Bash(ls \*)", Err("wildcard")),
        ("allow", "Bash(make && make install)", Err("not one simple command")),
        ("deny", "Bash(run_in_background:true)", Err("parameter")),
    ];
    for (list, rule, expected) in cases {
        let import = translate(&[claude(list, rule)]);
        match expected {
            Ok(spelled) => assert_eq!(lines(&import), [format!("{list} {spelled}")], "{import:?}"),
            Err(why) => assert!(import.rules.is_empty() && import.skipped[0].why.contains(why), "{import:?}"),
        }
    }
}

#[test]
fn a_projects_paths_count_from_its_settings() {
    let rule = |folder: &str, rule| {
        let (folder, is_below_root) = (Some(folder.into()), folder != "/shop");
        lines(&translate(&[Source { folder, is_below_root, ..claude("allow", rule) }]))
    };
    assert_eq!(rule("/shop", "Edit(/etc/**)"), ["allow Edit(./etc/**)"]);
    assert_eq!(rule("/shop/[web]", "Edit(./src/**)"), ["allow Edit(//shop/[[]web[]]/src/**)"]);
}

#[test]
fn no_allow_rule_comes_over_without_the_rule_that_limits_it() {
    let allow = ["Bash(git:*)", "Bash(git push origin:*)", "Bash(git status)", "Bash", "Bash(sh:*)", "Read(docs/**)"];
    let settings =
        json!({"permissions": {"allow": allow, "deny": ["Bash(git push $REMOTE)", "Read(!a)", "Bash(* | sh)"]}});
    let import = translate(&[source(Format::Claude, &settings.to_string())]);
    assert_eq!(lines(&import), ["allow Bash(git status)", "allow Read(docs/**)"]);
    let looped = "for it in ['push']:\n  prefix_rule(['git', it], 'forbidden')\nprefix_rule([['git', 'make']])";
    assert_eq!(lines(&codex(looped)), ["unsandboxed make"]);
}

#[test]
fn codex_rules_are_read_as_people_write_them() {
    let text = "\u{feff}# mine\r\n'''Rules\r\nprefix_rule(['dd'])'''\r\nLOOKS = ['view', \"list\"]\r\n\
        prefix_rule(\r\n  pattern = ['gh', 'pr', LOOKS], # (\r\n  match = [['gh', 'pr', 'view']],\r\n)\r\n\
        prefix_rule(['git', 'commit', '-m', 'it\\'s #1'], 'prompt')\r\n\
        prefix_rule(pattern=[['Read', '/opt/wipe']], decision='forbidden')\r\n\
        network_rule(host='paste.example', protocol='https', decision='deny')";
    let expected = [
        "unsandboxed gh pr view",
        "unsandboxed gh pr list",
        r"ask git commit -m 'it'\''s #1'",
        "deny Bash(Read *)",
        "deny Bash(/opt/wipe *)",
        "deny WebFetch(domain:paste.example)",
    ];
    assert_eq!((lines(&codex(text)), codex(text).skipped), (expected.map(String::from).into(), Vec::new()));
}

#[test]
fn a_codex_rule_that_is_not_plain_allows_nothing() {
    let texts = [
        "prefix_rule(pattern=['rm'], decison='forbidden')",
        "prefix_rule(pattern=['rm'], decision='Allow')",
        "if False:\n    prefix_rule(['rm'])",
        "prefix_rule(['rm']) if False else None",
        "prefix_rule(['rm'] + ['-i'])",
        "A = ['rm']\nA.append('-i')\nprefix_rule(A)",
        "prefix_rule(['rm'",
        "prefix_rule([])",
        "prefix_rule(['/bin/bash', '-lc', 'make > out'])",
        "host_executable(name='git', paths=['/usr/bin/git'])",
        &format!("A = ['a']\n{}prefix_rule(A)", "A = [A, A, A]\n".repeat(40)),
        &format!("prefix_rule([{}])", "['a', 'b'], ".repeat(40)),
        &"[".repeat(100_000),
    ];
    for text in texts {
        let import = codex(text);
        assert!(import.rules.is_empty() && !import.skipped.is_empty(), "{text:.80}");
    }
}

const PIECES: &[&str] = &[
    "prefix_rule(",
    "network_rule(",
    "pattern=",
    "decision=",
    "host=",
    "'forbidden'",
    "\"allow\"",
    "[",
    "]",
    "(",
    ")",
    ",",
    "\n",
    "\r\n",
    " ",
    "#",
    "'",
    "\"",
    "'''",
    "\\",
    "A",
    "=",
    "'git'",
    "é",
    "\u{feff}",
    "{",
    "}",
    ":",
    "//",
    "/*",
    "*",
    "/",
    "~",
    "$",
    "!",
    "Bash(",
    "Read(",
    "Edit(",
    "WebFetch(",
    "domain:",
    "mcp__",
    "__",
    ":*",
    "git",
    "-f",
    ";",
    "{\"permissions\":{\"allow\":[\"",
    "\"]}}",
];

fn noise() -> impl Strategy<Value = String> {
    let piece = prop_oneof![9 => select(PIECES).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

fn is_sound(import: &Import) -> bool {
    import.rules.iter().all(|entry| Rule::checked(&entry.rule).is_ok())
}

proptest! {
    // The default number of cases follows `PROPTEST_CASES`.
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn each_claude_rule_is_saved_or_listed_and_a_shared_file_allows_nothing(
        text in noise(),
        tool in select(&["Bash", "Read", "Edit", "Write", "WebFetch", "mcp__a", ""][..]),
        list in select(&["allow", "ask", "deny"][..]),
        is_shared: bool,
    ) {
        prop_assert!(is_sound(&translate(&[source(Format::Claude, &text)])));
        let rule = if tool.is_empty() { text } else { format!("{tool}({text})") };
        let import = translate(&[Source { is_shared, ..claude(list, &rule) }]);
        prop_assert!(is_sound(&import) && import.rules.len() + import.skipped.len() == 1);
        prop_assert!(import.rules.iter().all(|it| it.list.to_string() == list && !(is_shared && list == "allow")));
    }

    #[test]
    fn each_codex_alternative_is_saved_or_listed_under_its_own_decision(
        text in noise(),
        pattern in vec(vec(prop_oneof![noise(), select(PIECES).prop_map(String::from)], 1..3), 1..4),
        (decision, list) in select(&[("allow", RuleList::Unsandboxed), ("prompt", RuleList::Ask), ("forbidden", RuleList::Deny)][..]),
    ) {
        prop_assert!(is_sound(&codex(&text)));
        let literal = |word: &String| format!("'{}'", word.replace('\\', r"\\").replace('\'', r"\'").replace('\n', r"\n"));
        let places = pattern.iter().map(|words| format!("[{}]", words.iter().map(literal).collect::<Vec<_>>().join(",")));
        let import = codex(&format!("prefix_rule([{}], '{decision}')", places.collect::<Vec<_>>().join(",")));
        prop_assert_eq!(import.rules.len() + import.skipped.len(), pattern.iter().map(Vec::len).product::<usize>());
        prop_assert!(is_sound(&import) && import.rules.iter().all(|entry| entry.list == list));
    }
}
