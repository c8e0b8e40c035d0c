from .shape import Quirks, Situation, tool

QUIRKS = Quirks(
    read=lambda path: tool("read_files", files=[{"path": str(path)}]),
    fetch=lambda url: tool("fetch_web_content", requests=[{"url": url, "prompt": "Sum it up"}]),
    # Plan mode itself blocks a bare `touch`.
    insists={"plan mode": Situation("RUN: bash -c 'touch made'", lambda sayso: ["--ask", "--", "--plan"])},
)
