"""Gives Hermes its own bundled plugins back.

sayso gets loaded by pointing HERMES_BUNDLED_PLUGINS at a folder that holds only this plugin. Undoing that from the
inside spares the launcher from knowing how Hermes was installed.
"""

import os
import sys
from typing import Any, NoReturn

from . import parts

VARIABLE = "HERMES_BUNDLED_PLUGINS"


def restore_variable(original: str) -> None:
    if original:
        os.environ[VARIABLE] = original
    else:
        os.environ.pop(VARIABLE, None)


def missing(ctx: Any) -> list[str]:
    return parts.absent("PluginManager", getattr(ctx, "_manager", None), "_discover_and_load_inner", "_load_plugin")


def load(ctx: Any) -> None:
    """Sweep again for the bundled plugins alone: the sweep that is loading sayso goes on to the user's."""
    manager = ctx._manager
    load_plugin = manager._load_plugin

    def load_if_bundled(manifest: Any, *args: Any, **kwargs: Any) -> None:
        if manifest.source == "bundled" and manifest.name != ctx.manifest.name:
            load_plugin(manifest, *args, **kwargs)

    manager._load_plugin = load_if_bundled
    try:
        manager._discover_and_load_inner()
    finally:
        del manager._load_plugin


def restart_without_sayso() -> NoReturn:
    """The way back that needs no private part. The pid stays, and the environment is the user's again."""
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
