"""Rules, classes, the judge and briefs, on the asks of a script."""

import json
import subprocess

import pytest
from kit import http
from kit.waiting import until

WEB = '[web]\nlisten = "127.0.0.1:0"\n'
RULES = WEB + '[rules]\nallow = ["git status"]\nask = ["git push"]\ndeny = ["rm -rf"]\n'


def settled(sayso, command):
    """For a command that nobody is asked about."""
    ask = json.loads(sayso.attempt("ask", "--json", "--title", "Run", "--command", command, "--timeout", "60s").stdout)
    return ask["outcome"], ask["decided_by"]


def card(sayso, command):
    asker = sayso.spawn("ask", "--title", "Run", "--command", command)
    return until(lambda: [ask for ask in sayso.json("asks") if ask["command"] == command], asker.poll)[0]


def answered(sayso, command, option):
    sayso("answer", card(sayso, command)["id"], option)


def git(sayso, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *args], cwd=sayso.work, env=sayso.env, check=True, capture_output=True)


def save(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())


def lines(rules):
    return [f"{it['list']} {it['rule']}" + " here" * bool(it["project"]) for it in rules]


def test_check_needs_no_daemon_and_names_the_part(sayso):
    sayso.configure(RULES)
    checked = sayso.json("check", "--", "git status && rm -fr x; sort a > a")
    assert (checked["decision"], checked["rule"], checked["part"]) == ("deny", "rm -rf", "rm -fr x")
    assert [hint["id"] for hint in checked["hints"]] == ["clobbered-input"]
    assert sayso.json("check", "--", "make")["rule"] is None and sayso.processes() == []


def test_check_gives_the_whole_gates_decision_on_any_kind_of_call(sayso):
    (bank := sayso.root / "bank").mkdir()
    project = f'[[rules.project]]\nfolder = "{bank}"\ndeny = ["touch"]\n'
    sayso.configure(WEB + '[gate]\nread = "allow"\nwrite = "allow"\n[rules]\nunsandboxed = ["cargo test"]\n' + project)
    decisions = {
        ("--", "touch a"): "allow",
        ("--cwd", "../bank", "--", "touch a"): "deny",
        ("--unsandboxed", "--", "touch a"): "ask",
        ("--unsandboxed", "--", "cargo test"): "allow",
        ("--unsandboxed", "--read", "/etc/hosts"): "allow",
        ("--unsandboxed", "--edit", "/etc/hosts"): "ask",
        ("--fetch", "https://example.com"): "ask",
        ("--tool", "mcp__notes__add"): "ask",
        ("--", "rm a"): "ask",
    }
    assert {args: sayso.json("check", *args)["decision"] for args in decisions} == decisions
    checked = sayso.json("check", "--unsandboxed", "--", "npm run lint")
    assert checked["proposed_rules"] == ["npm run lint"] and sayso.processes() == []
    assert "not a folder" in sayso.refusal("check", "--cwd", "nowhere", "ls")
    assert sayso.attempt("check", "--read", "a", "--", "ls").returncode == sayso.attempt("check").returncode == 2

    sayso("daemon", "start")
    call = {"command": "npm run lint", "cwd": str(sayso.work), "unsandboxed": True}
    assert sayso.api("POST", "/check", call) == (200, checked)
    assert sayso.api("POST", "/check", call | {"read": "a"})[0] == 400


