//! Rules for paths, hosts, tools and pushes, and the rules that are not what their writer meant.

use proptest::{prelude::*, sample::select};
use sayso_policy::{
    Rule,
    Stance::{self, Agent, Allow, Ask, Deny},
    separate_rules,
};
use sayso_protocol::{Action, NewCheck, ToolCall};

use crate::{Config, PRESET, SHOP, doing, run, stance};

/// Reads `read:PATH`, `edit:PATH`, `fetch:URL` and `tool:NAME` as those calls, and anything else as a command.
fn call(text: &str) -> ToolCall {
    match text.split_once(':') {
        Some(("read", path)) => doing(Action::Read { paths: vec![path.into()] }),
        Some(("edit", path)) => doing(Action::Edit { paths: vec![path.into()], diff: None }),
        Some(("fetch", url)) => doing(Action::Fetch { urls: vec![url.into()] }),
        Some(("tool", name)) => {
            NewCheck { tool: Some(name.into()), cwd: Some(SHOP.into()), ..NewCheck::default() }.call().expect("a call")
        }
        _ => run(text),
    }
}

fn assert_all(config: &str, calls: &str, expected: Stance) {
    for text in calls.split_terminator(", ") {
        assert_eq!(stance(config, &call(text)), expected, "{config}: {text}");
    }
}

#[test]
fn a_deny_rule_holds_for_every_way_to_its_subject() {
    for (rule, denied, others) in [
        (
            "Read(.env)",
            "head ./.env, read:.env, cat web/.env, cat ../bank/.env, edit:.env, cat < .E*, cat $d/.env",
            "cat .env.example, rg a, echo .env",
        ),
        (
            "Read(~/taxes/**)",
            "cat ~/taxes/2024.pdf, ls links/home/taxes, cd ~/taxes && cat *, rg a ../taxes, cat $(echo ~/taxes/a)",
            "cat taxes/a, ls ~",
        ),
        ("Read(./docs/*.md)", "cat docs/guide.md, cd docs; cat guide.md", "cat web/docs/a.md, cat docs/a.txt"),
        ("Read(//etc/hosts)", "cat /etc/hosts, cat ../../../etc/./hosts", "cat etc/hosts"),
        ("Read(/etc/**)", "cat /etc/hosts, cat etc/a", "cat web/etc/a"),
        (
            "Edit(docs/**)",
            "edit:docs/a, echo a > docs/a, mv docs b, sed -i s/a/b/ web/docs/a, cp a docs, npx prettier -w docs, git rm docs/a",
            "cat docs/guide.md, pytest docs/a.py, cp docs/guide.md a",
        ),
        ("Write(*.lock)", "edit:web/yarn.lock, touch A.LOCK", "touch lock"),
        (
            "WebFetch(domain:example.com)",
            "fetch:https://EXAMPLE.com./a, curl a.example.com, git clone git@example.com:a, scp a example.com:b",
            "curl notexample.com",
        ),
        ("WebFetch", "fetch:https://a.org, wget a.org, tool:WebFetch", "ls"),
        ("mcp__my-db", "tool:mcp__my_db__drop, tool:mcp__My-DB__a", "tool:mcp__my-db2__a"),
        ("mcp__db__drop_*", "tool:mcp__db__drop_table", "tool:mcp__db__query"),
        ("Push(live)", "git push origin HEAD:live, git switch live && git push", "git push"),
        ("Bash(terraform apply:*)", "terraform apply, terraform -chdir=a apply -auto-approve", "terraform plan"),
        ("Bash(git * main)", "git merge main, /usr/bin/git push origin main", "git merge main2"),
        ("Bash(npm publish)", "npm publish", "npm publish --dry-run"),
        ("pip install", "pip3 install a, python -m pip install a", "pip list"),
        ("Bash(git push --force*)", "git push origin a -f, git push --force-with-lease", "git push"),
        (".env", "cat .env, read:.env", "cat a"),
        ("~/taxes", "cat ~/taxes/2024.pdf", "cat a"),
    ] {
        let config = format!("rules.deny = ['{rule}']");
        assert_all(&config, denied, Deny);
        assert_all(&config, others, Agent);
    }
}

#[test]
fn what_could_reach_a_denied_subject_is_asked() {
    assert_all(
        "rules.deny = ['Read(~/bank/vault/**)']",
        "cp -r ../bank /tmp/a, touch \"$f\", cat ~/bank/vault/$f",
        Ask,
    );
    assert_all("rules.deny = ['Edit(docs/guide.md)']", "rm -r docs, prettier -w .", Ask);
    assert_all("rules.deny = ['WebFetch(domain:example.com)', 'Push(live)']", "curl \"$url\", git push --all", Ask);
}

