"""Stories on a loopback GitHub. `holds` shows that a verdict is not early, `ends` that it is right."""

import json
import re
import subprocess
import time

import pytest
from kit import github_openapi
from kit.github import ACTIONS, BOT, HANG_UP, HEAD, MERGE, OTHER, STALL, TOKEN, GitHub, Reply, refusal
from kit.waiting import TIMEOUT, until

# Each exchange is checked against GitHub's description of its API, which scripts/test fetches.
pytestmark = pytest.mark.installed

EXIT_CODES = {"green": 0, "red": 1, "blocked": 3, "no-checks": 3, "superseded": 3, "unreadable": 4, "pending": 8}
PULL = ("7", "--repo", "acme/shop")
LONG = "1m"  # a grace period that no story outlasts


class Watch:
    def __init__(self, sayso, github, *args, as_json=True, **durations):
        durations = {"interval": "50ms", "grace": "100ms", "timeout": f"{TIMEOUT}s"} | durations
        flags = [f"--{name}={value}" for name, value in durations.items()] + ["--json"] * as_json
        self.github, self.process = github, sayso.spawn("ci", "watch", *args, *flags)

    def holds(self):
        """It is still running after more polls than any verdict needs."""

        def polls():
            return len(self.github.asked("/pulls/7$"))

        enough = polls() + 4
        until(lambda: polls() >= enough or self.process.poll() is not None)
        assert self.process.poll() is None, self.process.communicate()
        return self

    def ends(self, verdict):
        self.stdout, self.stderr = self.process.communicate(timeout=2 * TIMEOUT)
        assert self.process.returncode == EXIT_CODES[verdict], self.stdout + self.stderr
        if "--json" not in self.process.args:
            assert self.stdout.splitlines()[-1].startswith(f"{verdict}: ")
            return self.stdout
        report = json.loads(self.stdout)
        assert report["verdict"] == verdict, report
        return report


@pytest.fixture
def github(sayso, request):
    github = GitHub()
    sayso.env |= {"GITHUB_API_URL": github.url, "GH_TOKEN": TOKEN}
    yield github
    github.close()
    if "off_the_description" not in request.fixturenames:
        assert [text for exchange in github.exchanges for text in github_openapi.departures(exchange)] == []


@pytest.fixture
def off_the_description():
    """For a story in which GitHub sends what it does not describe."""


@pytest.fixture
def watch(sayso, github):
    return lambda *args, target=PULL, **options: Watch(sayso, github, *target, *args, **options)


@pytest.fixture
def git(sayso):
    def git(*args):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *args]
        return subprocess.check_output(command, cwd=sayso.work, env=sayso.env, text=True).strip()

    git("init", "--quiet", "--initial-branch=feature")
    git("commit", "--quiet", "--allow-empty", "--message=first")
    git("remote", "add", "origin", "https://github.com/acme/shop.git")
    return git


@pytest.fixture
def gh(sayso):
    """A gh that is logged in to one host."""

    def gh(host):
        script = sayso.root / "gh"
        script.write_text(f'#!/bin/sh\n[ "$*" = "auth token --hostname {host}" ] && echo {TOKEN}\n')
        script.chmod(0o755)
        sayso.env["PATH"] = f"{sayso.root}:{sayso.env['PATH']}"

    return gh


def states(report):
    return {check["name"]: check["state"] for check in report["checks"]}


# The seven ways in which home-made pollers fail


def test_a_pipe_gets_the_verdict_without_a_terminal_or_a_daemon(sayso, github, watch):
    github.workflow("test", "success")
    assert "\x1b" not in watch(as_json=False).ends("green")
    assert [path.name for path in sayso.home.iterdir()] == ["config.toml"]


def test_quotes_in_a_name_lose_no_output(github, watch):
    name = """test ("it's", $HOME, `id`, \\n, {0}, %s)"""
    github.workflow(name, "failure")
    assert name in watch(as_json=False).ends("red")
    assert states(watch().ends("red")) == {name: "failed"}


def test_the_watch_shows_that_it_started_and_flushes_one_line_for_each_change(github, watch):
    move = github.workflow("test", "queued")
    watching = watch(as_json=False)
    line = watching.process.stdout.readline
    assert line() == f"watching acme/shop#7 at {HEAD}\n"
    assert line() == "pending  test [CI 1 on pull_request]: queued\n"
    watching.holds()
    move("in_progress")
    assert line() == "pending  test [CI 1 on pull_request]: in_progress\n"
    move("success")
    watching.ends("green")