def test_with_the_preset_check_follows_real_files_links_and_branches(sayso):
    home = sayso.root / "home"
    for file in [home / ".ssh/id_ed25519", home / "taxes/2024.txt", sayso.work / ".env", sayso.work / "src/cart.py"]:
        save(file, "text")
    for name, target in [("key", home / ".ssh/id_ed25519"), ("papers", home / "taxes"), ("far", "/srv/far")]:
        (sayso.work / name).symlink_to(target)
    git(sayso, "init", "-b", "main")
    git(sayso, "add", "src")
    git(sayso, "commit", "-m", "Start")
    git(sayso, "switch", "-c", "topic")
    sayso("rules", "preset", "project", "--accept")
    sayso("rules", "add", "deny", "Read(~/taxes/**)")
    sayso("rules", "add", "allow", "cat", "Push(*)", "WebFetch(domain:docs.rs)", "mcp__tracker")
    expected = {
        ("cat src/*.py",): "allow read",
        ("cargo test && echo done > src/log",): "allow write",
        ("git checkout main",): "allow write",
        ("git push origin HEAD",): "allow outside",
        ("--fetch", "https://docs.rs/serde"): "allow read",
        ("--tool", "mcp__tracker__get_issue"): "allow run",
        ("./deploy.sh",): "ask run",
        ("git push origin main",): "ask outside",
        ("echo a > far",): "ask outside",
        ("cat key",): "ask secret",
        ("cd src && head ../.en*",): "ask secret",
        ("--edit", ".git/hooks/pre-commit"): "ask secret",
        ("--edit", sayso.home / "config.toml"): "ask secret",
        ("git checkout src/cart.py",): "ask irreversible",
        ("--read", "papers/2024.txt"): "deny read",
    }
    assert {args: "{decision} {class}".format_map(sayso.json("check", *args)) for args in expected} == expected
    assert sayso.json("check", "cat key")["effects"] == ["Reads a secret: ~/.ssh/id_ed25519 (through key)"]


def test_the_preset_says_what_it_loosens_and_keeps_a_denial(sayso):
    file = sayso.home / "config.toml"
    config = '\ufeff# mine\r\n[web]\r\nenabled = false\r\n[Gate]\r\nwrite = "ask" # careful\r\nsecret = "deny"\r\n'
    save(file, config)
    assert "rules preset project" in sayso("rules").splitlines()[0]
    shown = sayso("rules", "preset", "project")
    assert 'now "ask": this loosens' in shown and '"deny" is kept' in shown and file.read_bytes().decode() == config
    assert 'loosens your setting of write from "ask"' in sayso.attempt("rules", "preset", "project", "--accept").stderr
    added = 'read = "allow"\r\nrun = "ask"\r\noutside = "ask"\r\nirreversible = "ask"\r\n'
    assert file.read_bytes().decode() == config.replace('"ask"', '"allow"') + added
    assert sayso.json("rules", "preset", "project")["changes"] == [] and "Start with" not in sayso("rules")


def test_import_brings_the_users_rules_and_lets_no_repository_allow(sayso):
    def permissions(**lists):
        return "\ufeff// mine\r\n" + json.dumps({"permissions": lists}, indent=2).replace("\n", "\r\n")

    claude, local = sayso.root / "claude", sayso.work / ".claude/settings.local.json"
    sayso.env["CLAUDE_CONFIG_DIR"] = str(claude)
    files = {
        claude / "settings.json": permissions(allow=["Bash(npm run lint:*)", "WebSearch"], deny=["Read(/notes/**)"]),
        sayso.root / "home/.codex/rules/default.rules": 'prefix_rule(pattern=["just", ["gen", "docs"]])\nload("x")',
        sayso.work / ".claude/settings.json": permissions(allow=["Bash(curl:*)"], ask=["Edit(/migrations/**)"]),
        local: permissions(allow=["Bash(make gen)"]),
    }
    for file, text in files.items():
        save(file, text)
    git(sayso, "init")
    everywhere = [f"deny Read(/{claude}/notes/**)", "allow Bash(npm run lint:*)"]
    everywhere += ["unsandboxed just gen", "unsandboxed just docs"]
    found = sayso.json("rules", "import")
    assert lines(found["rules"]) == [*everywhere, "ask Edit(./migrations/**) here", "allow Bash(make gen) here"]
    assert [it["rule"] for it in found["skipped"]] == ["WebSearch", 'load("x")', "Bash(curl:*)"]
    assert sayso.json("rules") == []

    git(sayso, "add", "--force", local)
    assert "Bash(make gen): this file comes with the repository" in sayso("rules", "import", "--accept")
    assert sorted(lines(sayso.json("rules"))) == sorted([*everywhere, "ask Edit(./migrations/**) here"])
    assert sayso.json("check", "--unsandboxed", "just docs")["decision"] == "allow"
    assert sayso.json("rules", "import")["rules"] == []
    assert {file: file.read_bytes().decode() for file in files} == files


