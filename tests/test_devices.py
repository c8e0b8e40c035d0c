"""Pairing and revoking, and reaching the port through a proxy or over TLS."""

import json
import socket
import ssl
import time
from http.client import HTTPConnection
from http.cookiejar import CookieJar
from urllib.request import HTTPCookieProcessor, Request, build_opener

import pytest
from kit import http
from kit.device import Device
from kit.tls import NAME, Proxy, make_certificate
from kit.waiting import TIMEOUT

WEB = '[web]\nlisten = "127.0.0.1:0"\n'


@pytest.fixture
def url(sayso):
    return sayso.json("daemon", "start")["url"]


def https(port, cert, method, path, body=None, **headers):
    """Trusts only `cert`. Returns the status, the cookie that was set and the body."""
    connection = HTTPConnection(NAME, port)
    tcp = socket.create_connection(("127.0.0.1", port), TIMEOUT)
    connection.sock = ssl.create_default_context(cafile=cert).wrap_socket(tcp, server_hostname=NAME)
    connection.request(method, path, body and json.dumps(body), headers)
    with connection.getresponse() as response:
        return response.status, response.headers["Set-Cookie"], response.read()


def test_a_code_pairs_one_device_which_then_answers(sayso, url):
    pairing = sayso.json("pair")
    code = pairing["code"]
    assert pairing["url"] == f"{url}/pair#{code}" and len(code) == 8
    assert 0 < pairing["expires_at"] / 1000 - time.time() <= 300
    assert http.send(url, "GET", "/pair").read() == http.send(url, "GET", "/").read()
    typed = {"code": f"{code[:4]}-{code[4:]}".lower(), "name": "Ada's\x1b phone"}
    response = http.send(url, "POST", "/api/v1/devices", typed)
    device, (cookie, *attributes) = json.load(response), response.headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Strict"} <= set(attributes) and "Secure" not in attributes
    assert (device["name"], device["current"], device["push"]) == ("Ada's<U+001B> phone", True, False)
    assert http.call(url, "POST", "/devices", typed)[0] == 401

    http.send(url, "GET", sayso("open", "--print").strip().removeprefix(url))
    assert [it["current"] for it in http.call(url, "GET", "/devices", Cookie=cookie)[1]] == [True, False]
    asker = sayso.spawn("ask", "--title", "Deploy")
    http.call(url, "POST", f"/asks/{sayso.next_ask()['id']}/answer", {"option": "once"}, Cookie=cookie)
    assert asker.wait(TIMEOUT) == 0
    assert http.call(url, "POST", "/pairings", {}, Cookie=cookie)[0] == 403
    secret = cookie.split("=")[1].encode()
    assert not [file for file in sayso.home.rglob("*") if file.is_file() and secret in file.read_bytes()]


def test_one_browser_stays_one_device_and_signing_out_ends_its_pushes(sayso, url, service):
    browser = build_opener(HTTPCookieProcessor(CookieJar()))

    def call(method, route, body=None):
        return json.load(browser.open(Request(f"{url}/api/v1{route}", json.dumps(body).encode(), method=method)))

    def devices():
        return [(device["id"], device["name"], device["push"]) for device in sayso.json("devices")]

    # Before it was recognised, a browser left its subscription behind with the device that it had been.
    earlier, other = service.device(sayso, "earlier"), service.device(sayso, "other")
    browser.open(sayso("open", "--print").strip())
    own = call("POST", "/push/claim", service.subscribe("/earlier", service.sender))["id"]
    assert earlier.call("GET", "/me")[0] == 401
    browser.open(sayso("open", "--print").strip())
    call("POST", "/devices", {"code": sayso.json("pair")["code"], "name": "Laptop"})
    browser.open(sayso("open", "--print").strip())
    assert devices() == [(other.id, "other", True), (own, "Laptop", True)]
    call("DELETE", "/push")
    assert call("POST", "/push/claim", service.subscribe("/earlier", service.sender))["push"] is False
    call("DELETE", f"/devices/{own}")
    assert devices() == [(other.id, "other", True)]


def test_pair_draws_a_code_and_warns_that_loopback_is_out_of_reach(sayso, url):
    shown = sayso.attempt("pair")
    assert "█▀▀▀▀▀█" in shown.stdout and f"{url}/pair#" in shown.stdout and "public_url" in shown.stderr


def test_guessing_is_cut_off_whoever_the_guesser_claims_to_be(sayso, url):
    right = {"code": sayso.json("pair")["code"]}
    guesses = [http.call(url, "POST", "/devices", {"code": "wrong"}, X_Forwarded_For=f"127.0.0.{n}") for n in range(12)]
    assert [status for status, _ in guesses] == [401] * 10 + [429] * 2
    assert http.call(url, "POST", "/devices", right)[0] == 429
    for body, status in [(b"{", 400), ({}, 400), ({"code": "x" * 5000}, 413)]:
        assert http.call(url, "POST", "/devices", body)[0] == status
    assert http.call(url, "POST", "/devices", {"code": sayso.json("pair")["code"]})[0] == 200


def test_a_process_inside_a_session_cannot_pair(sayso, url):
    body = json.dumps({"code": sayso.json("pair")["code"]})
    session = sayso.shell(f"sayso pair; curl -s -d '{body}' {url}/api/v1/devices; echo tried both", "--size", "200x20")
    session.shows("tried both")
    assert session.screen().count("forbidden") == 2 and sayso.json("devices") == []


