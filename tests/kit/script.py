"""What the scripted model does, apart from any wire format.

The newest user message is the script: one directive per line, all played in a single reply.

    RUN: command      a shell command; Hermes asks only about a dangerous one, such as `rm -rf x`
    EDIT: path        write the file
    ASK: one|many     a question, or two: in one form where the agent has forms
    TOOL: name json   any other tool
    SUB: directive    hand the directive to a subagent
    SAY: text         plain prose
    SLOW: seconds     think for that long first

An agent's profile says which of these it has tools for. Tool results are answered with "Finished."
"""

import json
import re
import time
from dataclasses import dataclass
from typing import Any

DIRECTIVE = re.compile(r"^(RUN|EDIT|ASK|TOOL|SUB|SAY|SLOW): ?(.*)$", re.MULTILINE)
FILE_TEXT = "written by the scripted model\n"
REASON = "The script asks for it"
TASK = "Side task"


@dataclass(frozen=True)
class Directive:
    verb: str
    argument: str


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Question:
    header: str
    text: str
    choices: tuple[tuple[str, str], ...]
    multiple: bool = False

    @property
    def labels(self) -> list[str]:
        return [label for label, _ in self.choices]


STORE = Question("Store", "Which database?", (("SQLite", "One file"), ("Postgres", "A server")))
CHECKS = Question("Checks", "Which checks?", (("Lint", "Style"), ("Types", "Static"), ("Tests", "Slow")), True)


def directives(text: str) -> list[Directive]:
    return [Directive(verb, argument.strip()) for verb, argument in DIRECTIVE.findall(text)]


def read(text: str) -> tuple[list[Directive], str]:
    """The directives that need a tool, and the prose to give when there are none. Sleeps through any SLOW."""
    actions, prose = [], "Noted."
    for directive in directives(text):
        if directive.verb == "SLOW":
            time.sleep(float(directive.argument))
        elif directive.verb == "SAY":
            prose = directive.argument
        else:
            actions.append(directive)
    return actions, prose


def questions(argument: str) -> list[Question]:
    return [STORE, CHECKS] if argument == "many" else [STORE]


def question_fields(question: Question) -> dict[str, Any]:
    options = [{"label": label, "description": detail} for label, detail in question.choices]
    return {"header": question.header, "question": question.text, "options": options}


def tool(name: str, **arguments: object) -> str:
    """The directive for one call of the agent's own tool."""
    return f"TOOL: {name} {json.dumps(arguments)}"
