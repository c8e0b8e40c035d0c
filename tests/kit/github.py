"""A GitHub on loopback with one repository and one pull request. A test tells its story by changing the lists."""

import hashlib
import itertools
import json
import re
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

Json = dict[str, Any]
HEAD, OTHER, MERGE = "a" * 40, "b" * 40, "c" * 40
TOKEN = "loopback-token"
ADDRESS = "https://github.com/acme/shop.git"
ACTIONS, BOT = {"id": 15368, "slug": "github-actions"}, {"id": 99, "slug": "bot"}
UNFINISHED = ("queued", "in_progress", "waiting", "requested", "pending")
HANG_UP, STALL = -1, -2  # in place of a status


@dataclass
class Reply:
    status: int
    body: Any = None
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Exchange:
    path: str
    query: dict[str, str]
    token: str | None
    time: float
    method: str = "get"
    sent: Json = field(default_factory=dict)  # the body of a POST
    route: str | None = None  # as the OpenAPI description names it; None when a fault answered
    reply: Reply = field(default_factory=lambda: refusal(404, "Not Found"))


def refusal(status: int, message: str, **headers: object) -> Reply:
    return Reply(status, {"message": message}, {name.replace("_", "-"): str(it) for name, it in headers.items()})


def state(word: str) -> Json:
    """The status and the conclusion that a word stands for."""
    return {"status": word, "conclusion": None} if word in UNFINISHED else {"status": "completed", "conclusion": word}


