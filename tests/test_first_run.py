"""A new user's first minutes: installing, the demo, setup and reaching a phone."""

import functools
import json
import shutil
import socket
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from kit import http
from kit.board import Board
from kit.device import Device
from kit.sayso import BINARY
from kit.waiting import until

REPOSITORY = Path(__file__).resolve().parents[1]
NAME = "desk.shop-tailnet.ts.net"
CONNECTED = {"BackendState": "Running", "Self": {"DNSName": f"{NAME}."}, "CertDomains": [NAME]}
# It runs the unit's commands, as systemd would once the unit is enabled.
SYSTEMCTL = """case $2 in
is-enabled) [ -e ~/enabled ] ;;
enable) touch ~/enabled; sayso daemon stop; (sleep .2; exec sayso daemon run) >/dev/null 2>&1 & ;;
esac"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def put_on_path(sayso, name, script):
    (folder := sayso.root / "bin").mkdir(exist_ok=True)
    (folder / name).write_text(script if script.startswith("#!") else f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    sayso.env["PATH"] = f"{folder}:{BINARY.parent}:/usr/bin:/bin"


@pytest.fixture
def home(sayso):
    (home := Path(sayso.env["HOME"])).mkdir(exist_ok=True)
    return home


@pytest.fixture
def tailscale(sayso, home):
    """Gives a function that changes the stand-in's state, and returns what it serves."""
    put_on_path(sayso, "tailscale", (REPOSITORY / "tests/kit/stand_in_tailscale.py").read_text())
    (file := home / "tailscale.json").write_text(json.dumps({"status": CONNECTED, "served": {}}))
    sayso.configure(f'[web]\nlisten = "127.0.0.1:{free_port()}"  # mine\n')

    def tailscale(**changes):
        file.write_text(json.dumps(state := json.loads(file.read_text()) | changes))
        return state["served"]

    return tailscale


def test_the_install_script_takes_only_a_whole_archive_for_this_machine(sayso, home):
    def run(*command):
        return subprocess.run(command, env=sayso.env, cwd=sayso.work, capture_output=True, text=True)

    # Packing the large test build would take long, so these two stand for it.
    for program in ("sayso", "sayso-holder"):
        put_on_path(sayso, program, f'exec {BINARY.parent}/{program} "$@"')
    put_on_path(sayso, "uname", f'if [ "$1" = -m ]; then echo arm64; else cat {home}/system; fi')
    sayso.env["SAYSO_TARGET"], release = "aarch64-apple-darwin", sayso.root / "release"
    archive = Path(run(REPOSITORY / "scripts/pack", sayso.root / "bin", release).stdout.strip())
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=release)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        url, install = (
            f"http://127.0.0.1:{server.server_port}",
            functools.partial(run, "sh", REPOSITORY / "packaging/install.sh"),
        )
        (home / "system").write_text("Linux")
        assert "no archive that ends in -aarch64-unknown-linux-gnu" in install(url).stderr
        (home / "system").write_text("Darwin")
        assert "cannot get" in install(f"{url}/missing").stderr and "say where" in install().stderr
        assert "not HTTPS" in install(url.replace("http", "ftp")).stderr
        archive.write_bytes((whole := archive.read_bytes())[:-1])
        assert "does not match its checksum" in install(url).stderr
        assert not (home / ".local").exists()
        archive.write_bytes(whole)
        for source in (url, f"{url}/{archive.name}"):
            assert "Add that folder to your PATH" in install(source).stdout
        server.shutdown()
    assert run(home / ".local/bin/sayso", "--version").stdout == sayso("--version")
    assert all((home / ".local/share" / it).exists() for it in ("man/man1/sayso.1", "zsh/site-functions/_sayso"))
    assert install("../release", "my prefix").returncode == 0 and (sayso.work / "my prefix/bin/sayso-holder").exists()
    assert run(REPOSITORY / "scripts/try-archive", release).returncode == 0


