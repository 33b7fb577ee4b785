"""Parses the histograms and call trees that GraalVM's sampler prints."""

import re
from typing import NamedTuple

_HEADING = re.compile(r"Sampling .*Recorded (\d+) samples with period (\d+)ms")
_COST = r" *(\d+)ms +[\d.]+% ((?:\| +[\d.]+% )*)"
_ROW = re.compile(rf" (?:\(↳(\d+)\) )?( *)(.*?) *\|\|{_COST}\|\|{_COST}\|\| (.*?) *")
_LOCATION = re.compile(r"(.*)~(\d+)(?:-(\d+))?:[\d-]+")


class Row(NamedTuple):
    name: str
    file: str | None
    """Relative to the program's working directory."""
    line: int | None
    end_line: int | None
    depth: int
    """From 0; always 0 in a histogram."""
    self: int
    """In samples."""
    total: int
    self_tiers: dict[str, float]
    """Percentages of `self` by tier name, to one decimal. A call tree may omit a tier."""
    total_tiers: dict[str, float]


class Table(NamedTuple):
    context: int
    """In the order printed, which need not be the JSON's."""
    samples: int
    """Of the whole context."""
    thread: str | None
    """None for a call tree, where the threads follow each other with no heading."""
    rows: list[Row]


def read_report(path):
    tables, context, previous, thread, tiers = [], -1, "", None, []
    for line in path.read_text(encoding="utf-8").splitlines():
        if heading := _HEADING.match(line):
            context, (samples, period) = context + 1, map(int, heading.groups())
        elif line.startswith(" Name ") and "Total Time" in line:
            thread = None if previous.startswith("---") else previous
            tiers = list(dict.fromkeys(re.findall(r"\bT(\d+)\b", line)))
            tables.append(Table(context, samples, thread, []))
        elif row := _ROW.fullmatch(line):
            tables[-1].rows.append(_row(*row.groups(), tiers, period))
        previous = line
    return tables


def _row(restart, indent, name, total, total_shares, own, own_shares, location, tiers, period):
    def shares(text):
        return dict(zip(tiers, map(float, re.findall(r"[\d.]+", text)), strict=True))

    place = _LOCATION.fullmatch(location)
    return Row(
        name,
        *((place[1], int(place[2]), int(place[3] or place[2])) if place else (None,) * 3),
        int(restart or 0) + len(indent),
        int(own) // period,
        int(total) // period,
        shares(own_shares),
        shares(total_shares),
    )