def test_a_failed_shard_ends_the_watch_early_only_with_fail_fast(github, watch):
    run = github.run("in_progress")
    github.check("shard 1", "failure", run)
    second = github.check("shard 2", "queued", run)
    assert states(watch("--fail-fast").ends("red")) == {"shard 1": "failed", "shard 2": "pending"}
    watching = watch().holds()
    github.move("failure", second, run)
    assert states(watching.ends("red")) == {"shard 1": "failed", "shard 2": "failed"}


@pytest.mark.parametrize("status", ["in_progress", "completed"])
@pytest.mark.parametrize("conclusion", ["", None])
def test_an_empty_conclusion_is_not_done(github, watch, off_the_description, status, conclusion):
    check = github.check("test", "queued")
    check |= {"status": status, "conclusion": conclusion}
    watching = watch(grace="0s").holds()
    github.move("success", check)
    watching.ends("green")


@pytest.mark.parametrize("absent", [False, True])
def test_nulls_and_missing_fields_choke_nothing(github, watch, off_the_description, absent):
    github.status("lint", "success")
    things = [github.pull, github.run("success"), github.check("test", "success"), github.statuses[HEAD][0]]
    for thing in things:
        for key in thing.keys() - {"head", "head_sha", "status", "conclusion", "state"}:
            thing[key] = None
            if absent:
                del thing[key]
    github.rules += [None, {"type": "required_status_checks", "parameters": None}]
    assert len(watch().ends("green")["checks"]) == 3


# States


@pytest.mark.parametrize(
    ("word", "verdict"),
    [(word, "green") for word in ("success", "neutral", "skipped")]
    + [(word, "red") for word in ("failure", "timed_out", "cancelled", "stale", "startup_failure", "novel")]
    + [("action_required", "blocked")],
)
def test_each_conclusion_has_its_verdict(github, watch, off_the_description, word, verdict):
    github.workflow("test", word)
    report = watch().ends(verdict)
    assert report["sha"] == HEAD
    assert (report["reason"] == "every check was skipped") == (word in ("neutral", "skipped"))


@pytest.mark.parametrize(("word", "verdict"), [("success", "green"), ("failure", "red"), ("error", "red")])
def test_a_commit_status_is_waited_for(github, watch, word, verdict):
    github.workflow("test", "success")
    github.status("deploy", "pending")
    watching = watch().holds()
    github.status("deploy", word)
    watching.ends(verdict)


def test_what_still_runs_at_the_timeout_is_pending(github, watch):
    github.workflow("deploy", "waiting")
    github.check("lint", "failure")
    assert "may need a person" in watch(timeout="200ms", as_json=False).ends("pending")


def test_one_poll_is_not_enough_for_green(github, watch):
    github.workflow("test", "success")
    watch(timeout="0s").ends("pending")


def test_the_timeout_does_not_make_a_quick_bot_green(github, watch):
    github.status("cla", "success")
    watch(grace=LONG, timeout="400ms").ends("pending")


# Re-runs


def test_the_run_that_replaces_a_cancelled_one_is_waited_for(github, watch):
    github.workflow("test", "cancelled")
    watching = watch("--fail-fast", grace=LONG).holds()
    move = github.workflow("test", "queued")
    watching.holds()
    move("success")
    assert states(watching.ends("green")) == {"test": "passed"}


def test_a_rerun_of_an_older_run_is_the_newest_and_its_old_failure_does_not_count(github, watch):
    run = github.run("queued")
    github.check("test", "failure", run)
    github.workflow("test", "success")
    run |= {"run_attempt": 2, "run_started_at": github.now()}
    watching = watch("--fail-fast").holds()
    github.check("test", "success", run)
    github.move("success", run)
    watching.ends("green")


def test_a_check_that_has_not_started_replaces_an_old_result(github, watch):
    github.check("scan", "success")
    again = github.check("scan", "queued")
    watching = watch(grace="0s").holds()
    github.move("failure", again)
    watching.ends("red")


