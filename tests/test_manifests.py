"""The user's own adapters. The manifests are the ones in docs/adapters.md."""

import json
import re
import sys
from pathlib import Path

import pytest
from kit.waiting import until

DOC = (Path(__file__).parents[1] / "docs/adapters.md").read_text()
EXAMPLE, SMALLEST = re.findall(r"```toml\n(.*?)```", DOC, re.DOTALL)
HOSTILE = "--help 'a' \"b\" $(touch pwned) `touch pwned` {model} {id} \\ é"
AGENT = """
import json, sys

def note(*fact):
    with open("heard", "a") as file:
        print(json.dumps(fact), file=file)

note("args", *sys.argv[1:])
if not {"--session", "--resume"} & set(sys.argv):
    print("done")
    sys.exit(3)
while (line := input("you> ")) != "quit":
    note("message", line)
    for command in line.split(";") if line.startswith("make") else []:
        note(command, input(f"Run: {command} [y/n] "))
"""


@pytest.fixture
def adapter(sayso):
    for folder in [sayso.root / "bin", sayso.home / "agents"]:
        folder.mkdir()
    for name in ["parrot", "my-agent"]:
        (sayso.root / "bin" / name).write_text(f"#!{sys.executable}{AGENT}")
        (sayso.root / "bin" / name).chmod(0o755)
    sayso.env["PATH"] += f":{sayso.root}/bin"
    return lambda text, name="parrot": (sayso.home / f"agents/{name}.toml").write_bytes(text.encode())


def heard(sayso):
    return [json.loads(line) for line in (sayso.work / "heard").read_text().splitlines()]


def test_the_example_gives_a_card_for_each_question(sayso, adapter, new_desk):
    assert len(EXAMPLE.splitlines()) < 25
    adapter(EXAMPLE)
    session = sayso.start("parrot", "make a;make a;make b")
    first = session.next_ask()
    assert (first["command"], first["channel"], first["exact"]) == ("make a", "screen", False)
    assert [option["id"] for option in first["options"]] == ["once", "deny"]
    assert "agent_blocked" in sayso.refusal("send", session.id, "y")
    sayso("answer", first["id"], "deny")
    second = session.next_ask()
    assert second["id"] != first["id"] and second["command"] == "make a"
    assert "already_settled" in sayso.refusal("answer", first["id"], "once")
    sayso.kill_daemon()
    sayso("answer", second["id"], "once")
    desk = new_desk().attach(session)
    third = session.next_ask()
    desk.enter("n")
    assert sayso.outcome(third)["outcome"] == "answered-elsewhere"
    session.reaches("idle")
    assert heard(sayso)[2:] == [["make a", "n"], ["make a", "y"], ["make b", "n"]]


def test_a_command_that_wraps_at_a_space_is_whole_on_the_card(sayso, adapter):
    adapter(EXAMPLE)
    command = "make " + "x" * 29 + " clean " + "y" * 50
    assert sayso.start("parrot", command, "--size", "40x10").next_ask()["command"] == command


def test_a_hostile_prompt_arrives_untouched_typed_or_as_an_argument(sayso, adapter):
    adapter(EXAMPLE)
    adapter(SMALLEST, "mine")
    sayso.start("parrot", f"--prompt={HOSTILE}").shows("é\nyou>")
    assert heard(sayso)[-1] == ["message", HOSTILE]
    prompt = f"{HOSTILE}\nsecond line"
    sayso.attempt("run", "parrot", "--one-shot", "--model", "{prompt}", f"--prompt={prompt}")
    assert heard(sayso)[-1] == ["args", "--model", "{prompt}", f"--message={prompt}"]
    done = sayso.attempt("run", "mine", "--one-shot", f"--prompt={prompt}")
    assert (done.returncode, done.stdout, heard(sayso)[-1]) == (3, "done\n", ["args", "chat", "-q", prompt])
    assert not (sayso.work / "pwned").exists()


