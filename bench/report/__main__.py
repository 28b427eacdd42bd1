# SPDX-License-Identifier: BSD-3-Clause
"""Turns the JSON of oriel-bench into a page or a picture, or compares runs."""

import argparse
import math
import sys
from pathlib import Path

from regressions import Verdict, compare
from results import COMMANDS, Refusal, Run, read_runs

PICTURES = ("svg", "png", "pdf")
EPILOG = """\
exit status: 0, or 1 if --compare finds a regression, or 2 for wrong input

examples:
  oriel-report today.json -o report.html
  oriel-report tcp.json verbs.json -o curves.svg
  oriel-report --compare before.json after.json"""


def percent(text: str) -> float:
    value = float(text.strip().removesuffix("%"))
    if not 0 <= value < math.inf:
        raise ValueError(text)
    return value / 100


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "oriel-report",
        description=__doc__,
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("files", nargs="+", type=Path, metavar="RUN.json")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="a self-contained HTML page; a name in .svg, .png or .pdf gets the charts alone",
    )
    parser.add_argument(
        "--compare", action="store_true", help="list what is worse or better in the last run"
    )
    parser.add_argument(
        "--tolerance",
        type=percent,
        default="10",
        metavar="PERCENT",
        help="the gap between confidence intervals that still counts as noise (default: 10)",
    )
    arguments = parser.parse_intermixed_args()
    if arguments.compare and len(arguments.files) < 2:
        parser.error("--compare takes OLD.json NEW.json, or several old runs and then the new one")
    if not arguments.compare and not arguments.output:
        parser.error("give -o report.html, or --compare")
    if arguments.output and (
        arguments.output.suffix.lower() in (".json", ".csv")
        or arguments.output.resolve() in [path.resolve() for path in arguments.files]
    ):
        parser.error(
            f"-o {arguments.output} would overwrite results; name a page, such as report.html"
        )
    return arguments


def render(runs: list[Run], verdict: Verdict | None, kind: str) -> bytes:
    try:
        import page
        import plots
    except ModuleNotFoundError as error:
        raise Refusal(
            f"charts need matplotlib, and {sys.executable} has no {error.name}"
        ) from error
    if kind not in PICTURES:
        return page.page(runs, verdict).encode(errors="replace")
    panels = [panel for command in COMMANDS for panel in plots.panels(runs, command)]
    if not panels:
        raise Refusal(
            "there is nothing to draw: that takes a matrix, or a case at two sizes or more"
        )
    return plots.picture(panels, kind)


def main() -> int:
    arguments = parse_arguments()
    try:
        runs = read_runs(arguments.files)
        verdict = compare(runs[:-1], runs[-1], arguments.tolerance) if arguments.compare else None
        if verdict:
            print(*verdict.lines, sep="\n")
        if arguments.output:
            arguments.output.write_bytes(render(runs, verdict, arguments.output.suffix[1:].lower()))
    except (Refusal, OSError) as error:
        print(f"oriel-report: {error}", file=sys.stderr)
        return 2
    return 1 if verdict and not verdict.passes else 0


if __name__ == "__main__":
    sys.exit(main())
