"""Gets hold of Hermes's CLI object as soon as it is built.

Plugins load before its module does, and importing that early would read the config before Hermes has applied its
flags. The plugin manager learns of the object only in interactive runs. So this waits at one of its base classes.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from . import parts


def expect(ctx: Any, arrived: Callable[[Any], None], lacking: Callable[[list[str]], None]) -> None:
    """Call `arrived` with the object, or `lacking` with the reason why there will be none."""
    mixins = parts.module("hermes_cli.cli_agent_setup_mixin")
    if missing := parts.absent("cli_agent_setup_mixin", mixins, "CLIAgentSetupMixin"):
        lacking(missing)
        return
    if getattr(ctx._manager, "_cli_ref", None) is not None:
        lacking(["HermesCLI (started before its plugins)"])
        return

    def build(init: Callable[..., None], cli: Any, /, *args: Any, **kwargs: Any) -> None:
        init(cli, *args, **kwargs)
        with suppress(Exception):
            arrived(cli)

    def launch_tui(launch: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        # That interface runs its agent in a grandchild process, which this plugin is not loaded into.
        lacking(["HermesCLI (not used by --tui)"])
        return launch(*args, **kwargs)

    base = mixins.CLIAgentSetupMixin
    base.__init_subclass__ = classmethod(lambda subclass: parts.wrap(subclass, "__init__", build))
    for subclass in base.__subclasses__():
        parts.wrap(subclass, "__init__", build)
    main = sys.modules.get("hermes_cli.main") or sys.modules["__main__"]
    if hasattr(main, "_launch_tui"):
        parts.wrap(main, "_launch_tui", launch_tui)