def test_the_demo_tells_its_whole_story_in_its_own_terminal(sayso, new_desk):
    (temporary := sayso.root / "tmp").mkdir()
    desk = new_desk(100, 50)
    desk.enter(f"TMPDIR={temporary} sayso demo")
    desk.shows("The agent asks: rm -rf")
    desk.shows("A rule spared you a card: ls")
    folder = next(temporary.glob("*/shop"))
    Board(desk, command="")
    desk.press("q")
    desk.shows("The agent still waits for you")
    board = Board(desk, command="")
    board.open_card("Deletes 2 files")
    assert " destructive " in desk.screen()
    board.choose("y allow", "y")
    board.choose("Enter confirm", "Enter")
    board.open_card("Which greeting")
    board.choose("[2]", "2")
    board.open_card("Ahoy, and welcome")
    board.choose("y allow", "y")
    desk.shows("u undoes this turn")
    assert not (folder / "build").exists() and (folder / "greeting.txt").exists()
    desk.press("u")
    desk.shows("release-notes.md")
    board.choose("Enter undo it", "Enter")
    until(lambda: (folder / "build/release-notes.md").exists() and not (folder / "greeting.txt").exists(), desk.screen)
    desk.shows("Changed 3 files")
    desk.press("q")
    for text in ("user:", "$ rm -rf ./build", "sayso can take that back", "The folder ended with: README.md, build."):
        desk.shows(text)
    until(lambda: not list(temporary.iterdir()) and desk.screen().rstrip().endswith("desk$"), desk.screen)


def test_setup_shows_each_change_makes_it_once_and_keeps_what_was_there(sayso, home, tailscale, new_desk, service):
    for agent in ("claude", "codex"):
        put_on_path(sayso, agent, "exit 1")
    put_on_path(sayso, "systemctl", SYSTEMCTL)
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(settings := '{"permissions": {"deny": ["Bash(terraform apply:*)"]}}')
    (home / "dotfile").write_text(own := "alias codex='codex --sandbox read-only'")
    (home / ".bashrc").symlink_to("dotfile")
    sayso.env["SHELL"] = "/bin/bash"

    def files():
        return {file: file.read_bytes() for file in [*home.rglob("*"), sayso.home / "config.toml"] if file.is_file()}

    def states(*options):
        return [step["state"] for step in sayso.json("setup", *options)["steps"]]

    before, shown = files(), sayso("setup")
    for text in (
        "Found: Claude Code, Codex.",
        'write = "allow"',
        "terraform apply",
        "alias claude=",
        "tailscale serve",
    ):
        assert text in shown
    assert files() == before and states() == ["offered"] * 6

    desk = new_desk()
    desk.enter("sayso setup preset import")
    for text, reply in [("irreversible", "n"), ("terraform", "y")]:
        until(lambda text=text: text in desk.screen() and desk.screen().rstrip().endswith("[y/N]"), desk.screen)
        if reply == "y":
            (home / ".claude/settings.json").write_text('{"permissions": {"allow": ["Bash(curl:*)"]}}')
        desk.enter(reply)
    desk.shows("Saved 1 rule")
    assert [rule["list"] for rule in sayso.json("rules")] == ["deny"]
    (home / ".claude/settings.json").write_text(settings)
    desk.shows('"sayso setup --yes preset" makes')
    report = sayso.json("setup", "--yes")["steps"]
    assert [step["state"] for step in report] == ["done", "settled", "done", "done", "done", "done"]
    code, url = report[-1]["detail"].split("#")[1].split()[0], sayso.json("daemon", "status")["url"]
    assert http.call(url, "POST", "/devices", {"code": code}, Host=NAME)[0] == 200
    service.device(sayso)
    after = files()
    assert states("--yes") == ["settled"] * 6 and files() == after
    assert (home / "dotfile").read_text().startswith(own + "\n") and (home / ".bashrc").is_symlink()
    assert (home / ".claude/settings.json").read_text() == settings
    assert sayso.json("check", "--", "terraform apply")["decision"] == "deny"
    sayso.shell("sayso setup --yes; cat").shows("inside")

    def in_shell(shell, script):
        command = [shutil.which(shell), "-i", "-c", script]
        return subprocess.run(command, env=sayso.env, capture_output=True, text=True, start_new_session=True).stdout

    assert in_shell("bash", "alias") == f"alias claude='sayso claude'\n{own}\n"
    for shell, script in [("bash", "complete -p sayso"), ("zsh", "echo $_comps[sayso]"), ("fish", "complete sayso")]:
        sayso("setup", "aliases", "completions", "--yes", "--shell", shell)
        assert "sayso" in in_shell(shell, script) and "sayso claude" in in_shell(shell, "alias")
    # Debian's login shell reads the file before ~/.local/bin is on its PATH.
    path, sayso.env["PATH"] = sayso.env["PATH"], "/usr/bin:/bin"
    assert "sayso claude" in in_shell("bash", "alias") and "sayso" in in_shell("bash", "complete -p sayso")
    sayso.env["PATH"] = path
    (home / ".zshrc").write_text("")
    (home / ".zshrc").chmod(0o444)
    assert "read-only" in sayso.attempt("setup", "aliases", "--yes", "--shell=zsh").stdout
    assert (home / ".zshrc").read_text() == ""


