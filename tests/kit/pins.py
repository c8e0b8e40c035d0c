"""Installs a program at a pinned version, in a folder of its own."""

import fcntl
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

TOOLS = Path(__file__).resolve().parents[2] / "target" / "test-tools"
NODE = TOOLS / "node-22"
START_TIMEOUT = 180  # seconds; a first start compiles or unpacks a great deal


class InstallError(Exception):
    pass


@dataclass(frozen=True)
class Pin:
    id: str  # also the name of its command
    registry: Literal["npm", "pypi"]
    package: str
    version: str

    @property
    def folder(self) -> Path:
        return TOOLS / f"{self.id}-{self.version}"

    @property
    def bin_dir(self) -> Path:
        """The folder to put on PATH. That of an npm package also has `node`."""
        return self.folder / ("node_modules/.bin" if self.registry == "npm" else "bin")

    @property
    def marker(self) -> Path:
        """Exists once the agent has been seen to start, so an interrupted install is taken up again."""
        return self.folder / ".ready"


def install(pin: Pin) -> None:
    """Makes the agent ready to run. Safe to call from parallel test workers."""
    if pin.marker.exists():
        return
    TOOLS.mkdir(parents=True, exist_ok=True)
    with (TOOLS / f"{pin.id}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if pin.marker.exists():
            return
        if pin.registry == "npm":
            install_from_npm(pin)
        else:
            install_from_pypi(pin)
        check_starts(pin)
        pin.marker.touch()


def install_from_npm(pin: Pin) -> None:
    # Several agents put their native binary in place from an install script, which npm 11 wants approved by name.
    manifest = {"private": True, "dependencies": {pin.package: pin.version}, "allowScripts": {pin.package: True}}
    pin.folder.mkdir(exist_ok=True)
    (pin.folder / "package.json").write_text(json.dumps(manifest, indent=2))
    run(["npm", "install", "--prefix", pin.folder, "--ignore-scripts", "--no-audit", "--no-fund"])
    # As a step of its own, the script also runs when an earlier attempt had already unpacked the package.
    run(["npm", "rebuild", "--prefix", pin.folder, "--ignore-scripts=false", pin.package])
    (pin.bin_dir / "node").unlink(missing_ok=True)
    (pin.bin_dir / "node").symlink_to(pinned_node())


def pinned_node() -> Path:
    """Some agents need a newer Node than a stable Debian has."""
    if not (node := NODE / "bin/node").exists():
        source = ["--override-channels", "--channel=conda-forge", "nodejs=22.22"]
        run(["micromamba", "create", "--quiet", "--yes", "--prefix", NODE, *source])
    return node


def install_from_pypi(pin: Pin) -> None:
    uv = Path(sys.executable).with_name("uv")
    python = pin.bin_dir / "python"
    if not python.exists():
        run([uv, "venv", "--allow-existing", "--python", sys.executable, pin.folder])
    run([uv, "pip", "install", "--python", python, f"{pin.package}=={pin.version}"])


def check_starts(pin: Pin) -> None:
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "PATH": f"{pin.bin_dir}{os.pathsep}{os.environ['PATH']}"}
        said = run([pin.bin_dir / pin.id, "--version"], env=env, cwd=home, timeout=START_TIMEOUT)
    if pin.version not in said:
        raise InstallError(f"expected version {pin.version}, got {said.strip()!r}; delete {pin.folder} and retry")


def run(
    command: list[str | Path], *, env: dict[str, str] | None = None, cwd: str | None = None, timeout: int | None = None
) -> str:
    try:
        done = subprocess.run(
            command, env=env, cwd=cwd, timeout=timeout, input="", capture_output=True, text=True, check=True
        )
    except subprocess.CalledProcessError as error:
        raise InstallError(f"`{' '.join(map(str, command))}` failed:\n{error.stderr}") from error
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InstallError(f"cannot run {command[0]}: {error}") from error
    return done.stdout
