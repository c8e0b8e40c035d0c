"""sayso's plugin for one run of Hermes.

It registers no hooks: they cannot answer a request, and Hermes drops them whenever it looks for plugins again.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import bundled, lock, steering
from .asides import Asides
from .journal import Journal
from .metering import Meter
from .session import Session


def register(ctx: Any) -> None:
    """Hermes's entry point. The variables go at once, so that no command of the agent inherits them."""
    socket_path = os.environ.pop("SAYSO_HERMES_SOCKET", "")
    always_ask = os.environ.pop("SAYSO_HERMES_ASK", "") == "1"
    hook = os.environ.pop("SAYSO_HERMES_HOOK", "")
    journal = Journal(os.environ.pop("SAYSO_HERMES_JOURNAL", ""))
    asides_folder = Path(os.environ.pop("SAYSO_HERMES_ASIDES", os.devnull))
    lock_name = os.environ.pop("SAYSO_HERMES_LOCK", "")
    bundled.restore_variable(os.environ.pop("SAYSO_HERMES_BUNDLED", ""))
    with suppress(Exception):
        session = Session(socket_path, always_ask, journal)
        if missing := bundled.missing(ctx):
            session.report_once(missing)
            bundled.restart_without_sayso()
        is_steered = False
        if hook:
            session.lack(missing := steering.install(ctx._manager, json.loads(hook), journal))
            is_steered = not missing
        if is_steered:
            Meter(journal, session.report).install(ctx._manager)
            Asides(asides_folder).install(ctx._manager)
        bundled.load(ctx)
        session.start(ctx)
        if is_steered and lock_name:
            lock.unlock(lock_name)