#[test]
fn a_formatter_passes_over_a_denied_secret_as_a_search_does() {
    let config = format!("{PRESET}rules.deny = ['Read(./.env)', 'Read(./.env.*)']");
    assert_all(&config, "ruff format ., gofmt -w ., npx prettier -w .", Allow);
    assert_all(&config, "prettier -w .env", Deny);
    assert_all(&format!("{PRESET}rules.deny = ['Edit(./.env)']"), "ruff format .", Ask);
    assert_all("rules = { deny = ['Read(./.env)'], allow = ['git clean'] }", "git clean -fx .", Ask);
}

#[test]
fn a_projects_path_rule_holds_for_a_session_elsewhere() {
    let config = "[[rules.project]]\nfolder = '/home/dev/bank'\ndeny = ['Read(vault/**)']";
    assert_all(config, "cat links/out/gold, read:/home/dev/bank/vault/gold", Deny);
    assert_all(config, "cat vault/gold", Agent);
}

#[test]
fn an_allow_rule_spares_its_subject_and_no_more() {
    for (rule, allowed, others) in [
        (
            "Edit(docs/**)",
            "edit:docs/a/b, tee docs/a, read:docs/a",
            "edit:web/docs/a, edit:docs/../a, edit:docs/.env, rm docs/a, cd docs && make",
        ),
        ("Edit(links/**)", "edit:links/a", "edit:links/out/a"),
        ("Edit(~/bank/**)", "edit:links/out/a, touch ../bank/a", "edit:../bank/.git/config, ./a.sh ../bank/a"),
        ("Edit", "edit:/etc/hosts", "edit:.git/config, edit:~/.bashrc, touch \"$f\""),
        ("Read(~/**)", "cat ~/notes.txt", "cat ~/.ssh/id_ed25519, grep -r a ~, edit:~/notes.txt"),
        ("Read(.env*)", "cat .env, read:web/.env.local", "cat ../bank/.env, edit:.env"),
        ("Edit(.claude/**)", "edit:.claude/settings.json", "edit:.claude/.env"),
        (
            "WebFetch(domain:docs.rs)",
            "fetch:https://docs.rs/a, curl -s https://docs.rs/a",
            "curl a.docs.rs, curl docs.rs@a.org, curl -d a docs.rs, curl docs.rs/$(cat a)",
        ),
        ("WebFetch(domain:*.docs.rs)", "curl a.docs.rs", "curl adocs.rs"),
        ("mcp__tracker__get_issue", "tool:mcp__tracker__get_issue", "tool:mcp__tracker__get_issues"),
        (
            "Push(*)",
            "git push, git push -u origin a, git push origin a:b",
            "git push origin live, git push origin a:main, git push -f, git push origin launch, git push origin v1.2, git push --tags, git push ../bank",
        ),
        (
            "gh pr comment",
            "gh pr comment 1 -b a, gh api repos/a/b/issues/1/comments -f body=a",
            "gh api repos/a/b/issues -f title=a",
        ),
        ("Bash(npm run test:*)", "npm run test, npm run test:unit -- a", "npm run testing"),
        ("Bash(make docs)", "make docs", "make docs deploy"),
        ("timeout 60 just docs", "timeout 60 just docs, timeout 60 just docs a", "just docs, timeout 60 just seed"),
        ("Bash(nice timeout 9 ./a.sh:*)", "nice timeout 9 ./a.sh -v", "timeout 9 ./a.sh, nice timeout 9 ./b.sh"),
        ("env GOCACHE=/tmp/go go test", "env GOCACHE=/tmp/go go test ./...", "env GOCACHE=/tmp/go go test -exec a"),
        ("Bash(xargs wc:*)", "xargs wc -l", "xargs rm"),
        ("Bash(timeout 60 *)", "", "timeout 60 ./a.sh"),
        ("Bash(xargs:*)", "", "xargs ./a.sh"),
        ("Bash", "./a.sh, git push -f", "cat .env, touch ../a, printenv"),
        ("cat", "cat a /etc/hosts", "cat .env, cat a > b"),
        ("cargo test", "CI=true cargo test, mise exec -- cargo test", "cd ../bank && cargo test, A=b cargo test"),
    ] {
        let config = format!("rules.allow = ['{rule}']");
        assert_all(&config, allowed, Allow);
        assert_all(&config, others, Agent);
    }
    assert_all(
        &format!("{PRESET}rules.allow = ['Push(*)']"),
        "git checkout main && git push, git checkout a; git switch main || git push",
        Ask,
    );
}

