# SPDX-License-Identifier: BSD-3-Clause
"""The HTML page. All text from a run enters it through tag(), which escapes it."""

import base64
import html
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import plots
from regressions import Verdict
from results import COMMANDS, Run, describe, show, varying

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1120px; margin: 2em auto; padding: 0 1em;
       color: #1c2126; background: white; overflow-wrap: break-word }
h2 { border-bottom: 1px solid #ccd; margin-top: 1.6em }
img { max-width: 100% }
div { overflow-x: auto; margin: .8em 0 }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
caption { text-align: left; color: #556; white-space: nowrap }
th, td { padding: 2px 9px; text-align: left; white-space: nowrap; border-bottom: 1px solid #e4e6ea }
summary { cursor: pointer; color: #0b5c99 }
.warning { background: #fff1e6; border-left: 4px solid #d55e00; padding: .4em .8em; margin: .4em 0 }
"""
INTRODUCTIONS = {
    "matrix": "An 8-byte operation and a stream of large ones on each link. "
    "Darker is worse, and a red frame marks a link that stands out.",
    "latency": "The time of one step: its operations, and the call that completes them.",
    "bandwidth": "Bytes per second of all origins together; a MB is a million bytes.",
    "contention": "Origins update one word of rank 0. A fairness of 1 means equal shares.",
    "overlap": "The time of a step while the target is busy, beside that with an attentive target.",
    "setup": "The cost of joining the job, of reaching its ranks, and of windows.",
    "info": "How rank 0 reaches each rank.",
}
# The JSON and CSV files have these.
LEFT_OUT = {
    "p999_us",
    "min_us",
    "mean_us",
    "stdev_us",
    "max_us",
    "rounds",
    "samples",
    "steps_per_sample",
    "raw",
    "devices",
}
UNITS = {
    "_us": " µs",
    "_kib": " KiB",
    "_percent": " %",
    "mb_per_s": "MB/s",
    "million_per_s": "Mop/s",
}


class Markup(str):
    """Text that is HTML already."""


def tag(name: str, *children: Any, **attributes: str) -> Markup:
    shown = "".join(
        f' {key.rstrip("_")}="{html.escape(value)}"' for key, value in attributes.items()
    )
    inner = "".join(
        child if isinstance(child, Markup) else html.escape(show(child)) for child in children
    )
    return Markup(f"<{name}{shown}>" + ("" if name in ("img", "meta") else f"{inner}</{name}>\n"))


def heading(key: str) -> str:
    for suffix, unit in UNITS.items():
        if key.endswith(suffix):
            key = key.removesuffix(suffix) + unit
    return key.replace("_", " ")


def table(records: list[dict[str, Any]], caption: str = "") -> Markup:
    keys = dict.fromkeys(key for record in records for key in record if key not in LEFT_OUT)
    head = tag("tr", *(tag("th", heading(key)) for key in keys))
    body = (tag("tr", *(tag("td", record.get(key)) for key in keys)) for record in records)
    return tag("div", tag("table", tag("caption", caption), head, *body))


def details(summary: str, content: Iterable[Markup], unfolded: bool = False) -> Markup:
    return tag("details", tag("summary", summary), *content, **({"open": ""} if unfolded else {}))


def result_tables(runs: list[Run], command: str) -> Iterator[Markup]:
    """Rows of the same shape share a table, whose caption says what their cases have in common."""
    groups = defaultdict(list)
    for run in runs:
        for row in run.rows:
            # What else `info` lists is in the set-up of every run.
            if row.command == command and row.case.get("section", "peers") == "peers":
                groups[frozenset(row.fields)].append(({"run": run.name, **row.case}, row.fields))
    for group in groups.values():
        cases = [case for case, _ in group]
        differences = varying(cases)
        records = [{key: case.get(key) for key in differences} | fields for case, fields in group]
        yield table(
            records, describe(cases[0], (key for key in cases[0] if key not in differences))
        )


def results_section(runs: list[Run], command: str) -> Iterator[Markup]:
    yield tag("h2", command.capitalize())
    yield tag("p", INTRODUCTIONS.get(command))
    panels = plots.panels(runs, command)
    for panel in panels:
        data = base64.b64encode(plots.picture([panel], "svg")).decode()
        yield tag("img", src=f"data:image/svg+xml;base64,{data}", alt=f"A chart of {command}")
    yield details("Table", result_tables(runs, command), unfolded=not panels)


def system_section(run: Run) -> Iterator[Markup]:
    hosts = run.system["hosts"]
    devices = [
        {"host": host.get("host"), **device}
        for host in hosts
        if isinstance(host.get("devices"), list)
        for device in host["devices"]
        if isinstance(device, dict)
    ]
    yield tag("h3", run.name)
    yield table(hosts)
    yield details("Devices", [table(devices)])
    yield details("Ranks and their cores", [table(run.system["ranks"])])
    yield details("Settings", [table(run.system["settings"])])


def summary(runs: list[Run], verdict: Verdict | None) -> Iterator[Markup]:
    yield table(
        [
            {
                "run": run.name,
                "started": run.started,
                "command": ["oriel-bench", *run.arguments],
                "ranks": len(run.system["ranks"]),
                "hosts": len(run.system["hosts"]),
                "outcome": run.outcome,
            }
            for run in runs
        ]
    )
    for run in runs:
        early = [f"the outcome is: {run.outcome}"] if run.outcome != "complete" else []
        for text in early + run.findings:
            yield tag("p", f"{run.name}: {text}", class_="warning")
    yield tag(
        "p", "Figures are medians. Brackets and shaded bands are their 95% confidence intervals."
    )
    if verdict:
        yield tag("h2", "Comparison")
        yield tag("ul", *(tag("li", line) for line in verdict.lines))


def page(runs: list[Run], verdict: Verdict | None) -> str:
    present = dict.fromkeys(row.command for run in runs for row in run.rows)
    body = [tag("h1", "Oriel benchmark report"), *summary(runs, verdict)]
    for command in dict.fromkeys([*COMMANDS, *present]):
        if command in present:
            body += results_section(runs, command)
    body.append(tag("h2", "Hosts, versions and settings"))
    for run in runs:
        body += system_section(run)
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        Markup('<meta name="viewport" content="width=device-width">'),
        tag("title", "Oriel: " + ", ".join(run.name for run in runs)),
        tag("style", Markup(STYLE)),
    )
    return "<!DOCTYPE html>\n" + tag("html", head, tag("body", *body), lang="en")