@pytest.mark.parametrize("other", [{"event": "push"}, {"workflow": 2}])
def test_jobs_of_one_name_do_not_hide_each_other(github, watch, other):
    move = github.workflow("test", "in_progress", **other)
    github.workflow("test", "success")
    watching = watch().holds()
    move("failure")
    assert len(watching.ends("red")["checks"]) == 2


@pytest.mark.parametrize(
    ("first", "word", "jobs"),
    [
        ("failure", "skipped", {"test (linux)": "skipped"}),
        ("cancelled", "skipped", {"test (linux)": "skipped"}),
        ("failure", "success", {"title": "success", "test (linux)": "skipped"}),
        ("failure", "success", {"title": "success", "test": "skipped"}),
        ("cancelled", "success", {"title": "success", "test (linux)": "skipped"}),
        ("cancelled", "success", {"title": "success", "test": "skipped"}),
    ],
)
def test_a_later_run_that_skips_a_job_does_not_clear_its_failure(github, watch, first, word, jobs):
    github.workflow("test (linux)", first)
    labelled = github.run(word)
    for name, conclusion in jobs.items():
        github.check(name, conclusion, labelled)
    watch().ends("red")
    again = github.run("success")
    github.check("test (linux)", "success", again)
    github.check("deploy", "skipped", again)
    watch().ends("green")


@pytest.mark.parametrize(("began", "verdict"), [(True, "red"), (False, "green")])
def test_a_cancelled_job_that_is_then_skipped_counts_only_if_it_had_begun(github, watch, began, verdict):
    cancelled, again = github.run("cancelled"), github.run("success")
    test, deploy = (github.check(name, "cancelled", cancelled) for name in ["test", "deploy"])
    test["completed_at"], deploy["completed_at"] = github.now(), github.now() if began else deploy["started_at"]
    github.check("test", "success", again)
    github.check("deploy", "skipped", again)
    checks = watch().ends(verdict)["checks"]
    assert [check["name"] for check in checks if check["state"] == "failed"] == ["deploy"] * began


def test_a_run_that_github_ignores_neither_fails_nor_holds_nor_meets_a_requirement(github, watch):
    github.workflow("test", "success")
    github.workflow("test", "failure", event="workflow_dispatch")
    github.workflow("nightly", "in_progress", event="schedule")
    github.workflow("deploy", "success", event="repository_dispatch")
    assert states(watch().ends("green")) == {"test": "passed"}
    github.require("deploy")
    assert states(watch().ends("blocked"))["deploy"] == "missing"


def test_a_run_on_another_branch_does_not_clear_a_failure(github, watch):
    for branch, word in [("feature", "failure"), ("preview", "success")]:
        github.workflow("test", word, event="push")
        github.runs[0]["head_branch"] = branch
    watch().ends("red")


def test_shards_of_one_name_must_all_pass(github, watch):
    github.require("test")
    run = github.run("failure")
    github.check("test", "failure", run)
    github.check("test", "success", run)
    watch("--required").ends("red")


# Pages


@pytest.mark.parametrize("kind", ["check", "status", "run"])
def test_a_failure_on_the_second_page_is_seen(github, watch, kind):
    for number, word in enumerate(["failure"] + ["success"] * 100):
        if kind == "run":
            github.run(word, workflow=number)
        else:
            getattr(github, kind)(f"test {number}", word)
    assert len(watch().ends("red")["checks"]) == 101


@pytest.mark.parametrize("status", [403, 502])
def test_a_failed_page_voids_the_poll(github, watch, status):
    for number in range(101):
        github.check(f"test {number}", "success")
    github.fail("&page=2", refusal(status, "No"))
    watch(grace="0s", timeout="400ms").ends("unreadable")


# What has not reported


def test_the_gap_after_a_push_a_quick_bot_and_a_job_behind_needs_are_waited_out(github, watch):
    watching = watch(grace=LONG).holds()
    github.status("cla", "success")
    watching.holds()
    run = github.run("queued")
    watching.holds()
    github.move("in_progress", run)
    github.check("build", "success", run)
    watching.holds()
    github.check("test", "success", run)
    github.move("success", run)
    watching.ends("green")


def test_nothing_within_the_grace_period_is_no_checks(github, watch):
    started = time.monotonic()
    watch(grace="400ms").ends("no-checks")
    assert time.monotonic() - started >= 0.4