def test_suggestions_count_what_they_would_spare_and_cover_no_denied_call(sayso):
    git(sayso, "init", "-b", "main")
    answered(sayso, "npm run seed && rm -r build", "deny")
    answered(sayso, "git push origin main", "deny")
    allowed = [
        "npm run gen",
        "npm run gen -- --all",
        "npm run gen",
        "git push origin topic",
        "npm run seed",
        "npm run gen && cat .env",
    ]
    for command in [*allowed, "npm run docs"]:
        answered(sayso, command, "once")
    sayso("rules", "add", "allow", "npm run docs")
    suggested = [(it["rule"], it["project"], it["spared"]) for it in sayso.json("rules", "suggest")]
    assert suggested == [("npm run gen", str(sayso.work), 3), ("Push(*)", str(sayso.work), 1)]
    assert sayso("rules", "suggest").startswith("These 2 rules would have spared 4 asks")
    answered(sayso, "git push origin other", "deny")
    assert sayso("rules", "suggest").startswith("This rule would have spared 3 asks")


def test_a_rule_settles_an_ask_with_no_card_and_the_log_says_so(sayso):
    sayso.configure(RULES)
    sayso("daemon", "start")
    events = http.events(http.send(str(sayso.home / "run/api.sock"), "GET", "/api/v1/events"))
    assert settled(sayso, "git status -s") == ("allowed-once", "rule: git status")
    assert settled(sayso, "git status; rm -rf x") == ("rejected", "rule: rm -rf")
    assert next(event for event in events if event["type"] == "ask")["ask"]["outcome"] == "allowed-once"
    log = [json.loads(line) for line in sayso("log", "--json").splitlines()]
    assert [(it["command"], it["channel"], it["waited_ms"] >= 0) for it in log][0] == (
        "git status -s",
        "external",
        True,
    )
    assert "rule: rm -rf" in sayso("log")
    assert card(sayso, "git push")["policy"] == "rule: git push"


@pytest.mark.parametrize(("option", "holds_elsewhere"), [("rule-project", False), ("rule-global", True)])
def test_always_allow_saves_a_narrow_rule_and_keeps_the_comments(sayso, option, holds_elsewhere):
    config = '\ufeff# mine\r\n[web]\r\nenabled = false\r\n[Rules]\r\nallow = [\r\n  "ls", # harmless\r\n]\r\n'
    (sayso.home / "config.toml").write_bytes(config.encode())
    ask = card(sayso, "cargo test -p core")
    assert '"cargo test"' in next(it for it in ask["options"] if it["id"] == option)["detail"]
    assert sayso.json("answer", ask["id"], option)["outcome"] == "allowed-always"
    saved = (sayso.home / "config.toml").read_bytes().decode()
    assert "# mine\r\n" in saved and '"ls", # harmless\r\n' in saved
    sayso.kill_daemon()
    assert settled(sayso, "cargo test --all") == ("allowed-once", "rule: cargo test")
    sayso.work = sayso.root
    assert (sayso.json("check", "cargo test")["decision"] == "allow") == holds_elsewhere


def test_no_rule_is_offered_for_what_cannot_be_undone(sayso):
    ask = card(sayso, "rm -r build")
    assert (ask["class"], [option["id"] for option in ask["options"]]) == ("irreversible", ["once", "deny"])


