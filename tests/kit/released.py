"""The latest release, built from the repository's history, for the tests of an upgrade."""

import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from .pins import TOOLS

COMMIT = "a2ab711"
FOLDER = TOOLS / f"released-{COMMIT}"
AGENTS = ["claude", "codex", "hermes", "aider", "gemini", "opencode", "cline"]
PROGRAMS = ["sayso", "sayso-holder"]
REPOSITORY = Path(__file__).resolve().parents[2]
TODAYS_MANIFEST = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())


def is_in_history() -> bool:
    return subprocess.run(["git", "cat-file", "-e", COMMIT], cwd=REPOSITORY, capture_output=True).returncode == 0


def borrow_todays_features(source: Path) -> None:
    """Adds a crate whose tests would need today's dependencies, so that the shared ones get the same features."""
    todays = TODAYS_MANIFEST["workspace"]["dependencies"]
    lines = ['package = { name = "today", edition = "2024" }', "[dev-dependencies]"]
    for name, wanted in todays.items():
        fields = {"version": wanted} if isinstance(wanted, str) else wanted
        if "path" not in fields:
            lines += [f"{name}.{field} = {json.dumps(value)}" for field, value in fields.items()]
    (source / "crates/today/src").mkdir(parents=True)
    (source / "crates/today/src/lib.rs").touch()
    (source / "crates/today/Cargo.toml").write_text("\n".join(lines))


def todays_profile() -> list[str]:
    """Gives the flags that build the dependencies as today's build has, so that none is built again."""
    packages = TODAYS_MANIFEST["profile"]["dev"]["package"]
    return [
        f'--config=profile.dev.package."{name}".{setting}={json.dumps(value)}'
        for name, settings in packages.items()
        for setting, value in settings.items()
    ]


def build() -> None:
    target = REPOSITORY / "target"
    with tempfile.TemporaryDirectory() as source:
        archive = subprocess.check_output(["git", "archive", COMMIT], cwd=REPOSITORY)
        subprocess.run(["tar", "-x"], input=archive, cwd=source, check=True)
        borrow_todays_features(Path(source))
        # Only sayso's own crates get another profile. So they overwrite nothing, and no dependency is built again.
        crates = [
            "sayso",
            *(f"sayso-{it.name}" for it in Path(source, "crates").iterdir() if it.name not in ("sayso", "today")),
        ]
        settings = ("debug=0", "codegen-units=128")
        profile = [f"--config=profile.dev.package.{crate}.{setting}" for crate in crates for setting in settings]
        # Asking for examples gives the dependencies the features that they have in today's build, with its tests.
        targets = ["--bins", "--examples", f"--target-dir={source}/target", f"--config=build.build-dir='{target}'"]
        subprocess.run(["cargo", "build", "-q", *targets, *profile, *todays_profile()], cwd=source, check=True)
        FOLDER.mkdir(parents=True, exist_ok=True)
        for program in PROGRAMS:
            shutil.copy(Path(source, "target/debug", program), FOLDER)


if __name__ == "__main__":
    if not is_in_history():
        print(f"This copy's history lacks the release {COMMIT}, so the upgrade is not tested.", file=sys.stderr)
    elif not all((FOLDER / program).exists() for program in PROGRAMS):
        build()
