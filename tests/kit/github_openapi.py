"""GitHub's published OpenAPI description, to which the loopback GitHub is held.

`python -m kit.github_openapi` installs it.
"""

import functools
import json
import tempfile
from pathlib import Path
from typing import Any

from openapi_schema_validator import OAS30Validator

from .github import Exchange, Json
from .pins import TOOLS, run

PACKAGE, VERSION = "@octokit/openapi", "24.0.0"
FILE = TOOLS / f"github-openapi-{VERSION}.json"


def install() -> None:
    """Keeps the one file of the package that describes github.com."""
    if FILE.exists():
        return
    TOOLS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=TOOLS) as folder:
        run(["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", f"{PACKAGE}@{VERSION}"])
        Path(folder, "node_modules", PACKAGE, "generated/api.github.com.json").rename(FILE)


@functools.cache
def description() -> Any:
    assert FILE.exists(), "GitHub's OpenAPI description is not installed; scripts/test does that"
    return json.loads(FILE.read_text())


def resolve(node: Json) -> Any:
    if "$ref" not in node:
        return node
    return resolve(functools.reduce(lambda parent, key: parent[key], node["$ref"].split("/")[1:], description()))


def content(route: str, method: str = "get", status: int = 200) -> Any:
    return resolve(description()["paths"][route][method]["responses"][str(status)])["content"]["application/json"]


def example(route: str) -> Any:
    """GitHub's own, with every field."""
    return resolve(next(iter(content(route)["examples"].values())))["value"]


def closed(schema: Json) -> Json:
    """The loopback GitHub sends only the fields that matter, so any may be absent, but none may be unknown."""
    schema = dict(resolve(schema))
    schema.pop("required", None)
    for part in map(resolve, schema.pop("allOf", [])):
        schema["properties"] = schema.get("properties", {}) | part.get("properties", {})
    if choices := schema.pop("oneOf", None) or schema.get("anyOf"):
        schema["anyOf"] = [closed(choice) for choice in choices]
    if "properties" in schema:
        schema["properties"] = {name: closed(part) for name, part in schema["properties"].items()}
        schema["additionalProperties"] = False
    if "items" in schema:
        schema["items"] = closed(schema["items"])
    if "enum" in schema and schema.get("nullable"):
        schema["enum"] = [*schema["enum"], None]
    return schema


@functools.cache
def validator(route: str, method: str, status: int) -> Any:
    return OAS30Validator(closed(content(route, method, status)["schema"]))


def departures(exchange: Exchange) -> list[str]:
    """Where the request or its answer differs from the description."""
    if exchange.route is None or exchange.reply.status == 304:
        return []
    operation = description()["paths"][exchange.route][exchange.method]
    known = {resolve(parameter)["name"] for parameter in operation["parameters"]}
    found = [f"no parameter {name}" for name in exchange.query.keys() - known]
    if str(exchange.reply.status) not in operation["responses"]:
        found.append(f"no status {exchange.reply.status}")
    if "requestBody" in operation:
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        strict = OAS30Validator(closed(schema) | {"required": schema["required"]})
        found += [error.message for error in strict.iter_errors(exchange.sent)]
    if exchange.reply.status in (200, 201):
        answers = validator(exchange.route, exchange.method, exchange.reply.status)
        found += [error.message for error in answers.iter_errors(json.loads(exchange.reply.body))]
    return [f"{exchange.route}: {text}" for text in found]


if __name__ == "__main__":
    install()
