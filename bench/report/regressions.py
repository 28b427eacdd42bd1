# SPDX-License-Identifier: BSD-3-Clause
"""Compares a run with earlier ones, case by case."""

import statistics
from typing import NamedTuple

from results import COMMANDS, Estimate, Figure, Refusal, Row, Run, describe, show


class Verdict(NamedTuple):
    lines: list[str]
    passes: bool


def falls_behind(one: Estimate, other: Estimate, figure: Figure, tolerance: float) -> bool:
    """Whether the best end of one interval is worse than the worst of the other, and then some."""
    if figure.more_is_better:
        return one.high * (1 + tolerance) < other.low
    return one.low > other.high * (1 + tolerance)


def detours(old: Row, new: Row) -> list[str]:
    return [
        f"the {key} was {show(old.fields.get(key))} and is {show(new.fields.get(key))}"
        for key in ("path", "transport")
        if old.fields.get(key) != new.fields.get(key)
    ]


def change(old: Row, new: Row, figure: Figure, before: float) -> str:
    after = new.fields[figure.key].median
    text = f"{new.command}, {describe(new.case, new.case)}: "
    text += f"{show(before)} to {show(after)} {figure.unit}"
    if before:
        text += f" ({after / before - 1:+.0%})"
    return "; ".join([text, *detours(old, new)])


def figures_of(run: Run) -> dict[tuple[str, Figure], Row]:
    return {
        (row.identity, figure): row
        for row in run.rows
        if row.command in COMMANDS
        for figure in COMMANDS[row.command].figures
        if row.fields.get(figure.key)
    }


def span(estimates: list[Estimate]) -> Estimate:
    """Several old runs show the noise from job to job, which no single one can."""
    medians, lows, highs = zip(*estimates, strict=True)
    return Estimate(statistics.median(medians), min(lows), max(highs))


def compare(olds: list[Run], new: Run, tolerance: float) -> Verdict:
    if new.outcome == "wrong data":
        return Verdict([f"{new.name} found wrong data"], False)
    old = ", ".join(run.name for run in olds)
    history, after = [figures_of(run) for run in olds], figures_of(new)
    before = {key: row for rows in reversed(history) for key, row in rows.items()}
    common = [key for key in before if key in after]
    if not common:
        raise Refusal(
            f"{old} and {new.name} have no case in common; "
            "run the same command on the same number of ranks"
        )
    worse, better, changed = [], [], []
    for key in common:
        figure = key[1]
        was = span([rows[key].fields[figure.key] for rows in history if key in rows])
        now = after[key].fields[figure.key]
        if falls_behind(now, was, figure, tolerance):
            worse.append(f"worse: {change(before[key], after[key], figure, was.median)}")
        elif falls_behind(was, now, figure, tolerance):
            better.append(f"better: {change(before[key], after[key], figure, was.median)}")
        elif detours(before[key], after[key]):
            changed.append(f"changed: {change(before[key], after[key], figure, was.median)}")
    same = len(common) - len(worse) - len(better)
    total = f"{len(worse)} worse, {len(better)} better, {same} within the noise"
    lines = [*changed, *better, *worse, total]
    missing = len(before) - len(common)
    cut_short = missing > 0 and new.outcome != "complete"
    if missing:
        lines.append(f"{missing} figures of {old} are not in {new.name} ({new.outcome})")
    return Verdict(lines, not worse and not cut_short)
