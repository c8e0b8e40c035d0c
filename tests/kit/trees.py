"""Projects to wreck, and comparing them byte for byte."""

import os
import stat
import subprocess
from pathlib import Path

Tree = dict[str, tuple[int, bytes]]

FURNITURE = r"""
git init -q -b main . && printf '.env\nbuild/\n' > .gitignore
mkdir -p src/deep empty build vendor && printf 'one\r\ntwo\r\n' > src/crlf.txt && printf '\0\1\377' > src/deep/blob
echo 'echo hi' > run.sh && chmod 755 run.sh && ln -s src/crlf.txt link && seq 20 > notes && echo theirs > mine
git add -A && git commit -qm Start
echo draft > untracked && echo TOKEN=quince > .env && chmod 600 .env && echo cached > build/cache
echo odd > "$(printf 'caf\351')"
cd vendor && git init -q . && echo nested > file && git add file && git commit -qm In
"""
GIT = {f"GIT_{who}_{what}": "test@example.com" for who in ["AUTHOR", "COMMITTER"] for what in ["NAME", "EMAIL"]}


def shell(folder: Path, script: str) -> str:
    env = GIT | {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=env, check=True, capture_output=True, text=True
    ).stdout


def furnish(folder: Path) -> None:
    shell(folder, FURNITURE)


def tree(folder: Path, *left_out: str) -> Tree:
    """Gives each path's mode and content, but for those that begin with one of `left_out`."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in folders + files):
            name, mode = str(path.relative_to(folder)), path.lstat().st_mode
            if name != ".git" and not name.startswith(left_out):
                content = os.fsencode(path.readlink()) if stat.S_ISLNK(mode) else b""
                found[name] = (mode, path.read_bytes() if stat.S_ISREG(mode) else content)
    return found
