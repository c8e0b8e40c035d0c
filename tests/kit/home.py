"""A throwaway home, in which a real agent starts offline, without onboarding, and talks to the scripted model."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .tls import make_certificate

KEY = "not-a-real-key"  # Claude Code remembers an approved key by its last 20 characters, so keep it shorter
MODEL = "scripted"


@dataclass(frozen=True)
class Home:
    path: Path
    work: Path
    model_url: str
    # Without it, an agent that has a question of trust asks about `work` first.
    trusted: bool

    def write(self, name: str, content: str | Mapping[str, object]) -> None:
        """A mapping is written as JSON, which YAML readers accept too."""
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content, indent=2) + "\n")

    def one_authority(self) -> dict[str, str]:
        """Python reads every trusted certificate for each new client, which is a quarter of a short session's work."""
        return {"SSL_CERT_FILE": str(make_certificate(self.path, is_authority=True)[0])}
