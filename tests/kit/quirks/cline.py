import re

from .shape import Messages, Quirks, Situation, tool, with_notes_in


def unwrap(texts: list[str]) -> str:
    """Cline adds the text of a file that a message mentions."""
    said = "\n".join(text for text in texts if not text.startswith("<file_content "))
    return re.sub(r'^<user_input mode="act">|</user_input>$', "", said)


QUIRKS = Quirks(
    messages=Messages(unwrap=unwrap),
    read=lambda path: tool("read_files", files=[{"path": str(path)}]),
    fetch=lambda url: tool("fetch_web_content", requests=[{"url": url, "prompt": "Sum it up"}]),
    with_notes=with_notes_in(".cline/data/settings/cline_mcp_settings.json", "mcpServers"),
    save_note="notes__save_note",
    chores=(tool("team_status"), "SUB: SAY: Done"),
    # Plan mode itself blocks a bare `touch`.
    insists={"plan mode": Situation("RUN: bash -c 'touch made'", lambda sayso: ["--ask", "--", "--plan"])},
)
