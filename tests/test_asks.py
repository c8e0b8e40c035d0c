import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from kit.endpoint import Endpoint
from kit.waiting import until


def raise_ask(sayso, *args):
    asker = sayso.spawn("ask", "--json", "--title", "Deploy", *args)
    return asker, sayso.next_ask()


def result(asker):
    return json.loads(asker.communicate()[0]), asker.returncode


@pytest.mark.parametrize(("option", "outcome", "code"), [("once", "allowed-once", 0), ("deny", "rejected", 1)])
def test_a_script_exits_0_only_if_allowed(sayso, option, outcome, code):
    asker, ask = raise_ask(sayso, "--command", "make ship")
    assert (ask["channel"], ask["command"], ask["outcome"], ask["session"]) == ("external", "make ship", None, None)
    sayso("answer", ask["id"][:5], option)
    settled, exit_code = result(asker)
    assert (settled["outcome"], settled["decided_by"], exit_code) == (outcome, "cli", code)


def test_an_ask_that_nobody_answers_is_unavailable(sayso):
    settled, code = result(sayso.spawn("ask", "--json", "--title", "Deploy", "--timeout", "200ms"))
    assert (settled["outcome"], code) == ("unavailable", 1)
    assert "already_settled" in sayso.refusal("answer", settled["id"], "once")


def test_an_ask_whose_asker_is_gone_is_cancelled(sayso):
    asker, ask = raise_ask(sayso)
    asker.kill()
    assert sayso.outcome(ask)["outcome"] == "cancelled"


def test_an_asker_that_died_with_the_daemon_gets_no_answer(sayso):
    asker, ask = raise_ask(sayso)
    sayso.kill_daemon()
    asker.kill()
    assert "cancelled" in sayso.refusal("answer", ask["id"], "once")


def test_an_ask_outlives_the_daemon(sayso):
    asker, ask = raise_ask(sayso)
    for _ in range(3):
        sayso.kill_daemon()
        assert sayso.json("asks") == [ask]
    sayso("answer", ask["id"], "once")
    assert result(asker)[1] == 0


def test_of_16_answers_at_once_one_wins_and_the_asker_gets_that_one(sayso):
    for _ in range(5):
        asker, ask = raise_ask(sayso)
        route = f"/asks/{ask['id']}/answer"
        bodies = [{"option": "deny", "message": f"number {n}"} if n % 2 else {"option": "once"} for n in range(16)]
        with ThreadPoolExecutor(16) as pool:
            replies = list(pool.map(sayso.api, ["POST"] * 16, [route] * 16, bodies))
        assert sorted(status for status, _ in replies) == [200] + [409] * 15
        settled, _ = result(asker)
        assert [body for body, (status, _) in zip(bodies, replies, strict=True) if status == 200] == [settled["answer"]]
        late = {(reply["error"]["code"], reply["error"]["outcome"]) for status, reply in replies if status == 409}
        assert late == {("already_settled", settled["outcome"])}


def test_a_bad_option_leaves_the_ask_open(sayso):
    _, ask = raise_ask(sayso)
    assert "once (Allow once), deny (Deny)" in sayso.refusal("answer", ask["id"], "always")
    assert sayso.json("asks") == [ask]


def test_an_askers_text_cannot_steer_the_terminal(sayso):
    raise_ask(sayso, "--command", "rm -rf ~ \x1b[2K\recho \u202esafe")
    assert "$ rm -rf ~ <U+001B>[2K<U+000D>echo <U+202E>safe" in sayso("asks")


def test_a_daemon_started_from_inside_a_session_outlives_that_session(sayso):
    session = sayso.shell("until [ -e go ]; do sleep .05; done; sayso ask --title Deploy")
    sayso.kill_daemon()
    (sayso.work / "go").touch()
    until(lambda: sayso.attempt("daemon", "status").returncode == 0)
    daemon, ask = sayso.json("daemon", "status")["pid"], session.next_ask()
    sayso("kill", session.id)
    assert (sayso.json("daemon", "status")["pid"], sayso.outcome(ask)["outcome"]) == (daemon, "cancelled")


def test_a_long_history_comes_in_order_and_a_person_gets_its_end(sayso):
    session = sayso.shell("sayso ask --title 0 --timeout 1ms")
    session.reaches("exited")
    with sayso.database() as database:
        body = "json_set(body, '$.id', ?1, '$.title', ?1, '$.session', null)"
        copy = f"INSERT INTO asks (id, binding, open, body, memo) SELECT ?1, ?1, 0, {body}, memo FROM asks LIMIT 1"
        database.executemany(copy, ([str(number)] for number in range(1, 1234)))
    titles = [str(number) for number in range(1234)]
    assert [ask["title"] for ask in sayso.json("asks", "--all")] == titles
    assert [ask["title"] for ask in sayso.api("GET", "/asks?all=true&limit=201")[1]] == titles[-201:]
    assert [json.loads(line)["title"] for line in sayso("log", "--json", "-n", 3, session.id).splitlines()] == ["0"]
    shown = sayso.attempt("log")
    assert [row.split()[-1] for row in shown.stdout.splitlines()[1:]] == titles[-1000:] and "--limit" in shown.stderr


def test_the_log_is_in_the_order_of_its_decisions(sayso):
    askers = []
    for title in ["First asked", "Second asked"]:
        askers.append(sayso.spawn("ask", "--title", title))
        until(lambda: len(sayso.json("asks")) == len(askers))
    for ask in reversed(sayso.json("asks")):
        sayso("answer", ask["id"], "once")
    assert [asker.wait() for asker in askers] == [0, 0]
    assert sayso("log").index("Second asked") < sayso("log").index("First asked")


def test_a_reasoning_model_judges_and_briefs_and_its_errors_are_shown(sayso):
    endpoint = Endpoint()
    endpoint.refuses = {"max_tokens", "temperature"}
    tables = "".join(endpoint.table(name) + 'key = "opensesame"\n' for name in ["judge", "briefs"])
    sayso.configure('[web]\nenabled = false\n[gate]\nwrite = "judge"\n' + tables)
    for reply in ['<think>0?</think>{"confidence": 3}', 429, "<think>Hm.</think>It makes a file.", "0", 402]:
        endpoint.replies.put(reply)
    assert sayso.json("ask", "--title", "Touch", "--command", "touch a")["decided_by"] == "judge: 3 of 3"
    for said in ["brief (model-written): It makes a file.", "no brief: the endpoint replied 402"]:
        sayso.spawn("ask", "--title", "Touch", "--command", "touch b")
        until(lambda said=said: said in sayso("asks"), lambda: sayso("asks"))
    assert "429 Too Many Requests: Out of credit" in sayso("asks") and "opensesame" not in sayso("asks")
    endpoint.shutdown()