def test_rules_are_listed_added_and_removed(sayso):
    sayso.configure(WEB + '[rules]\ndeny = [\n  "sudo", # never\n  "dd", # disks\n  "mv",\n]\n')
    assert sayso("rules", "starter") and len(sayso.json("rules")) == 3
    assert sayso("rules", "add", "deny", "git", "push", "--force") == "added  deny  git push --force\n"
    assert sayso("rules", "rm", "deny", "dd") == "removed  deny  dd\n"
    assert [rule["rule"] for rule in sayso.json("rules")] == ["sudo", "mv", "git push --force"]
    assert "# never" in (sayso.home / "config.toml").read_text()
    assert "no deny rule" in sayso.refusal("rules", "rm", "deny", "dd")
    assert "bad_request" in sayso.refusal("rules", "add", "allow", "ls; rm x")
    sayso("rules", "starter", "--accept")
    assert settled(sayso, "git log | head")[0] == "allowed-once"


def test_rules_are_saved_as_their_writer_meant_or_not_at_all(sayso):
    sayso.configure(WEB + '[rules]\nask = [".env"]\n')
    assert '"Read(.env)"' in sayso.attempt("rules").stderr
    assert len(sayso("rules", "add", "allow", "make test", "make lint").splitlines()) == 2
    assert sayso("rules", "add", "allow", "make  test", "make gen") == "added  allow  make gen\n"
    assert '"Read(~/.ssh)"' in sayso.refusal("rules", "add", "deny", "make clean", "~/.ssh")
    (sayso.work / "migrations").mkdir()
    assert '"Edit(migrations)"' in sayso.refusal("rules", "add", "ask", "migrations")
    assert "in quotes" in sayso.refusal("rules", "add", "allow", "make all", "--projct")
    assert "there is one under allow" in sayso.refusal("rules", "rm", "ask", ".env", "make gen")
    sayso("rules", "rm", "ask", ".env")
    sayso("rules", "add", "deny", "--", "gcloud", "--project")
    rules = json.loads(sayso("rules", "add", "deny", "rm", "-rf", "--project", "--json"))
    allowed = ["allow make test", "allow make lint", "allow make gen"]
    assert lines(rules) == [*allowed, "deny gcloud --project", "deny rm -rf here"]


def test_an_edit_applies_at_once_and_a_broken_one_keeps_the_last_good_rules(sayso):
    sayso("daemon", "start")
    sayso.configure(RULES)
    until(lambda: "rm -rf" in "".join(copy.read_text() for copy in sayso.home.glob("run/last-good*")))
    sayso.configure(RULES.replace('"rm -rf"]', '"rm -rf"'))
    assert settled(sayso, "rm -rf x")[0] == "rejected"
    assert "line 6" in sayso.attempt("ls").stderr and "last good" in sayso.json("daemon", "status")["config_error"]
    assert sayso.json("check", "rm -rf x")["decision"] == "deny"
    sayso.kill_daemon()
    assert settled(sayso, "rm -rf x")[0] == "rejected" and "line 6" in sayso.json("daemon", "status")["config_error"]


def test_a_table_that_is_spelled_in_two_ways_is_one_table(sayso):
    sayso.configure(WEB + '[rules]\ndeny = ["sudo"]\n[Rules]\nAsk = ["git push"]\n')
    assert [sayso.json("check", command)["decision"] for command in ["sudo ls", "git push"]] == ["deny", "ask"]
    sayso("rules", "add", "ask", "git tag")
    assert lines(sayso.json("rules", "rm", "ask", "git push")) == ["ask git tag", "deny sudo"]


@pytest.mark.parametrize(
    ("config", "advice"),
    [
        ('[rules]\ndeny = ["sudo"]\nDeny = ["dd"]', "line 3: `deny` is given twice"),
        ('[rules]\ndeny = "sudo"', 'expected a list, such as ["one", "two"]'),
        ('[rules.project]\npath = "/a"', "write [[ and ]]"),
        ("[gate]\ndeadline = 30", "expected text in quotes"),
        ("[recordings]\nmax_mb = 0", "expected a whole number above 0"),
        ('[rules]\ndeny = ["sudo\u00a0ls"]', "U+00A0"),
        ('[rules]\ndeny = ["git push \u2014force"]', "U+2014"),
    ],
)
def test_a_common_slip_in_the_config_gets_advice(sayso, config, advice):
    (sayso.home / "config.toml").write_text(config)
    assert advice in sayso.refusal("ls")