def test_a_conflict_blocks_once_github_has_found_it(github, watch):
    github.workflow("test", "success", event="push")
    github.pull["mergeable"] = None
    watching = watch(grace=LONG).holds()
    github.pull["mergeable"] = False
    assert "conflicts" in watching.ends("blocked")["reason"]


def test_a_broken_workflow_file_is_red_without_any_job(github, watch):
    github.check("cla", "success")
    github.run("startup_failure")
    assert states(watch().ends("red"))["CI 1 on pull_request"] == "failed"


def test_a_run_that_awaits_approval_blocks_beside_green_bots(github, watch):
    github.check("cla", "success")
    github.run("action_required")
    watch().ends("blocked")


def test_only_a_suite_of_actions_is_waited_for(github, watch):
    github.workflow("test", "success")
    github.suite("queued", BOT)
    github.suite("queued", ACTIONS)
    watching = watch().holds()
    github.suites.pop()
    watching.ends("green")


# Required checks


@pytest.mark.parametrize("by", ["ruleset", "protection"])
def test_a_required_check_is_waited_for_and_blocks_if_its_app_never_reports(github, watch, by):
    github.workflow("test", "success")
    github.require("deploy", by, app=ACTIONS)
    github.check("deploy", "success", app=BOT)
    assert "missing" in [check["state"] for check in watch().ends("blocked")["checks"]]
    watching = watch(grace=LONG).holds()
    github.workflow("deploy", "success", workflow=2)
    watching.ends("green")


def test_required_waits_for_a_downstream_job_and_ignores_the_others(github, watch):
    github.require("gate")
    run = github.run("in_progress")
    github.check("flaky", "failure", run)
    watching = watch("--required", "--fail-fast", grace="0s").holds()
    github.check("gate", "success", run)
    assert states(watching.ends("green")) == {"gate": "passed"}


@pytest.mark.parametrize("form", ["{}", "acme/rules/{}@main"])
def test_a_workflow_that_a_ruleset_requires_is_waited_for_and_counts(github, watch, form):
    path = ".github/workflows/scan.yml"
    github.rules.append({"type": "workflows", "parameters": {"workflows": [{"path": path, "repository_id": 1}]}})
    github.require("test")
    github.workflow("test", "success")
    assert states(watch().ends("blocked"))[path] == "missing"
    github.workflow("scan", "failure", workflow=2)
    github.runs[0]["path"] = form.format(path)
    assert states(watch("--required").ends("red")) == {"scan": "failed", "test": "passed"}


def test_required_with_nothing_required_is_no_checks(github, watch):
    github.workflow("test", "success")
    watch("--required").ends("no-checks")


def test_a_check_and_a_status_of_one_name_must_both_pass(github, watch):
    github.require("test")
    github.workflow("test", "success")
    github.status("test", "failure")
    watch("--required").ends("red")


def test_a_status_on_the_test_merge_commit_takes_priority(github, watch):
    github.status("test", "success")
    github.status("test", "failure", sha=MERGE)
    watch().ends("red")


def test_forbidden_rulesets_are_no_failure(github, watch):
    github.workflow("test", "success")
    github.fail("/rules/", refusal(403, "Upgrade to GitHub Pro or make this repository public"))
    assert watch().ends("green")["notes"] == ["rulesets could not be read"]


# The head


@pytest.mark.parametrize("change", [{"head": {"sha": OTHER}}, {"state": "closed"}, {"state": "closed", "merged": True}])
def test_a_moved_or_closed_pull_request_is_superseded(github, watch, change):
    github.workflow("test", "in_progress")
    watching = watch().holds()
    github.pull |= change
    assert watching.ends("superseded")["sha"] == HEAD


def test_the_head_is_read_again_before_the_verdict(github, watch):
    github.workflow("test", "failure")
    github.faults["/check-runs"] = lambda: github.pull["head"].update(sha=OTHER)
    watch("--fail-fast").ends("superseded")


@pytest.mark.parametrize("told", [True, False])
def test_the_green_checks_of_the_commit_before_a_push_do_not_count(github, watch, git, told):
    for commit in ("old", "new"):
        git("commit", "--quiet", "--allow-empty", f"--message={commit}")
        if not told:
            git("update-ref", "refs/remotes/origin/feature", "HEAD")
    old, new = git("rev-parse", "HEAD~", "HEAD").split()
    github.pull["head"]["sha"] = old
    github.workflow("test", "success", sha=old)
    github.workflow("test", "failure", sha=new)
    watching = watch(*["--sha", "HEAD"] * told, target=(), grace=LONG).holds()
    github.pull["head"]["sha"] = new
    assert watching.ends("red")["sha"] == new