def test_resume_passes_the_id_that_the_conversation_began_with(sayso, adapter):
    adapter(EXAMPLE)
    session = sayso.start("parrot", "quit")
    session.reaches("exited")
    sayso("resume", "-d", session.id)
    session.reaches("idle")
    assert heard(sayso) == [["args", flag, session["upstream_id"]] for flag in ["--session", "--resume"]]


def test_a_manifest_as_windows_saves_it_works_in_any_letter_case(sayso, adapter):
    shouted = re.sub(r"(?m)^\[.*\]$|\b\w+ =", lambda key: key[0].upper(), EXAMPLE)
    adapter("\ufeff" + shouted.replace('"parrot"', '"Parrot"', 1).replace("\n", "\r\n"))
    sayso("answer", sayso.start("PARROT", "make a").next_ask()["id"], "once")
    until(lambda: heard(sayso)[-1] == ["make a", "y"])


def test_a_broken_manifest_names_its_file_and_line_and_stops_no_other(sayso, adapter):
    adapter(SMALLEST, "mine")
    for good, bad in [
        ("label =", "lable ="),
        ('id = "parrot"', 'id = "claude"'),
        ("[flags]", "[flags"),
        ("(?<command>.+)", "(?<command>.+"),
        (', deny = "n\\r"', ""),
        ('"y\\r"', "'y\\r'"),
    ]:
        adapter("# Mine\n" + EXAMPLE.replace(good, bad))
        line = EXAMPLE[: EXAMPLE.index(good)].count("\n") + 2
        assert f"parrot.toml, line {line}: " in sayso.refusal("run", "-d", "parrot")
    assert sayso.attempt("run", "mine", "--one-shot", "hello").stdout == "done\n"


def test_a_manifest_keeps_an_id_that_a_built_in_agent_got_later(sayso, adapter):
    adapter(EXAMPLE.replace('id = "parrot"', 'id = "pi"'), "mine")
    session = sayso.start("pi", "make a")
    ask = session.next_ask()
    sayso.kill_daemon()
    sayso("answer", ask["id"], "once")
    until(lambda: heard(sayso)[-1] == ["make a", "y"])
    assert [it["label"] for it in sayso.api("GET", "/agents")[1] if it["id"] == "pi"] == ["Parrot"]

    # The built-in agent's adapter must not take over a program that it did not start.
    (sayso.home / "agents/mine.toml").unlink()
    sayso.kill_daemon()
    assert "its manifest cannot be read" in sayso.refusal("send", session.id, "--timeout", "1s", "make b")


@pytest.mark.usefixtures("adapter")
def test_a_repositorys_files_define_no_adapter(sayso):
    for folder in ["agents", ".sayso/agents", "sayso/agents", ".config/sayso/agents"]:
        (sayso.work / folder).mkdir(parents=True)
        (sayso.work / folder / "parrot.toml").write_text(EXAMPLE)
    assert 'there is no agent "parrot"' in sayso.refusal("run", "-d", "parrot")


def test_what_a_manifest_cannot_honour_is_an_error(sayso, adapter):
    adapter(SMALLEST, "mine")
    for flag in [["--yolo"], ["--ask"], ["--tui"], ["--model", "big"], ["--provider", "far"]]:
        assert f"My agent cannot honour {flag[0]}" in sayso.refusal("run", "-d", "mine", *flag)
    assert "cannot tell when to type it" in sayso.refusal("run", "-d", "mine", "hello")
    adapter(EXAMPLE.replace("{prompt}", "{promt}").replace(', "{model}"', ""))
    assert "would get no prompt" in sayso.refusal("run", "parrot", "--one-shot", "hello")
    assert "would not get --model" in sayso.refusal("run", "-d", "parrot", "--model", "big")
    assert sayso.json("ls") == []
    adapter(re.sub(r"idle = .*", "", EXAMPLE))
    session = sayso.start("parrot")
    session.shows("you>")
    assert "add idle" in sayso.refusal("send", session.id, "y")