class GitHub(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Endpoint)
        self.url = self.storage_url = f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.RLock()  # hold it to make several changes at once
        self.closing = threading.Event()
        self.exchanges: list[Exchange] = []
        self.faults: dict[str, Callable[[], Reply | None]] = {}  # by a pattern for the path and query
        self.ids = itertools.count(1)
        self.pull: Json = {
            "number": 7,
            "html_url": "https://github.com/acme/shop/pull/7",
            "state": "open",
            "merged": False,
            "mergeable": True,
            "mergeable_state": "clean",
            "merge_commit_sha": MERGE,
            "head": {"sha": HEAD, "ref": "feature", "label": "acme:feature"},
            "base": {"ref": "main"},
        }
        self.remote: Path | None = None  # the repository that pushes reach, once `host` has made it
        self.runs: list[Json] = []
        self.check_runs: list[Json] = []
        self.suites: list[Json] = []
        self.statuses: dict[str, list[Json]] = {}
        self.rules: list[Json] = []
        self.protected: list[Json] = []
        self.logs: dict[int, str] = {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    def host(self, checkout: Path, env: dict[str, str]) -> None:
        """Becomes the checkout's origin, which has its current branch and no pull request yet.

        Once one is open, `head` is the commit that its checks belong to.
        """
        self.remote, self.pull = checkout.parent / "github.git", {}
        for args in (
            ["clone", "-q", "--bare", "--single-branch", ".", str(self.remote)],
            ["remote", "add", "origin", ADDRESS],
            ["config", f"url.{self.remote}.insteadOf", ADDRESS],
            ["fetch", "-q", "origin"],
        ):
            subprocess.run(["git", *args], cwd=checkout, env=env, check=True)
        env |= {"GITHUB_API_URL": self.url, "GH_TOKEN": TOKEN}

    @property
    def head(self) -> str:
        return str(self.pull["head"]["sha"])

    def tip(self, branch: str) -> str:
        """The commit that was pushed to a branch, or nothing."""
        command = ["git", f"--git-dir={self.remote}", "rev-parse", "-q", "--verify", f"refs/heads/{branch}"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()

    def open_pull(self, sent: Json) -> Reply:
        branch = sent["head"].removeprefix("acme:")
        if self.pull.get("state") == "open" or not self.tip(branch) or not self.tip(sent["base"]):
            return refusal(422, "Validation Failed")
        self.pull = {"number": 7, "html_url": "https://github.com/acme/shop/pull/7", "state": "open", "merged": False}
        self.pull |= {"mergeable": True, "mergeable_state": "clean", "merge_commit_sha": MERGE}
        self.pull |= {"head": {"sha": self.tip(branch), "ref": branch, "label": f"acme:{branch}"}}
        self.pull |= {"base": {"ref": sent["base"]}} | {key: sent[key] for key in ("title", "body", "draft")}
        return Reply(201, self.pull)

    def now(self) -> str:
        """Each call is a second later."""
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1_800_000_000 + next(self.ids)))

    def run(self, word: str, workflow: int = 1, event: str = "pull_request", sha: str = HEAD) -> Json:
        id = next(self.ids)
        run = {"id": id, "name": f"CI {workflow}", "workflow_id": workflow, "event": event, "head_sha": sha}
        run |= {"check_suite_id": 5000 + id, "run_attempt": 1, "run_started_at": self.now(), **state(word)}
        run |= {"html_url": f"https://github.example/runs/{id}"}
        self.runs.insert(0, run)
        return run

    def check(self, name: str, word: str, run: Json | None = None, app: Json = BOT, log: str = "") -> Json:
        """A job of the run, or else another app's check."""
        id = next(self.ids)
        check = {"id": id, "name": name, "head_sha": run["head_sha"] if run else HEAD, **state(word)}
        check |= {"app": ACTIONS if run else app, "check_suite": {"id": run["check_suite_id"] if run else 9000 + id}}
        check |= {"started_at": None if word == "queued" else self.now(), "output": {"title": None}}
        check |= {"html_url": f"https://github.example/checks/{id}"}
        self.logs[id] = log
        self.check_runs.insert(0, check)
        return check

    def workflow(self, name: str, word: str, log: str = "", **options: Any) -> Callable[[str], None]:
        """A run with one job. Returns the function that moves both on."""
        with self.lock:
            run = self.run(word, **options)
            job = self.check(name, word, run, log=log)
        return lambda word: self.move(word, run, job)

    def move(self, word: str, *things: Json) -> None:
        with self.lock:
            for thing in things:
                thing |= state(word)

    def status(self, context: str, word: str, sha: str = HEAD) -> None:
        new = {"id": next(self.ids), "context": context, "state": word, "target_url": None, "description": None}
        self.statuses[sha] = [new, *(old for old in self.statuses.get(sha, []) if old["context"] != context)]

    def suite(self, word: str, app: Json) -> None:
        self.suites.append({"id": next(self.ids), "app": app, "latest_check_runs_count": 0, **state(word)})

    def require(self, name: str, by: str = "ruleset", app: Json | None = None) -> None:
        if by == "protection":
            self.protected.append({"context": name, "app_id": app and app["id"]})
            return
        entry = {"context": name} | ({"integration_id": app["id"]} if app else {})
        self.rules.append({"type": "required_status_checks", "parameters": {"required_status_checks": [entry]}})

    def fail(self, pattern: str, reply: Reply, times: int | None = None) -> None:
        replies = itertools.repeat(reply) if times is None else itertools.repeat(reply, times)
        with self.lock:
            self.faults[pattern] = lambda: next(replies, None)

    def asked(self, pattern: str) -> list[Exchange]:
        return [exchange for exchange in self.exchanges if re.search(pattern, exchange.path)]

    def answer(self, target: str, exchange: Exchange) -> Reply:
        for pattern, fault in self.faults.items():
            if re.search(pattern, target) and (reply := fault()):
                return reply
        if exchange.path.startswith("/storage/"):
            return Reply(200, self.logs[int(exchange.path.rpartition("/")[2])])
        if exchange.token != TOKEN:
            return refusal(401, "Bad credentials")
        if self.remote and self.pull:
            self.pull["head"]["sha"] = self.tip(self.pull["head"]["ref"])
        if exchange.path == "/repos/acme/shop":
            exchange.route = "/repos/{owner}/{repo}"
            return Reply(200, {"default_branch": "main"})
        posts: dict[str, Callable[..., Reply]] = {"pulls": lambda: self.open_pull(exchange.sent)}
        routes = self.routes(exchange) if exchange.method == "get" else posts
        for route, respond in routes.items():
            if match := re.fullmatch("/repos/acme/shop/" + re.sub(r"\{\w+\}", "([^/]+)", route), exchange.path):
                exchange.route = "/repos/{owner}/{repo}/" + route
                return respond(*map(unquote, match.groups()))
        return refusal(404, "Not Found")

    def routes(self, exchange: Exchange) -> dict[str, Callable[..., Reply]]:
        def page(name: str | None, items: list[Json], **rest: str) -> Reply:
            size, number = min(int(exchange.query.get("per_page", 30)), 100), int(exchange.query.get("page", 1))
            part = items[(number - 1) * size : number * size]
            link = f"{self.url}{exchange.path}?{urlencode(exchange.query | {'page': number + 1})}"
            headers = {"Link": f'<{link}>; rel="next"'} if number * size < len(items) else {}
            return Reply(200, {"total_count": len(items), name: part, **rest} if name else part, headers)

        def at(sha: str, items: list[Json]) -> list[Json]:
            return [item for item in items if item.get("head_sha", HEAD) == sha]

        def combined(sha: str) -> Reply:
            statuses = self.statuses.get(sha, [])
            states = {status["state"] for status in statuses}
            overall = "failure" if states & {"failure", "error"} else "success" if states == {"success"} else "pending"
            return page("statuses", statuses, state=overall)

        def pulls() -> Reply:
            if not self.pull or exchange.query["head"] != self.pull["head"]["label"]:
                return page(None, [])
            return page(None, [{key: self.pull[key] for key in ("number", "html_url", "state", "head", "base")}])

        def jobs(id: str) -> Reply:
            suite = next(run["check_suite_id"] for run in self.runs if run["id"] == int(id))
            own = [check for check in self.check_runs if check["check_suite"]["id"] == suite]
            return page("jobs", [{key: job[key] for key in ("id", "name", "status", "conclusion")} for job in own])

        required = {"contexts": [check["context"] for check in self.protected], "checks": self.protected}
        return {
            "pulls": pulls,
            "pulls/{pull_number}": lambda it: Reply(200, self.pull) if it == "7" else refusal(404, "Not Found"),
            "commits/{ref}": lambda _: Reply(200, {"sha": HEAD}),
            "commits/{ref}/check-runs": lambda sha: page("check_runs", at(sha, self.check_runs)),
            "commits/{ref}/check-suites": lambda sha: page("check_suites", at(sha, self.suites)),
            "commits/{ref}/status": combined,
            "actions/runs": lambda: page("workflow_runs", at(exchange.query["head_sha"], self.runs)),
            "actions/runs/{run_id}/jobs": jobs,
            "actions/jobs/{job_id}/logs": lambda id: Reply(302, None, {"Location": f"{self.storage_url}/storage/{id}"}),
            "rules/branches/{branch}": lambda _: page(None, self.rules),
            "branches/{branch}": lambda _: Reply(200, {"protection": {"required_status_checks": required}}),
        }


class Endpoint(BaseHTTPRequestHandler):
    server: GitHub

    def do_GET(self) -> None:
        self.serve("get", {})

    def do_POST(self) -> None:
        self.serve("post", json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def serve(self, method: str, sent: Json) -> None:
        url, token = urlsplit(self.path), self.headers.get("Authorization")
        exchange = Exchange(url.path, dict(parse_qsl(url.query)), token and token.split()[-1], time.time())
        exchange.method, exchange.sent = method, sent
        with self.server.lock:
            reply = self.server.answer(self.path, exchange)
            text = reply.body if isinstance(reply.body, str) else "" if reply.body is None else json.dumps(reply.body)
            etag = f'W/"{hashlib.sha256(text.encode()).hexdigest()}"'
            if reply.status == 200 and self.headers.get("If-None-Match") == etag:
                reply, text = Reply(304), ""
            exchange.reply = Reply(reply.status, text, reply.headers)
            self.server.exchanges.append(exchange)
        if reply.status == STALL:
            self.server.closing.wait()
        if reply.status in (HANG_UP, STALL):
            return
        self.send_response(reply.status)
        for name, value in {"ETag": etag, "Content-Length": str(len(text.encode())), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
