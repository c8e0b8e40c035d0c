#!/usr/bin/env python3
"""The three commands of Tailscale's that sayso uses, as its CLI reference and its ServeConfig describe them.

Its state is the JSON file ~/tailscale.json, with `status`, `served` and, to refuse changes, `denies`.
"""

import json
import sys
from pathlib import Path

file = Path.home() / "tailscale.json"
state = json.loads(file.read_text())
match sys.argv[1:]:
    case ["status", "--json"]:
        print(json.dumps(state["status"]))
    case ["serve", "status", "--json"]:
        print(json.dumps(state["served"]))
    case ["serve", "--bg", https, target] if https.startswith("--https="):
        if state.get("denies"):
            sys.exit("Access denied: serve config denied")
        port = https.removeprefix("--https=")
        site = f"{state['status']['Self']['DNSName'].rstrip('.')}:{port}"
        state["served"].setdefault("TCP", {})[port] = {"HTTPS": True}
        state["served"].setdefault("Web", {}).setdefault(site, {"Handlers": {}})["Handlers"]["/"] = {"Proxy": target}
        file.write_text(json.dumps(state))
        print(f"Available within your tailnet:\n\nhttps://{site}/\n|-- proxy {target}")
    case _:
        sys.exit(f"unknown arguments: {sys.argv[1:]}")
