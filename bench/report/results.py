# SPDX-License-Identifier: BSD-3-Clause
"""Reads the JSON that oriel-bench writes, and checks all that the other modules rely on."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

NEWEST_VERSION = 1
ESTIMATES = ("time_us", "mb_per_s", "million_per_s", "raw_time_us", "raw_mb_per_s", "attentive_us")


class Refusal(Exception):
    """Something that the user must put right."""


class Estimate(NamedTuple):
    """A median and its 95% confidence interval."""

    median: float
    low: float
    high: float


class Figure(NamedTuple):
    key: str
    unit: str
    more_is_better: bool


TIME = Figure("time_us", "µs", False)
BANDWIDTH = Figure("mb_per_s", "MB/s", True)
RATE = Figure("million_per_s", "million operations/s", True)


class Command(NamedTuple):
    figures: tuple[Figure, ...]  # What it is judged by.
    whole_numbers: tuple[str, ...] = ()  # What every case of it has.


COMMANDS = {
    "matrix": Command((TIME, BANDWIDTH), ("from", "to")),
    "latency": Command((TIME,), ("bytes",)),
    "bandwidth": Command((BANDWIDTH,), ("bytes",)),
    "contention": Command((RATE,), ("origins",)),
    "overlap": Command((TIME,), ("bytes",)),
    "setup": Command((TIME,)),
}


@dataclass
class Row:
    command: str
    case: dict[str, Any]
    fields: dict[str, Any]

    @property
    def identity(self) -> str:
        return json.dumps([self.command, self.case], sort_keys=True)


@dataclass
class Run:
    name: str
    started: str
    arguments: list[Any]
    outcome: str
    system: dict[str, list[dict[str, Any]]]
    findings: list[str]
    rows: list[Row]


def show(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    if isinstance(value, Estimate):
        return f"{show(value.median)} ({show(value.low)} – {show(value.high)})"
    if isinstance(value, list):
        return " ".join(map(show, value))
    return "" if value is None else str(value)


def describe(case: dict[str, Any], keys: Iterable[str]) -> str:
    return ", ".join(f"{key} {show(case[key])}" for key in keys if key in case)


def varying(cases: list[dict[str, Any]]) -> list[str]:
    """The keys that do not have one value in all the cases."""
    keys = dict.fromkeys(key for case in cases for key in case)
    return [key for key in keys if any(case.get(key) != cases[0].get(key) for case in cases)]


def member(parent: Any, key: str, kind: type, where: str) -> Any:
    value = parent.get(key) if isinstance(parent, dict) else None
    if kind in (int, float) and type(value) in (int, float):
        assert value is not None
        if 0 <= value < math.inf and kind(value) == value:
            return kind(value)
    elif type(value) is kind:
        return value
    names = {dict: "an object", list: "an array", str: "text", int: "a whole number from 0 up"}
    found = "missing" if value is None else json.dumps(value)[:60]
    raise Refusal(
        f'{where}: "{key}" must be {names.get(kind, "a number from 0 up")}, but is {found}'
    )


def objects(parent: Any, key: str, where: str) -> list[dict[str, Any]]:
    items: list[Any] = member(parent, key, list, where)
    if not all(isinstance(item, dict) for item in items):
        raise Refusal(f'{where}: "{key}" must hold only objects')
    return items


def read_row(fields: dict[str, Any], where: str) -> Row:
    row = Row(member(fields, "command", str, where), member(fields, "case", dict, where), fields)
    del fields["command"], fields["case"]
    # Some tools write 8 as 8.0, and it is still the same case.
    row.case |= {k: int(v) for k, v in row.case.items() if isinstance(v, float) and v.is_integer()}
    command = COMMANDS.get(row.command, Command(()))
    for key in command.whole_numbers:
        row.case[key] = member(row.case, key, int, where)
    # Only rows of setup may lack their command's figures.
    needed = [figure.key for figure in command.figures if command.whole_numbers]
    for key in (*ESTIMATES, "issue_us"):
        if key in needed or fields.get(key) is not None:
            parts = member(fields, key, dict, where)
            fields[key] = Estimate(
                *(member(parts, part, float, f"{where}, {key}") for part in Estimate._fields)
            )
    return row


def read_run(path: Path) -> Run:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise Refusal(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise Refusal(
            f"{path} is not JSON ({error}); make it with oriel-bench -o NAME.json"
        ) from error
    where = str(path)
    if not isinstance(document, dict) or document.get("format") != "oriel-bench":
        raise Refusal(f'{path} is not from oriel-bench: it lacks "format": "oriel-bench"')
    version = member(document, "version", int, where)
    if not 1 <= version <= NEWEST_VERSION:
        raise Refusal(
            f"{path} has format version {version}; this oriel-report reads up to {NEWEST_VERSION}"
        )
    system = member(document, "system", dict, where)
    return Run(
        name=show(document.get("label")) or path.stem,
        started=member(document, "started", str, where),
        arguments=member(document, "arguments", list, where),
        outcome=member(document, "outcome", str, where),
        system={key: objects(system, key, where) for key in ("hosts", "ranks", "settings")},
        findings=[
            member(item, "text", str, f"{path}, findings")
            for item in objects(document, "findings", where)
        ],
        rows=[
            read_row(fields, f"{path}, result {index}")
            for index, fields in enumerate(objects(document, "results", where), 1)
        ],
    )


def read_runs(paths: list[Path]) -> list[Run]:
    """Runs of one name are numbered if they have a case in common."""
    runs = [read_run(path) for path in paths]
    cases = [{(run.name, row.identity) for row in run.rows} for run in runs]
    for number, (run, own) in enumerate(zip(runs, cases, strict=True), 1):
        if any(own & other for other in cases if other is not own):
            run.name += f" ({number})"
    return runs
