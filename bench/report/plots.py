# SPDX-License-Identifier: BSD-3-Clause
"""Curves and heat maps. This is the only module that needs matplotlib."""

import io
import json
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure as Drawing
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from results import COMMANDS, Figure, Row, Run, describe, show, varying

# A dollar sign in a label is no formula, and the same input gives the same SVG.
matplotlib.rcParams.update({"text.parse_math": False, "font.size": 9, "svg.hashsalt": "oriel"})
warnings.filterwarnings("ignore", "Glyph .* missing")

# Okabe and Ito's colours, which the colour-blind can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
CHART_INCHES = (5.4, 4.0)
MOST_TICKS, MOST_NUMBERED_RANKS, LONGEST_NAME = 32, 8, 40
# Each command that has curves, and the baseline that is drawn beside its figure.
BASELINES = {
    "latency": ("raw_time_us", "raw UCP"),
    "bandwidth": ("raw_mb_per_s", "raw UCP"),
    "contention": ("", ""),
    "overlap": ("attentive_us", "attentive target"),
}


@dataclass
class Curve:
    case: dict[str, Any]
    rows: list[Row]


def shortened(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"


def curves_of(run: Run, command: str, x: str) -> list[Curve]:
    """The batch of a bandwidth follows its size, unless several were run for one size."""
    rows = [row for row in run.rows if row.command == command]
    places = {json.dumps({**row.case, "batch": 0}, sort_keys=True) for row in rows}
    along = (x, "batch") if command == "bandwidth" and len(places) == len(rows) else (x,)
    curves: dict[str, Curve] = {}
    for row in sorted(rows, key=lambda row: int(row.case[x])):
        case = {key: value for key, value in row.case.items() if key not in along}
        curve = Curve({"run": shortened(run.name), **case}, [])
        curves.setdefault(json.dumps(case, sort_keys=True), curve).rows.append(row)
    return [curve for curve in curves.values() if len(curve.rows) > 1]


def charts(runs: list[Run], command: str) -> Iterator[list[Curve]]:
    """Groups curves by operation, and no more to a chart than there are colours."""
    by_op = defaultdict(list)
    for run in runs if command in BASELINES else []:
        for curve in curves_of(run, command, COMMANDS[command].whole_numbers[0]):
            by_op[show(curve.case.get("op"))].append(curve)
    for curves in by_op.values():
        for start in range(0, len(curves), len(COLOURS)):
            yield curves[start : start + len(COLOURS)]


def binary_size(value: float, _position: int) -> str:
    for suffix, size in (("G", 2**30), ("M", 2**20), ("K", 2**10)):
        if value >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"


def plain_numbers(axis: Any, low: float, high: float) -> None:
    """Labels a logarithmic axis without exponents, and often enough for a narrow range."""
    if high < 5 * low:
        axis.set_major_locator(MaxNLocator(5))
    elif high < 200 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: show(float(value))))
    axis.set_minor_formatter(NullFormatter())


def draw_curves(axes: Any, command: str, curves: list[Curve]) -> None:
    x, figure = COMMANDS[command].whole_numbers[0], COMMANDS[command].figures[0]
    baseline, baseline_name = BASELINES[command]
    differences = varying([curve.case for curve in curves])
    has_baseline = False
    for curve, colour in zip(curves, COLOURS, strict=False):
        xs = [row.case[x] for row in curve.rows]
        medians, lows, highs = zip(*(row.fields[figure.key] for row in curve.rows), strict=True)
        label = describe(curve.case, differences).removeprefix("run ") or "Oriel"
        # The space keeps matplotlib from hiding a label that starts with an underscore.
        axes.plot(xs, medians, "o-", color=colour, markersize=3, label=" " + label)
        axes.fill_between(xs, lows, highs, color=colour, alpha=0.2, linewidth=0)
        beside = [
            (row.case[x], row.fields[baseline].median)
            for row in curve.rows
            if row.fields.get(baseline)
        ]
        if beside:
            axes.plot(*zip(*beside, strict=True), "x--", color=colour, linewidth=1, markersize=3)
            has_baseline = True
    if has_baseline:
        axes.plot([], [], "x--", color="grey", linewidth=1, markersize=3, label=" " + baseline_name)
    common = [key for key in ("op", "sync", "flavor", "pattern") if key not in differences]
    axes.set_title(f"{command}: {describe(curves[0].case, common)}", fontsize=9)
    axes.set(xlabel=x, ylabel=figure.unit, yscale="log")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(FuncFormatter(binary_size))
    plain_numbers(axes.yaxis, *axes.get_ylim())
    axes.grid(alpha=0.3)
    axes.legend(fontsize=8)