def test_revoking_cuts_that_device_off_and_no_other(sayso):
    phone, tablet, twin = (Device(sayso, name) for name in ["phone", "tablet", "tablet"])
    sayso.kill_daemon()
    events = http.events(http.send(phone.url, "GET", "/api/v1/events", Cookie=phone.cookie))
    assert next(events)["type"] == "snapshot" and phone.id in sayso("devices")
    assert tablet.call("DELETE", f"/devices/{phone.id}")[0] == 403
    sayso("devices", "revoke", "phone")
    assert list(events) == [] and phone.call("GET", "/asks")[0] == 401
    assert "not_found" in sayso.refusal("devices", "revoke", "phone")
    assert "ambiguous" in sayso.refusal("devices", "revoke", "tablet")
    assert tablet.call("DELETE", f"/devices/{tablet.id}")[0] == 200 and tablet.call("GET", "/asks")[0] == 401
    assert [device["id"] for device in twin.call("GET", "/devices")[1]] == [twin.id]


def test_an_observing_device_changes_nothing_but_may_sign_out(sayso):
    wall = Device(sayso, "wall", "--observe")
    assert wall.call("GET", "/me")[1]["can_answer"] is False
    for route, methods in wall.call("GET", "/openapi.json")[1]["paths"].items():
        for method in methods.keys() - {"get"} if route not in ["/devices", "/attention", "/push/claim"] else []:
            assert wall.call(method.upper(), route.replace("{", "").replace("}", ""))[0] == 403, route
    assert wall.call("DELETE", f"/devices/{wall.id}")[0] == 200 and sayso.json("devices") == []


@pytest.mark.parametrize("keeps_host", [True, False])
def test_a_proxy_serves_the_public_url_and_gains_no_trust(sayso, keeps_host):
    cert, key = make_certificate(sayso.root)
    with Proxy(cert, key, keeps_host) as proxy:
        port = proxy.server_port
        public = f"https://{NAME}:{port}"
        sayso.configure(WEB + f'public_url = "{public}/"')
        proxy.upstream, pairing = sayso.json("daemon", "start")["url"], sayso.json("pair")
        assert pairing["url"].startswith(f"{public}/pair#") and https(port, cert, "GET", "/pair")[0] == 200
        assert https(port, cert, "GET", "/api/v1/asks")[0] == 401
        assert https(port, cert, "POST", "/api/v1/pairings", {"observe": False})[0] == 401
        pair = (port, cert, "POST", "/api/v1/devices", {"code": pairing["code"]})
        for origin in [f"http://{NAME}:{port}", f"https://{NAME}", f"https://other.{NAME}:{port}", "null"]:
            assert https(*pair, Origin=origin)[0] == 403
        cookie, *attributes = https(*pair, Origin=public)[1].split("; ")
        assert "Secure" in attributes
        assert https(port, cert, "GET", "/api/v1/asks", Cookie=cookie, Authorization="Basic bWU6bWU=")[0] == 200
        assert https(port, cert, "GET", "/api/v1/tokens", Cookie=cookie)[0] == 403
        proxy.shutdown()
    assert http.call(proxy.upstream, "GET", "/asks", Cookie=cookie, Host=f"other.{NAME}")[0] == 403
    assert "Secure" not in Device(sayso, "on loopback").set_cookie


def test_tls_is_served_from_the_users_certificate_and_follows_its_renewal(sayso):
    cert, key = make_certificate(sayso.root)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    public = f"https://{NAME}:{port}"
    sayso.configure(
        f'[web]\nlisten = "127.0.0.1:{port}"\npublic_url = "{public}"\ntls_cert = "{cert}"\ntls_key = "{key}"'
    )
    assert sayso("open", "--print").startswith(public)
    with (
        socket.create_connection(("127.0.0.1", port)) as _silent,
        socket.create_connection(("127.0.0.1", port)) as plain,
    ):
        plain.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert not plain.recv(100).startswith(b"HTTP")
        paired = https(port, cert, "POST", "/api/v1/devices", {"code": sayso.json("pair")["code"]}, Origin=public)
    cookie, *attributes = paired[1].split("; ")
    assert "Secure" in attributes
    make_certificate(sayso.root)
    assert https(port, cert, "GET", "/api/v1/asks", Cookie=cookie) == (200, None, b"[]")
    key.write_text("half a renewal")
    assert https(port, cert, "GET", "/api/v1/asks")[0] == 401


def test_settings_that_are_unsafe_or_cannot_work_are_refused_with_the_fix(sayso):
    (cert, _), (_, other_key) = make_certificate(sayso.root), make_certificate(sayso.work)
    for config, fix in [
        ('[web]\nlisten = "0.0.0.0:0"', "allow_plain_http = true"),
        (WEB + f'public_url = "http://{NAME}"', "allow_plain_http = true"),
        (WEB + f'public_url = "https://{NAME}/sayso"', "line 3: public_url takes"),
        (WEB + f'tls_cert = "{cert}"', "both tls_cert and tls_key"),
        (WEB + f'tls_cert = "{cert}"\ntls_key = "{cert}"', "cannot read tls_key"),
        (WEB + f'tls_cert = "{cert}"\ntls_key = "{other_key}"', "belongs to tls_key"),
        (WEB + '[notify]\nwebhook = "my-topic"', "webhook takes a URL"),
    ]:
        sayso.configure(config)
        assert fix in sayso.refusal("daemon", "start")
    sayso.configure(WEB + f'public_url = "http://{NAME}"\nallow_plain_http = true')
    url, body = sayso.json("daemon", "start")["url"], {"code": sayso.json("pair")["code"]}
    paired = http.send(url, "POST", "/api/v1/devices", body, Host=NAME, Origin=f"http://{NAME}")
    assert paired.status == 200 and "Secure" not in paired.headers["Set-Cookie"]
