"""A push service on loopback, which is also the browser that decrypts, and a webhook's receiver."""

import base64
import contextlib
import json
import os
import threading
import time
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

import http_ece
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from .device import Device
from .sayso import Sayso
from .waiting import until

MAX_BYTES = 2800  # what Firefox on Android is seen to take


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def decode(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")


class Post(NamedTuple):
    path: str
    headers: Message
    body: bytes


class PushService(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key, self.auth = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        self.sender = ""  # the VAPID key that the subscriptions are bound to
        self.statuses: dict[str, list[int]] = {}  # for a path's next posts; after them, 201
        self.posts: list[Post] = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def subscribe(self, path: str, sender: str) -> dict[str, Any]:
        self.sender = sender
        point = self.key.public_key().public_bytes(
            serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
        )
        keys = {"p256dh": encode(point), "auth": encode(self.auth)}
        return {"endpoint": self.url + path, "expirationTime": None, "keys": keys}

    def device(self, sayso: Sayso, name: str = "phone") -> Device:
        """Pairs one, and subscribes it to the path of its name."""
        device = Device(sayso, name)
        subscription = self.subscribe(f"/{name}", device.call("GET", "/push")[1]["public_key"])
        assert device.call("POST", "/push", subscription)[1]["push"]
        return device

    def received(self, count: int, path: str) -> list[Post]:
        """All posts to the path, once there are at least this many."""
        until(lambda: [post.path for post in self.posts].count(path) >= count, lambda: self.posts)
        return [post for post in self.posts if post.path == path]

    def notices(self, count: int, path: str = "/phone") -> list[Any]:
        return [self.open(post) for post in self.received(count, path)]

    def open(self, post: Post) -> Any:
        self.check_signature(post.headers["Authorization"])
        assert post.headers["Content-Encoding"] == "aes128gcm" and int(post.headers["TTL"]) > 0
        assert len(post.body) <= MAX_BYTES and "Topic" not in post.headers
        assert int.from_bytes(post.body[16:20], "big") > len(post.body[21 + post.body[20] :]), "the record size"
        return json.loads(http_ece.decrypt(post.body, private_key=self.key, auth_secret=self.auth))

    def check_signature(self, authorization: str) -> None:
        token, key = authorization.removeprefix("vapid t=").split(", k=")
        assert key == self.sender
        header, claims, signature = map(decode, token.split("."))
        der = utils.encode_dss_signature(int.from_bytes(signature[:32], "big"), int.from_bytes(signature[32:], "big"))
        signer = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), decode(key))
        signer.verify(der, token.rpartition(".")[0].encode(), ec.ECDSA(hashes.SHA256()))
        said = json.loads(claims)
        assert json.loads(header)["alg"] == "ES256" and said["aud"] == self.url
        assert 0 < said["exp"] - time.time() <= 24 * 3600 and said["sub"].endswith("@example.com")


class Handler(BaseHTTPRequestHandler):
    server: PushService

    def do_POST(self) -> None:
        post = Post(self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response((self.server.statuses.get(self.path) or [201]).pop(0))
        self.send_header("Location", "/elsewhere")
        self.send_header("Retry-After", "1")
        self.end_headers()
        self.wfile.write(b'{"reason": "Scripted"}')
        # A test may kill the daemon as soon as it sees the post, so that waits until the daemon has taken the reply.
        with contextlib.suppress(OSError):
            self.rfile.read()
        self.server.posts.append(post)

    def log_message(self, format: str, *args: object) -> None:
        pass