def test_neither_a_repository_nor_a_session_loosens_the_rules(sayso):
    for name in ["config.toml", "sayso.toml", ".sayso.toml"]:
        (sayso.work / name).write_text('[rules]\nallow = ["make"]\n')
    save(sayso.root / "home/.claude/settings.json", '{"permissions": {"allow": ["Bash(make)"]}}')
    changes = "sayso rules add allow make; sayso rules preset project --accept; sayso rules import --accept"
    sayso.shell(f"echo refused $({{ {changes}; }} 2>&1 | grep -c forbidden)").shows("refused 3")
    assert [sayso.json("check", command)["decision"] for command in ["make", "ls"]] == ["ask", "ask"]


def test_each_class_has_its_own_stance(sayso):
    sayso.configure(WEB + '[gate]\nread = "allow"\nwrite = "deny"\nirreversible = "ask"\n')
    assert settled(sayso, "ls -l") == ("allowed-once", "policy: read")
    assert settled(sayso, "touch a") == ("rejected", "policy: write")
    assert settled(sayso, "git reset --hard") == ("rejected", "policy: write")
    assert settled(sayso, "./deploy.sh") == ("rejected", "policy: run")
    sayso.configure(WEB + '[gate]\nwrite = "allow"\nsecret = "deny"\nirreversible = "ask"\n')
    assert settled(sayso, "cat .env") == ("rejected", "policy: secret")
    assert card(sayso, "git reset --hard")["policy"] == "policy: write: irreversible"


def test_the_judge_allows_only_at_its_level_and_anything_else_means_ask(sayso, endpoint):
    gate = '[gate]\nwrite = "judge"\nrun = "judge"\nirreversible = "judge"\n'
    sayso.configure(RULES + gate + endpoint.table("judge") + "allow_at = 2\n")
    endpoint.replies.put('{"confidence": 2}')
    assert settled(sayso, "make gen --token=hunter2hunter2") == ("allowed-once", "judge: 2 of 3")
    assert "make gen" in endpoint.bodies[0] and "hunter2" not in endpoint.bodies[0]
    for number, (reply, said) in enumerate([('{"confidence": 1}', "1 of 3"), ("Sure! 3", "malformed"), (500, "500")]):
        endpoint.replies.put(reply)
        assert said in card(sayso, f"touch {number}")["policy"]
    asked = len(endpoint.bodies)
    assert card(sayso, "git reset --hard") and settled(sayso, "rm -rf x")[0] == "rejected"
    assert len(endpoint.bodies) == asked
    sayso.configure(WEB + gate + endpoint.table("judge") + 'timeout = "100ms"\n')
    assert "timed out" in card(sayso, "touch late")["policy"]


def test_a_brief_never_delays_the_card_or_the_answer(sayso, endpoint):
    assert card(sayso, "make none")["brief"] is None
    sayso.configure(WEB + endpoint.table("briefs"))
    ask = card(sayso, "make")
    assert ask["brief"]["state"] == "writing"
    assert sayso.json("answer", ask["id"], "once")["outcome"] == "allowed-once"


def test_an_ask_is_refused_at_the_deadline(sayso):
    sayso.configure(WEB + '[gate]\ndeadline = "200ms"\n')
    assert settled(sayso, "make") == ("unavailable", "timeout")


@pytest.mark.parametrize("leaving", ["page", "daemon"])
def test_unattended_refuses_once_nobody_can_answer(sayso, leaving):
    sayso.configure(WEB + '[gate]\nunattended = "refuse"\n')
    assert settled(sayso, "make") == ("unavailable", "unattended")
    token = "Bearer " + sayso("token", "create", "page").strip()
    page = http.send(sayso.json("daemon", "status")["url"], "GET", "/api/v1/events", Authorization=token)
    asker = sayso.spawn("ask", "--json", "--title", "Deploy")
    ask = sayso.next_ask()
    page.close() if leaving == "page" else sayso("daemon", "stop")
    assert (sayso.outcome(ask)["outcome"], asker.wait()) == ("unavailable", 1)
