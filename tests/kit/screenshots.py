"""Pictures of the page for a person to look at. They take time, so they are made only on request."""

import os
from pathlib import Path

from playwright.sync_api import Page

FOLDER = Path(__file__).parents[2] / "target/screenshots"


def keep(page: Page, name: str, full_page: bool = False) -> None:
    if os.environ.get("SAYSO_TEST_SCREENSHOTS"):
        page.screenshot(path=FOLDER / f"{name}.png", full_page=full_page)
