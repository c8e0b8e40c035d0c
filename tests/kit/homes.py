"""Throwaway homes in which each real agent starts offline, without onboarding, and talks to the scripted model."""

import json
import socket
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .agents import AGENTS
from .tls import make_certificate

KEY = "not-a-real-key"  # Claude Code remembers an approved key by its last 20 characters, so keep it shorter
MODEL = "scripted"

SETTINGS = {
    "claude": [".claude/settings.json"],
    "codex": [".codex/config.toml"],
    "hermes": [".hermes/config.yaml"],
    "aider": [".aider.conf.yml", ".aider.model.metadata.json"],
    "gemini": [".gemini/settings.json"],
    "opencode": [".config/opencode/opencode.json"],
    "cline": [".cline/data/settings/global-settings.json"],
}


@dataclass(frozen=True)
class Home:
    path: Path
    work: Path
    model_url: str
    trusted: bool

    def write(self, name: str, content: str | Mapping[str, object]) -> None:
        """A mapping is written as JSON, which YAML readers accept too."""
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content, indent=2) + "\n")

    def one_authority(self) -> dict[str, str]:
        """Python reads every trusted certificate for each new client, which is a quarter of a short session's work."""
        return {"SSL_CERT_FILE": str(make_certificate(self.path, is_authority=True)[0])}


def prepare(agent_id: str, home: Path, work: Path, model_url: str, *, trusted: bool = True) -> dict[str, str]:
    """Writes the agent's home and returns the environment to run it with, all but PATH and TERM.

    Several agents can share one home. Without `trusted`, Claude Code, Codex and Gemini ask about `work` first.
    """
    work.mkdir(parents=True, exist_ok=True)
    extra = WRITERS[agent_id](Home(home, work.resolve(), model_url, trusted))
    return {"HOME": str(home), "LANG": "C.UTF-8", **extra}


def settings_files(agent_id: str, home: Path) -> list[Path]:
    """The files that a user edits. Those in which an agent keeps its own state are left out."""
    return [home / name for name in SETTINGS[agent_id]]


def claude(home: Home) -> dict[str, str]:
    home.write(
        ".claude.json",
        {
            "theme": "dark",
            "hasCompletedOnboarding": True,
            "hasSeenAutoDefaultNudge": True,
            "customApiKeyResponses": {"approved": [KEY], "rejected": []},
            "projects": {str(home.work): {"hasTrustDialogAccepted": home.trusted}},
        },
    )
    # A fresh install judges tool calls itself and never asks.
    home.write(".claude/settings.json", {"permissions": {"defaultMode": "default"}})
    scratch = home.path / "tmp"
    scratch.mkdir(exist_ok=True)
    return {
        "ANTHROPIC_API_KEY": KEY,
        "ANTHROPIC_BASE_URL": home.model_url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_TMPDIR": str(scratch),
        "DISABLE_AUTOUPDATER": "1",
    }


def codex(home: Home) -> dict[str, str]:
    lines = [
        f'model = "{MODEL}"',
        f'model_provider = "{MODEL}"',
        "check_for_update_on_startup = false",
        "[tui]",  # without these two, Codex notes in this file what it has shown
        "screen_reader_detection_done = true",
        "show_tooltips = false",
        "[analytics]",
        "enabled = false",
        "[features]",
        "daemon_auto_start = false",  # its shared server would outlive the test
        f"[model_providers.{MODEL}]",
        f'name = "{MODEL}"',
        'wire_api = "responses"',
        f'base_url = "{home.model_url}/v1"',
        'env_key = "SCRIPTED_API_KEY"',
    ]
    if home.trusted:
        lines += [f"[projects.{json.dumps(str(home.work), ensure_ascii=False)}]", 'trust_level = "trusted"']
    home.write(".codex/config.toml", "\n".join(lines) + "\n")
    return {"CODEX_HOME": str(home.path / ".codex"), "SCRIPTED_API_KEY": KEY}


