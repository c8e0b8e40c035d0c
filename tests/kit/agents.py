"""The real agents and the ACP client that the tests run, each at a pinned version in a folder of its own.

`python -m kit.agents [ID...]` installs the missing ones.
"""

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
START_TIMEOUT = 180  # seconds; a first start compiles or unpacks a great deal


class InstallError(Exception):
    pass


@dataclass(frozen=True)
class Agent:
    id: str  # also the name of its command
    registry: Literal["npm", "pypi"]
    package: str
    version: str

    @property
    def folder(self) -> Path:
        return TOOLS / f"{self.id}-{self.version}"

    @property
    def bin_dir(self) -> Path:
        """The folder to put on PATH. Codex, Gemini and Cline need `node` there too."""
        return self.folder / ("node_modules/.bin" if self.registry == "npm" else "bin")

    @property
    def marker(self) -> Path:
        """Exists once the agent has been seen to start, so an interrupted install is taken up again."""
        return self.folder / ".ready"


AGENTS: dict[str, Agent] = {
    agent.id: agent
    for agent in (
        Agent("claude", "npm", "@anthropic-ai/claude-code", "2.1.358"),
        Agent("codex", "npm", "@openai/codex", "0.177.3"),
        Agent("hermes", "pypi", "hermes-agent[acp]", "0.19.0"),
        Agent("aider", "pypi", "aider-chat", "0.86.2"),
        Agent("gemini", "npm", "@google/gemini-cli", "0.72.0"),
        Agent("opencode", "npm", "opencode-ai", "1.19.5"),
        Agent("cline", "npm", "cline", "3.0.76"),
    )
}
ACPX = Agent("acpx", "npm", "acpx", "0.19.1")  # a client of agents, installed in the same way
PINNED = AGENTS | {ACPX.id: ACPX}


def install(agent: Agent) -> None:
    """Makes the agent ready to run. Safe to call from parallel test workers."""
    if agent.marker.exists():
        return
    TOOLS.mkdir(parents=True, exist_ok=True)
    with (TOOLS / f"{agent.id}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if agent.marker.exists():
            return
        if agent.registry == "npm":
            install_from_npm(agent)
        else:
            install_from_pypi(agent)
        check_starts(agent)
        agent.marker.touch()


def install_from_npm(agent: Agent) -> None:
    # Several agents put their native binary in place from an install script, which npm 11 wants approved by name.
    manifest = {"private": True, "dependencies": {agent.package: agent.version}, "allowScripts": {agent.package: True}}
    agent.folder.mkdir(exist_ok=True)
    (agent.folder / "package.json").write_text(json.dumps(manifest, indent=2))
    run(["npm", "install", "--prefix", agent.folder, "--ignore-scripts", "--no-audit", "--no-fund"])
    # As a step of its own, the script also runs when an earlier attempt had already unpacked the package.
    run(["npm", "rebuild", "--prefix", agent.folder, "--ignore-scripts=false", agent.package])


def install_from_pypi(agent: Agent) -> None:
    uv = Path(sys.executable).with_name("uv")
    python = agent.bin_dir / "python"
    if not python.exists():
        run([uv, "venv", "--allow-existing", "--python", sys.executable, agent.folder])
    run([uv, "pip", "install", "--python", python, f"{agent.package}=={agent.version}"])


def check_starts(agent: Agent) -> None:
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "PATH": f"{agent.bin_dir}{os.pathsep}{os.environ['PATH']}"}
        said = run([agent.bin_dir / agent.id, "--version"], env=env, cwd=home, timeout=START_TIMEOUT)
    if agent.version not in said:
        raise InstallError(f"expected version {agent.version}, got {said.strip()!r}; delete {agent.folder} and retry")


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


def main(ids: list[str]) -> None:
    if unknown := [name for name in ids if name not in PINNED]:
        sys.exit(f"no agent is called {unknown[0]}; choose from {', '.join(PINNED)}")
    for agent in (PINNED[name] for name in ids or PINNED):
        try:
            install(agent)
        except InstallError as error:
            sys.exit(f"cannot install {agent.id}: {error}")
        print(f"{agent.id} {agent.version} is ready", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
