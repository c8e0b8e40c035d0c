//! The rules that a card offers.

use sayso_policy::Stance;
use sayso_protocol::{Action, Class};

use crate::{Config, PRESET, SHOP, doing, known_commands, run};

fn offered(config: &Config, command: &str) -> String {
    config.decide_in(SHOP, &run(command)).1.map(|rules| rules.allow.join(", ")).unwrap_or_default()
}

#[test]
fn with_no_classes_a_card_offers_a_rule_for_each_part() {
    let config = Config::new("rules.allow = ['ls']");
    for (command, expected) in [
        ("/bin/bash -lc 'ls && cargo test --lib x'", "cargo test"),
        ("timeout 60 npm run lint -- --fix | tail -5", "npm run lint, tail"),
        ("git -C web add . && git commit -m x", "git add, git commit"),
        ("gh pr view 12", "gh pr view"),
        ("python3 -m pytest -q", "python3 -m pytest"),
        ("uv run pytest -x", "uv run pytest"),
        ("php artisan test", "php artisan test"),
        ("touch a b", "touch"),
        ("find . -name x", "find"),
        ("make test", "Bash(make test)"),
        ("pnpm install", "Bash(pnpm install)"),
    ] {
        assert_eq!(offered(&config, command), expected, "{command}");
    }
}

#[test]
fn with_the_preset_a_card_offers_only_what_is_missing() {
    let config = Config::new(PRESET);
    for (command, expected) in [
        ("cargo fmt && bash scripts/check.sh | tail", "bash scripts/check.sh"),
        ("./deploy.sh staging", "./deploy.sh staging"),
        ("./deploy.sh --dry-run", "Bash(./deploy.sh --dry-run)"),
        ("jj --no-pager log", "Bash(jj --no-pager log)"),
        ("mise run render", "mise run render"),
        ("pnpm --filter web dev", "pnpm dev"),
        ("php artisan queue:work", "php artisan queue:work"),
        ("uv run shop orders list --all", "uv run shop orders list"),
        ("git commit -am a && git push -u origin feature", "Push(*)"),
        ("curl -s https://docs.rs/a | head", "WebFetch(domain:docs.rs)"),
        ("gh api repos/a/b/pulls/1/comments/2/replies -f body=a", "gh pr comment"),
        ("docker compose exec -T api pytest -q", "Bash(docker compose exec -T api pytest -q)"),
        ("uv run python -m shop.cli orders --all", "uv run python -m shop.cli orders"),
        ("python3 -m hatch build", "Bash(python3 -m hatch build)"),
        ("valgrind ./shop", "Bash(valgrind ./shop)"),
        ("gh pr create --fill", "gh pr create"),
    ] {
        assert_eq!(offered(&config, command), expected, "{command}");
    }
    let tool = doing(Action::Mcp { server: "tracker".into(), tool: "get_issue".into(), arguments: String::new() });
    assert_eq!(config.decide_in(SHOP, &tool).1.unwrap().allow, ["mcp__tracker__get_issue"]);
}

#[test]
fn nothing_is_offered_where_no_rule_is_narrow_and_safe() {
    let commands = "ls, python3, python3 -c 1, node -e 1, bash, env, xargs, npx, uv run, uv run python, sudo id, rm x, \
        git push origin main, git push -f, curl -d a example.com, docker run x, cargo test > x, A=b cargo test, $x, cat .env, \
        cargo bench, python3 /dev/stdin, yarn node x, deno run -, bash /tmp/a.sh, touch ../a, ssh box ls, git checkout main, \
        docker compose exec db psql test, hyperfine 'make a', python -m timeit a, python -m code";
    let config = Config::new("rules = { allow = ['ls'], ask = ['cargo bench'] }");
    let wrong: Vec<_> =
        commands.split(", ").map(|it| (it, offered(&config, it))).filter(|(_, rules)| !rules.is_empty()).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn an_offered_rule_covers_nothing_graver_than_its_call() {
    let (commands, bare) = (known_commands(), Config::default());
    let mut wrong = Vec::new();
    for command in &commands {
        let (decision, Some(rules)) = bare.decide_in(SHOP, &run(command)) else { continue };
        let config = Config::new(&format!("rules.allow = {:?}", rules.allow));
        // The same program's other cases are tried, by themselves and as more words after this one.
        let program = command.split(' ').next();
        let others = commands.iter().filter(|other| other.split(' ').next() == program);
        let longer = |other: &String| format!("{command} {}", other.splitn(3, ' ').last().unwrap_or_default());
        for other in others.flat_map(|other| [other.clone(), longer(other)]) {
            let class = bare.decide(&run(&other)).class;
            if class > decision.class && class > Class::Read && config.decide(&run(&other)).stance == Stance::Allow {
                wrong.push(format!("{command} offers {:?}, which covers {other} ({class})", rules.allow));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