def draw_heat_map(axes: Any, run: Run, figure: Figure) -> None:
    rows = [row for row in run.rows if row.command == "matrix"]
    hosts = {
        row.case[end]: show(row.fields.get(f"{end}_host")) for row in rows for end in ("from", "to")
    }
    place = {rank: index for index, rank in enumerate(sorted(hosts))}
    grid = numpy.full((len(place), len(place)), numpy.nan)
    for row in rows:
        x, y, value = place[row.case["to"]], place[row.case["from"]], row.fields[figure.key].median
        grid[y, x] = max(value, 1e-6)
        if len(place) <= MOST_NUMBERED_RANKS:
            box = {"boxstyle": "round,pad=0.15", "color": "white", "alpha": 0.8}
            axes.text(
                x, y, show(float(f"{value:.3g}")), ha="center", va="center", fontsize=7, bbox=box
            )
        if row.fields.get("stands_out") is True:
            axes.add_patch(
                Rectangle((x - 0.46, y - 0.46), 0.92, 0.92, fill=False, color="red", linewidth=2)
            )
    # The scale starts at the best link and spans a factor of 4 at least, so that noise looks even.
    low, high = numpy.nanmin(grid), numpy.nanmax(grid)
    if figure.more_is_better:
        low, colours = min(low, high / 4), "YlGnBu_r"
    else:
        high, colours = max(high, low * 4), "YlGnBu"
    image = axes.imshow(grid, norm=LogNorm(low, high), cmap=colours, interpolation="nearest")
    plain_numbers(axes.figure.colorbar(image, ax=axes, label=figure.unit).ax.yaxis, low, high)
    ticks = list(place)[:: -(-len(place) // MOST_TICKS)]
    names = [f"{shortened(hosts[rank])} ({rank})" for rank in ticks]
    axes.set_xticks([place[rank] for rank in ticks], names, rotation=45, ha="right", fontsize=7)
    axes.set_yticks([place[rank] for rank in ticks], names, fontsize=7)
    axes.set(xlabel="to", ylabel="from", facecolor="#dddddd")
    what = "bandwidth" if figure.more_is_better else "latency"
    axes.set_title(f"{shortened(run.name)}: {what}", fontsize=9)


def panels(runs: list[Run], command: str) -> list[tuple[Any, ...]]:
    """Each panel is a function that draws, and its arguments after the axes."""
    if command != "matrix":
        return [(draw_curves, command, curves) for curves in charts(runs, command)]
    having = [run for run in runs if any(row.command == command for row in run.rows)]
    return [(draw_heat_map, run, figure) for run in having for figure in COMMANDS[command].figures]


def picture(chosen: list[tuple[Any, ...]], kind: str) -> bytes:
    """Draws panels two abreast, as an SVG, PNG or PDF."""
    across, down = min(len(chosen), 2), (len(chosen) + 1) // 2
    drawing = Drawing((CHART_INCHES[0] * across, CHART_INCHES[1] * down), layout="constrained")
    for number, (draw, *arguments) in enumerate(chosen, 1):
        draw(drawing.add_subplot(down, across, number), *arguments)
    stream = io.BytesIO()
    drawing.savefig(stream, format=kind, dpi=120, metadata={"Date": None} if kind == "svg" else {})
    return stream.getvalue()
