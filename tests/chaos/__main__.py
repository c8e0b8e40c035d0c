import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from kit.sayso import BINARY, Sayso

from .run import run

SHOWN_OF_EACH_KIND = 2


def main() -> int:
    parser = argparse.ArgumentParser("scripts/chaos", description="Checks answers and messages under faults.")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--asks", type=int, default=10_000, help="at least this many (default: %(default)s)")
    args = parser.parse_args()
    if not BINARY.exists():
        parser.error(f'{BINARY} is missing; make it with "cargo build"')
    sayso, began = Sayso(Path(tempfile.mkdtemp(prefix="sayso-", dir="/var/tmp"))), time.monotonic()
    try:
        counts, faults = run(sayso, args.seed, args.asks)
    finally:
        sayso.close()
    for title, counter in counts.items():
        print(f"{title} ({counter.total()}): " + ", ".join(f"{n} {what}" for what, n in sorted(counter.items())))
    kinds: Counter[str] = Counter()
    for fault in faults:
        kinds[kind := fault.partition(":")[0]] += 1
        if kinds[kind] <= SHOWN_OF_EACH_KIND:
            print(f"FAULT {fault}")
    print(f"seed {args.seed}: {counts['asks'].total()} asks in {time.monotonic() - began:.0f} s, {len(faults)} faults")
    if faults:
        print(", ".join(f"{n} {kind}" for kind, n in kinds.items()) + f"; the files are kept in {sayso.root}")
    else:
        shutil.rmtree(sayso.root)
    return 1 if faults else 0


sys.exit(main())
