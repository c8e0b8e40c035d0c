"""The HTTP server, which picks a wire format by the end of the path."""

import contextlib
import json
import sys
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from . import chat, gemini, messages, prompts, responses
from .reply import Json

ROUTES = {
    "/messages": messages.respond,
    "/responses": responses.respond,
    "/chat/completions": chat.respond,
    ":generateContent": gemini.respond,
    ":streamGenerateContent": gemini.stream,
    ":countTokens": gemini.count_tokens,
}


class ScriptedModel(ThreadingHTTPServer):
    """Serves from a thread, and keeps every request so that a test can see what the model was told."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Endpoint)
        self.requests: list[Json] = []
        # Each request as JSON, by its identity, since tests search them again and again while they wait.
        self.dumps: dict[int, str] = {}
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.may_reply = threading.Event()
        self.may_reply.set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def heard(self, text: str) -> bool:
        needle = json.dumps(text)[1:-1]
        return any(needle in self.dumps[id(request)] for request in self.requests)

    def steps(self) -> list[Json]:
        """The requests that belong to the conversation itself."""
        return [request for request in self.requests if prompts.is_a_step(request)]

    @contextlib.contextmanager
    def thinking(self) -> Iterator[None]:
        """Holds every reply back, so that a turn lasts as long as the block."""
        self.may_reply.clear()
        try:
            yield
        finally:
            self.may_reply.set()

    def handle_error(self, request: Any, client_address: Any) -> None:
        # An agent that is interrupted hangs up in mid-reply. Anything else is a fault in the script or in here.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class Endpoint(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_GET(self) -> None:
        # Agents probe for model lists. A 404 is final, whereas the default 501 invites retries.
        self.send_error(404)

    def do_POST(self) -> None:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        respond = next((respond for ending, respond in ROUTES.items() if path.endswith(ending)), None)
        if respond is None:
            self.send_error(404)
            return
        request = json.loads(sent)
        self.server.dumps[id(request)] = json.dumps(request)
        self.server.requests.append(request)
        self.server.may_reply.wait()
        body = respond(request)
        data = body.text.encode()
        self.send_response(200)
        self.send_header("Content-Type", body.content_type)
        self.send_header("Content-Length", str(len(data)))
        for name, value in body.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: object) -> None:
        pass
