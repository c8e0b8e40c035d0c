import json
import shlex
import sys
from pathlib import Path

import pytest
from kit import http
from kit.waiting import until


@pytest.fixture
def url(sayso):
    return sayso.json("daemon", "start")["url"]


@pytest.fixture
def ask(sayso):
    sayso.spawn("ask", "--title", "Deploy")
    return sayso.next_ask()


def bearer(sayso, *args):
    return {"Authorization": "Bearer " + sayso("token", "create", *args).strip()}


def code(reply):
    return reply[0], reply[1]["error"]["code"]


def test_without_a_token_every_route_gives_401(sayso, url):
    for route, methods in sayso.api("GET", "/openapi.json")[1]["paths"].items():
        for method in methods:
            if (method, route) == ("post", "/devices"):
                continue  # Pairing takes a code instead.
            for headers in [{}, {"Authorization": "Bearer sayso_0"}]:
                reply = http.call(url, method.upper(), route.replace("{", "").replace("}", ""), **headers)
                assert code(reply) == (401, "unauthorized"), route


@pytest.mark.parametrize(
    "header",
    [{"Origin": "http://example.com"}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}, {"Host": "example.com"}],
)
def test_another_origin_or_host_gives_403(sayso, url, ask, header):
    reply = http.call(url, "POST", f"/asks/{ask['id']}/answer", {"option": "once"}, **bearer(sayso, "me"), **header)
    assert code(reply) == (403, "cross_origin")
    assert sayso.json("asks") == [ask]


def test_an_observer_reads_and_cannot_answer(sayso, url, ask):
    observer = bearer(sayso, "wall", "--observe")
    assert http.call(url, "GET", "/asks", **observer) == (200, [ask])
    assert code(http.call(url, "POST", f"/asks/{ask['id']}/answer", {"option": "once"}, **observer))[0] == 403


def test_a_token_answers_once_and_is_named_in_the_record(sayso, url, ask):
    token, route = bearer(sayso, "laptop"), f"/asks/{ask['id']}/answer"
    for body in [b"{", b"[]", b"\xff", {}, {"option": "maybe"}, {"option": 1}, {"option": "once", "mesage": "x"}]:
        assert code(http.call(url, "POST", route, body, **token)) == (400, "bad_request")
    assert code(http.call(url, "POST", route, {"option": "deny", "message": "x" * 300_000}, **token))[0] == 413
    assert code(http.call(url, "POST", "/asks/nothing/answer", {"option": "once"}, **token)) == (404, "not_found")
    assert http.call(url, "POST", route, {"option": "once"}, **token)[1]["decided_by"] == "token:laptop"
    assert code(http.call(url, "POST", route, {"option": "deny"}, **token)) == (409, "already_settled")


def test_a_token_cannot_make_another(sayso, url):
    assert code(http.call(url, "POST", "/tokens", {"name": "more"}, **bearer(sayso, "me"))) == (403, "forbidden")


def test_revoking_a_token_ends_its_stream(sayso, url, ask):
    token = bearer(sayso, "me")
    events = http.events(http.send(url, "GET", "/api/v1/events", **token))
    assert next(events) == {"type": "snapshot", "sessions": [], "asks": [ask], "config_error": None}
    sayso("token", "revoke", "me")
    assert list(events) == []
    assert http.call(url, "GET", "/asks", **token)[0] == 401


def test_secrets_are_stored_hashed(sayso):
    token = sayso("token", "create", "me").strip().encode()
    assert not [file for file in sayso.home.rglob("*") if file.is_file() and token in file.read_bytes()]


def test_a_sign_in_link_works_once(sayso, url):
    path = sayso("open", "--print").strip().removeprefix(url)
    cookie = http.send(url, "GET", path).headers["Set-Cookie"]
    assert "HttpOnly" in cookie and http.send(url, "GET", path).headers["Set-Cookie"] is None
    assert http.call(url, "GET", "/asks", Cookie=cookie.split(";")[0])[0] == 200
    sayso("open", "--sign-out")
    assert http.call(url, "GET", "/asks", Cookie=cookie.split(";")[0])[0] == 401


def test_the_port_can_be_turned_off(sayso):
    sayso.configure("[web]\nenabled = false\n")
    assert sayso.json("daemon", "start")["url"] is None
    assert "turned off" in sayso.refusal("open", "--print")


def test_the_committed_openapi_document_is_the_served_one(sayso, url):
    committed = json.loads((Path(__file__).parents[1] / "docs/openapi.json").read_text())
    assert sayso.api("GET", "/openapi.json") == (200, committed), "run: sayso daemon openapi > docs/openapi.json"


