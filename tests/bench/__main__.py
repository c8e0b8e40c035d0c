import argparse
import shutil
import statistics
from collections import defaultdict

from . import asks, board, checkpoints, scale, terminals
from .holders import Holder, SaysoHolder, Tmux, Zellij, fresh

COMPARED = {
    part.__name__: part
    for part in (terminals.flood, terminals.idle, terminals.echo, terminals.neighbour, terminals.start)
}
ALONE = {part.__name__: part for part in (asks.latency, asks.page, board.board, checkpoints.checkpoints, scale.scale)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description="Prints medians as a Markdown table.")
    parser.add_argument("parts", nargs="*", default=[*COMPARED, *ALONE], help=", ".join([*COMPARED, *ALONE]))
    parser.add_argument("--rounds", type=int, default=3, help="of the parts that compare")
    args = parser.parse_args()
    kinds: list[type[Holder]] = [SaysoHolder, Tmux, *([Zellij] if shutil.which("zellij") else [])]
    results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for part in args.parts:
        for kind in kinds * args.rounds if part in COMPARED else kinds[:1]:
            with fresh() as place:
                for name, figure in (COMPARED[part](kind(place)) if part in COMPARED else ALONE[part](place)).items():
                    results[name][kind.program].append(figure)
    print("| Measure |", " | ".join(kind.program for kind in kinds), "| sayso / tmux |")
    print("|---" * (len(kinds) + 2) + "|")
    for name, row in results.items():
        medians = {program: statistics.median(figures) for program, figures in row.items()}
        cells = [f"{float(f'{medians[kind.program]:.3g}'):g}" if kind.program in medians else "" for kind in kinds]
        ratio = f"{medians['sayso'] / medians['tmux']:.2f}" if medians.get("tmux") else ""
        print("|", " | ".join([name, *cells, ratio]), "|")


main()
