"""Which Chromium the tests run."""

import shutil


def whole() -> str:
    found = shutil.which("chromium") or shutil.which("chromium-browser")
    assert found, "Chromium is not on PATH; scripts/test installs it"
    return found


def lightest() -> str:
    """The headless shell draws pages alike with a third less work, but shows no notifications. Ubuntu lacks it."""
    return shutil.which("chromium-headless-shell") or whole()