def test_pair_has_tailscale_serve_the_page_only_when_told_and_replaces_nothing(sayso, tailscale, new_desk):
    config = (sayso.home / "config.toml").read_text()
    assert sayso.json("pair")["url"].startswith("http://127.0.0.1")
    for change, fix in [
        ({"status": {"BackendState": "NeedsLogin", "Self": None}}, "tailscale up"),
        ({"status": CONNECTED | {"CertDomains": None}}, "turn on HTTPS"),
        ({"status": CONNECTED, "denies": True}, "--operator"),
    ]:
        tailscale(**change)
        assert fix in sayso.refusal("pair", "--tailscale")
    blog = {"TCP": {"443": {"HTTPS": True}}, "Web": {f"{NAME}:443": {"Handlers": {"/": {"Path": "/srv/blog"}}}}}
    tailscale(denies=False, served=blog)
    desk, daemon = new_desk(120, 60), sayso.json("daemon", "status")
    for reply, link in [("", "open http://127.0.0.1"), ("y", f"open https://{NAME}:8443/pair#")]:
        assert tailscale() == blog and (sayso.home / "config.toml").read_text() == config
        desk.enter("clear; sayso pair")
        until(lambda: desk.screen().rstrip().endswith("[y/N]"), desk.screen)
        desk.enter(reply) if reply else desk.press("Enter")
        desk.shows(link)
    assert tailscale()["Web"] == blog["Web"] | {f"{NAME}:8443": {"Handlers": {"/": {"Proxy": daemon["url"]}}}}
    assert (sayso.home / "config.toml").read_text() == f'{config}public_url = "https://{NAME}:8443"\n'
    assert sayso.json("pair", "--tailscale")["url"].startswith(f"https://{NAME}:8443/")
    assert sayso.json("daemon", "status") == daemon


def test_the_port_follows_the_config_and_closes_on_settings_that_cannot_work(sayso):
    def is_open(url):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(url.rpartition(":")[2]))) == 0

    device, pid = Device(sayso, "phone"), sayso.json("daemon", "status")["pid"]
    first, second = device.url, f"http://127.0.0.1:{(port := free_port())}"
    assert "plain HTTP" in sayso.refusal("pair", "--url", f"http://{NAME}")
    assert sayso.json("pair", "--url", f"HTTPS://{NAME}/")["url"].startswith(f"https://{NAME}/pair#")
    assert (device.url, http.call(first, "GET", "/me", Cookie=device.cookie, Host=NAME)[0]) == (first, 200)
    events = http.events(http.send(first, "GET", "/api/v1/events", Cookie=device.cookie))
    sayso.configure(web := f'[web]\nlisten = "127.0.0.1:{port}"\n')
    list(events)
    assert not is_open(first) and http.call(second, "GET", "/me", Cookie=device.cookie, Host=NAME)[0] == 403
    assert device.call("GET", "/me")[0] == 200
    for settings, why in [("enabled = false", "turned off"), ('tls_cert = "/cert.pem"', "both tls_cert and tls_key")]:
        sayso.configure(web + settings)
        assert why in sayso.refusal("open", "--print") and not is_open(second)
    with socket.create_server(("127.0.0.1", port)):
        sayso.configure(web)
        assert "the port is in use" in sayso.attempt("doctor").stdout
    until(lambda: is_open(second))
    assert sayso.json("daemon", "status")["pid"] == pid


def test_a_test_notification_goes_at_once_and_names_who_did_not_take_it(sayso, service):
    assert "nothing is set up" in sayso.refusal("notify")
    sayso.configure(f'[web]\nlisten = "127.0.0.1:0"\n[notify]\nwebhook = "{service.url}/hook"')
    phone, _ = service.device(sayso), service.device(sayso, "tablet")
    phone.call("POST", "/attention", {"looking": True})
    assert phone.call("POST", "/test-notices") == (200, [{"to": "phone", "error": None}])
    assert Device(sayso, "wall", "--observe").call("POST", "/test-notices")[0] == 403
    service.statuses["/tablet"] = [503]
    sent = sayso.attempt("notify")
    assert sent.returncode == 1
    assert (
        " ".join(sent.stdout.split())
        == "phone sent tablet failed: it answered 503 Service Unavailable the webhook sent"
    )
    assert [notice["kind"] for notice in service.notices(2)] == ["test", "test"]
    assert service.received(1, "/hook")[0].headers["Title"] == "sayso can reach you"