def test_a_commit_that_never_becomes_the_head_is_superseded(github, watch):
    github.workflow("test", "success")
    watch("--sha", OTHER).ends("superseded")


def test_a_commit_is_watched_alone_by_its_full_sha(github, watch):
    github.workflow("test", "success")
    assert watch("--sha", HEAD[:8], target=("--repo", "acme/shop")).ends("green")["sha"] == HEAD


# Requests


def test_polls_are_paced_and_conditional(github, watch):
    github.workflow("test", "success")
    watch(interval="300ms").ends("green")
    first, second = github.asked("/check-runs")
    assert (first.reply.status, second.reply.status) == (200, 304)
    assert second.time - first.time >= 0.3


@pytest.mark.parametrize("kind", ["retry-after", "reset", "last request"])
def test_a_rate_limit_is_waited_out(github, watch, kind):
    github.workflow("test", "success")
    reset = int(time.time()) + 2
    spent = refusal(403, "API rate limit exceeded", x_ratelimit_remaining=0, x_ratelimit_reset=reset)
    replies = {"retry-after": refusal(429, "Slow down", retry_after=1), "reset": spent}
    github.fail("/pulls/7", replies.get(kind, Reply(200, github.pull, spent.headers)), times=1)
    watch().ends("green")
    first, second = github.exchanges[:2]
    assert second.time >= (first.time + 1 if kind == "retry-after" else reset)


def test_a_rate_limit_that_names_no_wait_is_left_alone_for_a_minute(github, watch):
    github.fail("", refusal(403, "You have exceeded a secondary rate limit"))
    assert "rate limit" in watch(timeout="59s").ends("unreadable")["reason"]
    assert len(github.exchanges) == 1


@pytest.mark.parametrize("reply", [Reply(502, "Bad gateway"), Reply(HANG_UP), Reply(200, "<html>"), Reply(200, {})])
def test_an_outage_is_outlasted(github, watch, reply):
    github.workflow("test", "success")
    github.fail("/check-runs", reply, times=2)
    assert states(watch().ends("green")) == {"test": "passed"}


@pytest.mark.parametrize("status", [503, STALL])
def test_an_outage_until_the_timeout_is_unreadable(github, watch, status):
    github.workflow("test", "failure")
    github.fail("/status", Reply(status))
    watch(timeout="200ms").ends("unreadable")


@pytest.mark.parametrize(("route", "status"), [("/pulls", 401), ("/pulls", 404), ("/actions", 403), ("/status", 403)])
def test_a_refusal_is_unreadable_at_once(github, watch, route, status):
    github.workflow("test", "success")
    github.fail(route, refusal(status, "Not for you"))
    assert "Not for you" in watch(as_json=False).ends("unreadable")
    assert len(github.asked(route)) == 1


def test_a_token_that_may_not_read_checks_gets_a_partial_view(github, watch):
    github.require("test", app=ACTIONS)
    github.workflow("test", "success")
    github.fail("/check-", refusal(403, "Resource not accessible by personal access token"))
    assert "partial" in watch().ends("green")["notes"][0]


def test_a_renamed_repository_is_followed(github, watch):
    github.workflow("test", "failure")
    github.fail("/pulls/8", Reply(301, None, {"Location": "/repos/acme/shop/pulls/7"}))
    watch(target=("8", "--repo", "acme/shop")).ends("red")


def test_red_shows_the_end_of_the_log_and_its_host_never_sees_the_token(github, watch):
    storage = GitHub()
    github.storage_url = storage.url
    github.workflow("test\x1b[2J", "failure")
    storage.logs[0] = "the start\n" + "noise\n" * 200_000 + "\x1b[31mexpected 2\x1b[0m\n"
    storage.fail("/storage/[1-9]", Reply(307, None, {"Location": "/storage/0"}))
    text = watch(as_json=False).ends("red")
    storage.close()
    assert "  | expected 2\n" in text and github.check_runs[0]["html_url"] in text
    assert "\x1b" not in text and "the start" not in text
    assert [exchange.token for exchange in storage.exchanges] == [None, None]


