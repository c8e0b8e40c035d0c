"""An OpenAI-compatible endpoint for the judge and the briefs, which replies when and as a test says."""

import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .waiting import TIMEOUT


class Endpoint(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies: queue.Queue[str | int] = queue.Queue()  # a message's text, or a status
        self.bodies: list[str] = []
        self.refuses: set[str] = set()  # fields of a request, as OpenAI's reasoning models refuse some
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def table(self, name: str) -> str:
        return f'[{name}]\nurl = "http://127.0.0.1:{self.server_port}/v1"\nmodel = "small"\n'

    def handle_error(self, request: object, client_address: object) -> None:
        """A caller that timed out has hung up."""


class Handler(BaseHTTPRequestHandler):
    server: Endpoint

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.bodies.append(body)
        if refused := sorted(self.server.refuses & set(json.loads(body))):
            self.reply(400, {"error": {"message": f"Unsupported parameter: '{refused[0]}'", "param": refused[0]}})
        elif isinstance(reply := self.server.replies.get(timeout=TIMEOUT), int):
            self.reply(reply, {"error": {"message": f"Out of credit for {self.headers['Authorization']}"}})
        else:
            self.reply(200, {"choices": [{"message": {"content": reply}}]})

    def reply(self, status: int, body: object) -> None:
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
