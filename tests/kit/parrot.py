"""Installs the stand-in for an agent of the user's own, such that the page can start it too."""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

from .sayso import Sayso, Session
from .waiting import until

MANIFEST = """id = "parrot"
label = "Parrot"
executable = "{program}"
modes = {{ resume = {{ args = ["--resume"] }} }}
flags = {{ model = ["--model", "{{model}}"], ask = ["--careful"] }}
state = {{ idle = '^you> $' }}
"""


def write_profile(sayso: Sayso) -> Path:
    """Gives the login shell the test's environment, since what the page starts gets that shell's."""
    profile = Path(sayso.env["HOME"]) / ".profile"
    profile.parent.mkdir(exist_ok=True)
    profile.write_text("".join(f"export {name}={shlex.quote(value)}\n" for name, value in sayso.env.items()))
    return profile


class Parrot:
    def __init__(self, sayso: Sayso) -> None:
        self.sayso, self.program = sayso, sayso.root / "parrot"
        self.program.write_text(f"#!{sys.executable}\n{Path(__file__).with_name('stand_in_parrot.py').read_text()}")
        self.program.chmod(0o755)
        (sayso.root / "heard").touch()
        (sayso.home / "agents").mkdir(exist_ok=True)
        (sayso.home / "agents/parrot.toml").write_text(MANIFEST.format(program=self.program))
        self.profile = write_profile(sayso)

    def start(self, *options: object) -> Session:
        session = self.sayso.start("parrot", *options)
        session.reaches("idle")
        return session

    def heard(self) -> list[Any]:
        """Gives the arguments of each start as a list, and each message as a text."""
        return [json.loads(line) for line in (self.sayso.root / "heard").read_text().splitlines()]

    def does(self, session: Session, command: str) -> None:
        session.send(f"RUN: {command}")
        until(lambda: self.heard()[-1] == f"RUN: {command}", session.report)
        session.reaches("idle")