def test_a_lost_log_leaves_the_verdict_red(github, watch):
    github.workflow("test", "failure")
    github.fail("/logs", refusal(410, "Gone"))
    assert "no log" in watch().ends("red")["notes"][0]


# Finding the pull request and the token


@pytest.mark.parametrize("target", ["", "#7", "feature", "acme:feature", "https://github.com/acme/shop/pull/7/files"])
def test_a_pull_request_is_found_by_any_of_its_names(github, watch, git, target):
    github.workflow("test", "success")
    assert watch(target=target.split()).ends("green")["pull_request"] == 7


def test_a_remote_on_an_unknown_host_is_sent_no_token(sayso, git):
    git("remote", "set-url", "origin", "https://127.0.0.1:1/acme/shop")
    sayso.env["GH_ENTERPRISE_TOKEN"] = TOKEN
    done = sayso.attempt("ci", "watch", "7", "--timeout=0s")
    assert done.returncode == 2 and "GH_HOST" in done.stderr


def test_a_fork_finds_its_pull_request_upstream(github, watch, git):
    git("remote", "rename", "origin", "upstream")
    git("remote", "add", "origin", "git@github.com:ada/shop.git")
    github.pull["head"]["label"] = "ada:feature"
    github.workflow("test", "success")
    watch(target=()).ends("green")


def test_a_branch_without_a_pull_request_is_unreadable(github, watch, git):
    assert "no pull request" in watch(target=["other"]).ends("unreadable")["reason"]


@pytest.mark.parametrize(
    ("env", "sent"),
    [
        ({"GH_TOKEN": "first", "GITHUB_TOKEN": "second"}, "first"),
        ({"GH_TOKEN": "", "GITHUB_TOKEN": "second"}, "second"),
        ({"GH_TOKEN": "", "GH_ENTERPRISE_TOKEN": "server"}, TOKEN),
        ({"GH_HOST": "acme.ghe.com", "GH_TOKEN": "first"}, "first"),
        ({"GH_HOST": "git.example", "GH_TOKEN": "first"}, None),
        ({"GH_REPO": "git.example/acme/shop", "GITHUB_ENTERPRISE_TOKEN": "server"}, "server"),
    ],
)
def test_each_host_gets_its_own_token(sayso, github, watch, gh, env, sent):
    gh("github.com")
    sayso.env |= {"GH_REPO": "acme/shop"} | env
    watch(target=["7"], grace="0s").ends("no-checks" if sent == TOKEN else "unreadable")
    assert github.asked("^/repos/acme/shop/pulls/7")[0].token == sent


@pytest.mark.parametrize("args", [["7"], ["--repo", "shop", "7"], ["--repo", "acme/shop"], [*PULL, "--sha", "../x"]])
def test_bad_usage_is_not_red(sayso, github, args):
    done = sayso.attempt("ci", "watch", *args)
    assert (done.returncode, github.exchanges) == (2, []) and "bad_request" in done.stderr


# The terminal, and the loopback GitHub itself


def test_a_terminal_is_redrawn_in_place(github, new_desk):
    move = github.workflow("test", "queued")
    desk = new_desk()
    desk.enter("sayso ci watch 7 --repo acme/shop --interval 50ms")
    desk.shows("0 of 1 finished")
    move("success")
    desk.shows("green: ")
    assert "queued" not in desk.screen() and "desk$ sayso" in desk.screen() and desk.screen().count("watching") == 1


def test_githubs_own_examples_are_read(github, watch):
    lists = [f"commits/{{ref}}/{name}" for name in ("check-runs", "check-suites", "status")]
    for route in ["pulls/{pull_number}", "actions/runs", "rules/branches/{branch}", "branches/{branch}", *lists]:
        body = github_openapi.example("/repos/{owner}/{repo}/" + route)
        github.fail("shop/" + re.sub("{.*}", ".*", route), Reply(200, body))
    report = watch(timeout="0s").ends("pending")
    assert report["notes"] == [] and "passed" in states(report).values()


def test_a_departure_from_the_description_is_noticed(github, watch, off_the_description):
    github.check("test", "novel")["colour"] = "red"
    watch().ends("red")
    found = github_openapi.departures(github.asked("/check-runs")[0])
    assert len(found) == 2 and "novel" in str(found) and "colour" in str(found)