def hermes(home: Home) -> dict[str, str]:
    tips = ("busy_input_prompt", "tool_progress_prompt", "openclaw_residue_cleanup", "profile_build_offered")
    endpoint = {"provider": "custom", "base_url": f"{home.model_url}/v1", "api_key": KEY}
    home.write(
        ".hermes/config.yaml",
        {
            "model": {**endpoint, "default": MODEL, "context_length": 128_000},
            # Without these two, every tenth turn is followed by a review in the background.
            "memory": {"nudge_interval": 0},
            "skills": {"creation_nudge_interval": 0},
            "model_catalog": {"enabled": False},
            "onboarding": {"seen": dict.fromkeys(tips, True)},  # Hermes rewrites this file when it shows a tip
            "approvals": {"mode": "manual"},  # "smart" lets a model answer in the person's place
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},  # both download things
        },
    )
    # No setting turns the update check off, but a recent result stands in for it.
    checked = {"ts": int(time.time()), "ver": AGENTS["hermes"].version, "rev": None, "behind": 0}
    home.write(".hermes/.update_check", checked)
    return {"HERMES_HOME": str(home.path / ".hermes"), "OPENAI_API_KEY": KEY, **home.one_authority()}


def aider(home: Home) -> dict[str, str]:
    if not (home.work / ".git").exists():  # outside a repository, Aider opens by offering to make one
        subprocess.run(["git", "init", "--quiet", home.work], check=True)
    name = f"openai/{MODEL}"
    off = dict.fromkeys(("analytics", "check-update", "gitignore", "show-model-warnings", "show-release-notes"), False)
    # An unknown model would get the "whole" edit format, which has no shell commands.
    home.write(".aider.conf.yml", {"model": name, "edit-format": "diff", "map-tokens": 0, **off})
    limits = {"max_input_tokens": 128_000, "max_output_tokens": 4096}
    prices = {"input_cost_per_token": 3e-6, "output_cost_per_token": 15e-6}
    home.write(".aider.model.metadata.json", {name: {"litellm_provider": "openai", "mode": "chat", **limits, **prices}})
    endpoint = {"OPENAI_API_BASE": f"{home.model_url}/v1", "OPENAI_API_KEY": KEY}
    return {**endpoint, "LITELLM_LOCAL_MODEL_COST_MAP": "True", **home.one_authority()}


def gemini(home: Home) -> dict[str, str]:
    home.write(
        ".gemini/settings.json",
        {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "model": {"name": "gemini-2.5-pro"},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        },
    )
    if home.trusted:
        home.write(".gemini/trustedFolders.json", {str(home.work): "TRUST_FOLDER"})
    return {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": home.model_url}


def opencode(home: Home) -> dict[str, str]:
    provider = {
        "name": "Scripted",
        "npm": "@ai-sdk/openai-compatible",
        "options": {"apiKey": KEY, "baseURL": f"{home.model_url}/v1"},
        "models": {MODEL: {"name": "Scripted", "cost": {"input": 3, "output": 15}}},
    }
    home.write(
        ".config/opencode/opencode.json",
        {
            "$schema": "https://opencode.ai/config.json",  # OpenCode rewrites a file that lacks this
            "autoupdate": False,
            "share": "disabled",
            "model": f"{MODEL}/{MODEL}",
            "provider": {MODEL: provider},
        },
    )
    # Going through its catalogue of every other provider's models would double the work of a start.
    home.write(catalogue := ".cache/opencode/no-models.json", {})
    downloads = ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH")
    return {f"OPENCODE_DISABLE_{name}": "1" for name in downloads} | {
        "OPENCODE_MODELS_PATH": str(home.path / catalogue),
        "npm_config_offline": "true",  # with any plugin configured, it waits at start for an npm install
    }


def cline(home: Home) -> dict[str, str]:
    """Cline starts a hub that outlives it: end that with `cline hub stop` in the same environment."""
    provider = "openai-compatible"
    settings = {"provider": provider, "model": MODEL, "baseUrl": f"{home.model_url}/v1", "apiKey": KEY}
    entry = {"settings": settings, "tokenSource": "manual", "updatedAt": "2026-01-01T00:00:00.000Z"}
    home.write(
        ".cline/data/settings/providers.json",
        {"version": 1, "lastUsedProvider": provider, "providers": {provider: entry}},
    )
    home.write(".cline/data/settings/global-settings.json", {"autoUpdateEnabled": False, "telemetryOptOut": True})
    return {
        "CLINE_DISABLE_CLINE_PASS_NOTICE": "1",
        "CLINE_HUB_PORT": str(free_port()),  # the default port may be another test's hub, or the developer's
        "CLINE_NO_AUTO_UPDATE": "1",
        "CLINE_TELEMETRY_DISABLED": "1",
    }


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


WRITERS = {writer.__name__: writer for writer in (claude, codex, hermes, aider, gemini, opencode, cline)}
