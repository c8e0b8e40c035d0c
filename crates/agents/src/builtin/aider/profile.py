"""What the tests of all agents need to know of Aider."""

import subprocess

from kit.home import KEY, MODEL, Home
from kit.pins import Pin
from kit.profile import Messages, Profile

PIN = Pin("aider", "pypi", "aider-chat", "0.86.2")


def unwrap(texts: list[str]) -> str:
    """Leaves out the rules for edits, of which Aider reminds the model after each message."""
    return "\n".join(texts).partition("\n\n# *SEARCH/REPLACE block* Rules:")[0]


def furnish(home: Home) -> dict[str, str]:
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


# Aider has no tools, hooks, sandbox or rules of its own.
PROFILE = Profile(
    pin=PIN,
    furnish=furnish,
    settings=(".aider.conf.yml", ".aider.model.metadata.json"),
    dialog="Run shell command?",
    yes="y Enter",
    channel="screen",
    has_hooks=False,
    asks_in_one_shot=True,
    stop_key="C-c",
    edits_outside=False,
    messages=Messages(has_own_queue=False, unwrap=unwrap, in_mid_turn=False),
)
