"""The real agents that the tests run. They are those that sayso registers, each with a `profile.py` in its folder.

`python -m kit.agents [ID...]` installs the missing ones, and the ACP client.
"""

import re
import sys
from importlib import import_module
from pathlib import Path

from .pins import InstallError, Pin, install
from .profile import Profile

BUILT_IN = Path(__file__).resolve().parents[2] / "crates/agents/src/builtin"
sys.path.append(str(BUILT_IN.parent))

# The demo is no real agent.
IDS = [name for name in re.findall(r"^ +&(\w+)::", (BUILT_IN / "mod.rs").read_text(), re.MULTILINE) if name != "demo"]
AGENTS: dict[str, Profile] = {name: import_module(f"builtin.{name}.profile").PROFILE for name in IDS}
HOOKED = [name for name, profile in AGENTS.items() if profile.has_hooks]
ACPX = Pin("acpx", "npm", "acpx", "0.19.1")
PINNED = {pin.id: pin for pin in [*(profile.pin for profile in AGENTS.values()), ACPX]}


def main(ids: list[str]) -> None:
    if unknown := [name for name in ids if name not in PINNED]:
        sys.exit(f"no agent is called {unknown[0]}; choose from {', '.join(PINNED)}")
    for pin in (PINNED[name] for name in ids or PINNED):
        try:
            install(pin)
        except InstallError as error:
            sys.exit(f"cannot install {pin.id}: {error}")
        print(f"{pin.id} {pin.version} is ready", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
