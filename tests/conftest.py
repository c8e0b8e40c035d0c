import itertools
import shutil
import tempfile
from pathlib import Path

import pytest
from kit import chromium
from kit.agents import AGENTS
from kit.desk import Desk
from kit.endpoint import Endpoint
from kit.home import Home
from kit.model import ScriptedModel
from kit.pins import TOOLS
from kit.push import PushService
from kit.sayso import Sayso
from playwright.sync_api import sync_playwright

# What only `scripts/test` installs. A test that uses one of these fixtures is left out of `scripts/check`.
INSTALLED_FIXTURES = {"install", "browser", "serve", "released"}


def pytest_collection_modifyitems(items):
    for item in items:
        if INSTALLED_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.installed)


@pytest.fixture
def sayso():
    # Short, for the sockets' sake, and not under /tmp, where Codex refuses to keep its helpers.
    root = Path(tempfile.mkdtemp(prefix="sayso-", dir="/var/tmp"))
    sayso = Sayso(root)
    yield sayso
    sayso.close()
    shutil.rmtree(root)


@pytest.fixture
def new_desk(sayso):
    numbers = itertools.count()
    return lambda *size: Desk(sayso, f"desk{next(numbers)}", *size)


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model
        model.shutdown()


@pytest.fixture
def install(sayso, model):
    """Puts a real agent on the PATH, with a home that points it at the scripted model."""

    def install(agent, trusted=True):
        profile = AGENTS[agent]
        assert profile.pin.marker.exists(), f"{agent} is not installed; scripts/test does that"
        sayso.work.mkdir(parents=True, exist_ok=True)
        sayso.env["NODE_COMPILE_CACHE"] = str(TOOLS / "node-cache")
        # An agent that is built on Bun lives too briefly here to gain from its optimising compiler.
        sayso.env["BUN_JSC_useDFGJIT"] = "0"
        sayso.env |= profile.furnish(Home(Path(sayso.env["HOME"]), sayso.work.resolve(), model.url, trusted))
        sayso.env["PATH"] = f"{profile.pin.bin_dir}:{sayso.env['PATH']}"

    return install


@pytest.fixture
def start(sayso, install):
    """Starts a real agent and waits until it takes messages."""

    def start(agent, *args):
        install(agent)
        session = sayso.start(agent, *args)
        session.reaches("idle")
        return session

    return start


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium.lightest())


@pytest.fixture
def open_page(sayso, browser):
    contexts = []

    def open_page(width=1280, scheme="light", link=None):
        contexts.append(browser.new_context(viewport={"width": width, "height": 844}, color_scheme=scheme))
        page = contexts[-1].new_page()
        page.goto(link or sayso("open", "--print").strip())
        return page

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture
def endpoint():
    with Endpoint() as endpoint:
        yield endpoint
        for _ in endpoint.bodies:
            endpoint.replies.put(503)
        endpoint.shutdown()


@pytest.fixture
def service():
    with PushService() as service:
        yield service
        service.shutdown()