@pytest.mark.parametrize("disguise", ["{}", "(env -u SAYSO_SESSION setsid -f {})"])
def test_a_process_inside_a_session_changes_nothing(sayso, ask, disguise):
    sayso.shell("sleep 600", "--name", "other")
    refused = [f"answer {ask['id']} once", "token create mine", "open --print", "send other hi", "kill other"]
    refused += ["attach other", "run -d -- true", "daemon stop", "daemon run"]
    commands = "; ".join(f"sayso {command}" for command in refused) + "; sayso asks; echo tried all"
    session = sayso.shell(disguise.format(f"sh -c {shlex.quote(commands)}") + "; sleep 600", "--size", "200x50")
    session.shows("tried all")
    assert session.screen().count("forbidden: this process runs inside session") == len(refused)
    assert "Deploy" not in session.screen() and sayso.json("asks") == [ask]


# Reads each route of a list from inside a session, and keeps its status and the start of its reply.
READER = """
import json, sys
from kit import http
replies = []
for address, route, headers in json.load(open("routes")):
    with http.send(address, "GET", "/api/v1" + route, **headers) as reply:
        is_stream = reply.headers.get_content_type() == "text/event-stream"
        read = reply.readline if route.endswith("/view") else reply.read
        replies.append([reply.status, json.dumps(next(http.events(reply))) if is_stream else read().decode()])
json.dump(replies, open("replies", "w"))
"""


def test_a_process_inside_a_session_reads_no_other_by_any_route(sayso, url, ask):
    other = sayso.shell("echo kumquat; sayso ask --title kumquat; sleep 600", "--name", "kumquat-one")
    other.reaches("asking")
    sayso.env["PYTHONPATH"] = str(Path(__file__).parent)
    script = f"sayso events > events & sayso ask --title Own; {sys.executable} -c {shlex.quote(READER)}; echo all read"
    own = sayso.shell(f"{script}; sleep 600", "--name", "own")
    own.reaches("asking")
    _, theirs, ours = sayso.json("asks")

    def naming(route, session, ask):
        return route.replace("{id}", ask if route.startswith("/asks") else session).replace("{name}", "box")

    socket, token = str(sayso.home / "run/api.sock"), bearer(sayso, "found", "--observe")
    routes = [route for route, methods in sayso.api("GET", "/openapi.json")[1]["paths"].items() if "get" in methods]
    named, lists = [it for it in routes if "{id}" in it], ["/sessions", "/asks?all=true", "/events"]
    others = [(other.id, theirs["id"]), ("kumquat-one", theirs["id"][:4]), ("box:a1", "box:a1"), ("none", "none")]
    refused = [(socket, naming(route, *ids), {}) for route in named for ids in others]
    refused += [(url, naming(route, other.id, theirs["id"]), token) for route in routes]
    rest = [naming(route, own.id, ours["id"]) for route in routes] + [f"/asks?all=true&session={other.id}", *lists]
    (sayso.work / "routes").write_text(json.dumps(refused + [(socket, route, {}) for route in rest]))
    until(lambda: (sayso.work / "events").read_text())
    sayso("answer", theirs["id"], "deny", "--message", "kumquat")
    sayso("answer", ours["id"], "once")
    own.shows("all read")

    replies = json.loads((sayso.work / "replies").read_text())
    assert {status for status, _ in replies[: len(refused)]} == {403}
    read = dict(zip(rest, replies[len(refused) :], strict=True))
    closed = {route for route, (status, _) in read.items() if status == 403}
    of_rules = {"/rules/presets/project", "/rules/suggestions"}
    assert closed == {"/devices", "/hosts", "/hosts/box", "/push", "/search", "/tokens", "/usage", *of_rules}
    assert all(own.id in read[route][1] for route in lists)
    until(lambda: "allowed-once" in (sayso.work / "events").read_text())
    seen = json.dumps(replies) + (sayso.work / "events").read_text()
    assert [word for word in ["kumquat", other.id, theirs["id"], ask["id"]] if word in seen] == []


def test_a_token_is_no_use_for_answering_from_inside_a_session(sayso, url, ask):
    header = "Authorization: " + bearer(sayso, "me")["Authorization"]
    curl = ["curl", "-s", "-H", header, "-d", '{"option":"once"}', f"{url}/api/v1/asks/{ask['id']}/answer"]
    sayso.start("--", *curl).shows("forbidden")
    assert sayso.json("asks") == [ask]


def test_a_process_is_inside_its_session_also_while_the_sockets_folder_is_gone(sayso, ask):
    folder, moved = sayso.home / "run", sayso.home / "moved"
    curl = ["curl", "-s", "--unix-socket", str(moved / "api.sock"), "-H", "Content-Type: application/json"]
    curl += ["-d", '{"option":"once"}', f"http://localhost/api/v1/asks/{ask['id']}/answer"]
    sayso.shell(f"read -r; mv {folder} {moved}; {shlex.join(curl)} > reply; mv {moved} {folder}; touch back").send("go")
    until((sayso.work / "back").exists)
    assert "forbidden" in (sayso.work / "reply").read_text()
    assert sayso.json("asks") == [ask]


def test_a_variable_alone_puts_nobody_inside_a_session(sayso, ask):
    sayso.env["SAYSO_SESSION"] = sayso.shell("sleep 600").id
    sayso("answer", ask["id"], "once")
    until(lambda: not sayso.json("asks"))
