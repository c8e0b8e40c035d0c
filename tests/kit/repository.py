"""A git repository in the folder that a test's sessions start in."""

import subprocess
from collections.abc import Mapping
from pathlib import Path

from .sayso import Sayso


class Repository:
    """Calling it runs git there. Its branch `main` has one commit."""

    def __init__(self, sayso: Sayso) -> None:
        self.sayso = sayso
        write(Path(sayso.env["HOME"]), {".gitconfig": "[user]\nname = Tester\nemail = tester@example.com\n"})
        self("init", "-q", "-b", "main")
        write(sayso.work, {".gitignore": ".env*\nnode_modules/\nbuild/\n", "api/code.txt": "one\n"})
        self("add", ".")
        self("commit", "-qm", "Start")

    def __call__(self, *args: object) -> str:
        command = ["git", *map(str, args)]
        return subprocess.check_output(command, cwd=self.sayso.work, env=self.sayso.env, text=True).strip()

    def hook(self, name: str, script: str) -> None:
        write(self.sayso.work / ".git/hooks", {name: f"#!/bin/sh\n{script}\n"})
        (self.sayso.work / ".git/hooks" / name).chmod(0o755)

    def branches(self) -> list[str]:
        return self("branch", "--format=%(refname:short)").split()


def write(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
