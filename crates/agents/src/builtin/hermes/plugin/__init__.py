"""sayso's plugin for one run of Hermes.

It registers no hooks: they cannot answer a request, and Hermes drops them whenever it looks for plugins again.
"""

import json
import os
from contextlib import suppress
from typing import Any

from . import bundled, steering
from .session import Session


def register(ctx: Any) -> None:
    """Hermes's entry point. The variables go at once, so that no command of the agent inherits them."""
    socket_path = os.environ.pop("SAYSO_HERMES_SOCKET", "")
    always_ask = os.environ.pop("SAYSO_HERMES_ASK", "") == "1"
    hook = os.environ.pop("SAYSO_HERMES_HOOK", "")
    bundled.restore_variable(os.environ.pop("SAYSO_HERMES_BUNDLED", ""))
    with suppress(Exception):
        session = Session(socket_path, always_ask)
        if missing := bundled.missing(ctx):
            session.report_once(missing)
            bundled.restart_without_sayso()
        if hook:
            session.lack(steering.install(ctx._manager, json.loads(hook)))
        bundled.load(ctx)
        session.start(ctx)