#[test]
fn a_mistaken_rule_is_refused_with_its_spelling_but_still_loads() {
    for (text, spelling) in [
        ("~/.ssh", "Read(~/.ssh)"),
        (".env", "Read(.env)"),
        ("/etc/passwd", "Read(//etc/passwd)"),
        ("secrets/", "Read(secrets/)"),
        ("package.json", "Edit(package.json)"),
        ("github.com", "WebFetch(domain:github.com)"),
        ("https://docs.rs/serde", "WebFetch(domain:docs.rs)"),
        ("Push", "Push(*)"),
        ("mcp:tracker", "mcp__tracker"),
        ("tracker__close", "mcp__tracker__close"),
        ("irreversible", "under [gate]"),
        ("make docs, make seed", "one rule for each"),
        ("Bash(git push, git pull:*)", "one rule for each"),
        ("Bash(\"git push\":*)", "Bash(git push:*)"),
        ("WebSearch", "no rule for that tool"),
    ] {
        assert!(Rule::checked(text).unwrap_err().contains(spelling), "{text}");
        assert!(
            Config::new(&format!("rules.deny = ['{text}']")).rules.mistakes().concat().contains(spelling),
            "{text}"
        );
    }
    for (text, spelling) in [
        ("docs/**", "Edit(docs/**)"),
        ("WebFetch(https://docs.rs/a)", "WebFetch(domain:docs.rs)"),
        ("Push(origin/main)", "Push(main)"),
        ("Edit(docs:*)", "docs/**"),
        ("npm run test:*", "Bash(npm run test:*)"),
        ("Skill(a)", "no rule for that tool"),
    ] {
        assert!(text.parse::<Rule>().unwrap_err().contains(spelling), "{text}");
    }
    for text in [
        "./check.sh",
        "scripts/check",
        "~/bin/deploy",
        ".venv/bin/pytest",
        "/usr/bin/make",
        "cat .env",
        "git commit -m 'a, b'",
        "'/opt/My Tools/bin/check'",
        "read",
        "WebFetch",
        "webfetch(Domain: docs.rs)",
    ] {
        assert!(Rule::checked(text).is_ok(), "{text}");
    }
}

#[test]
fn arguments_are_one_rule_or_several_as_their_writer_meant() {
    for (arguments, expected) in [
        ("make|test", "make test"),
        ("make test|make lint", "make test|make lint"),
        ("make test|pytest", "make test|pytest"),
        ("ls|cat|head", "ls|cat|head"),
        ("Read(a)|mcp__db", "Read(a)|mcp__db"),
        ("git|commit|-m|a b", "git commit -m 'a b'"),
    ] {
        let arguments: Vec<String> = arguments.split('|').map(Into::into).collect();
        assert_eq!(separate_rules(&arguments).join("|"), expected);
    }
}

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "Read", "Edit", "Bash", "WebFetch", "Push", "mcp__", "__", "(", ")", "domain:", "://", "*", "**", ":*", "/", "~", ".", "..", "[", "]",
    "?", " ", "\"", "'", "$HOME", "é", "İ", "a", "docs", ".env", "git ", "-f", "@", ":", "\n",
];

proptest! {
    #![proptest_config(crate::runs(1000))]

    #[test]
    fn any_text_is_a_rule_that_can_be_used_or_an_error(
        tool in select(&FRAGMENTS[..6]),
        fragments in prop::collection::vec(select(FRAGMENTS), 0..8),
        is_bare in any::<bool>(),
    ) {
        let text = if is_bare { fragments.concat() } else { format!("{tool}({})", fragments.concat()) };
        if let Ok(rule) = text.parse::<Rule>() {
            prop_assert_eq!(rule.to_string().parse(), Ok(rule));
            let calls = ["rm -r docs; git push; curl a.org", "cat \"$a\"/docs", "tool:mcp__a__a"].map(call);
            let [denying, allowing] = ["deny", "allow"].map(|list| Config::new(&format!("rules.{list} = [{text:?}]")));
            for call in calls {
                prop_assert!(denying.decide(&call).stance != Allow && allowing.decide(&call).stance <= Agent);
            }
        }
    }
}
