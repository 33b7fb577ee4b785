"""The memory tracer's three tables of allocation counts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from proflens.formats.options import ReadOptions
from proflens.formats.stream import Stream
from proflens.formats.truffle.document import LARGEST_SUM, UNKNOWN_NAME
from proflens.formats.truffle.output import Output, Table, note_unread
from proflens.model import limits
from proflens.model.arrays import Indices, constant
from proflens.model.errors import InputError
from proflens.model.places import Place, locations_of
from proflens.model.problems import ProblemLog
from proflens.model.profile import Metric, Noise, ProfileData
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import Category, Events, Locations, Source, Tag

_ALLOCATIONS = Metric(
    "allocations", "count", Noise.EXACT, "allocations", scaled=False, in_headline=True
)
# A name may hold any character, so a row is split where its counts are.
_COUNT = r"\| *+(\d{1,18}) ++[^ |%]{1,8}%"
_LAYOUTS = {
    "Type|Count": ("typehistogram", re.compile(_COUNT + "()$")),
    "Name|SelfCount|TotalCount|Location": (
        "histogram",
        re.compile(rf"{_COUNT} \|[^|]*+\| ?(.*)"),
    ),
    "Name|TotalCount|SelfCount|Location": (
        "calltree",
        re.compile(rf"\| *+\d++ ++[^ |%]++% {_COUNT} \| ?(.*)"),
    ),
}
_SPAN = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?:(\d{1,9})(?:-(\d{1,9}))?")
_RULE = "-----"
_MOST_HEADING_LINES = 16


class _Row(NamedTuple):
    name: str
    location: str
    indent: int
    allocations: int


class _Element(NamedTuple):
    place: Place
    first_character: int = -1
    last_character: int = -1


def read(stream: Stream, options: ReadOptions) -> ProfileData:
    output, profile = Output(stream), None
    for report in output.reports():
        if profile is None and isinstance(report, Table):
            profile = _read_table(output, report.total, stream.problems)
        else:
            note_unread(report, stream.problems)
    if profile is None:
        raise InputError("not the output of Truffle's memory tracer: its heading is missing")
    return profile


def _read_table(output: Output, total: int, problems: ProblemLog) -> ProfileData:
    lines = output.lines()
    headings = (line for _, line in zip(range(_MOST_HEADING_LINES), lines, strict=False))
    layouts = (_LAYOUTS.get(line.replace(" ", "")) for line in headings)
    layout = next(filter(None, layouts), None)
    if layout is None:
        raise InputError("the memory tracer's table is cut short, or has unknown columns")
    table, counts = layout
    rows = list(_rows(lines, counts, output, problems))
    counted = sum(row.allocations for row in rows)
    if counted > LARGEST_SUM:
        raise InputError("the numbers of allocations are too large to be counts")
    if counted != total and not problems.summary():
        problems.add("counts", f"the rows hold {counted:,} of the {total:,} allocations")
    weights = {"allocations": np.array([row.allocations for row in rows], np.int64)}
    zeros, builder = constant(0, len(rows)), StackBuilder(len(rows))
    categories, metric = {}, _ALLOCATIONS
    locations, location = _locations(rows)
    if table == "calltree":
        nodes = np.arange(1, len(rows) + 1, dtype=np.int32)
        stack = builder.add_from_tree(_parents(rows), np.insert(location, 0, 0), nodes, zeros)
    else:
        # Without callers, the cost of a hidden row has nowhere to go.
        metric = metric._replace(is_inherited=False)
        stack = builder.add_children(zeros, location)
    if table == "typehistogram":
        categories["type"] = Category.of(row.name for row in rows)
        metric = metric._replace(groupings=("type", "name", "function"))
    return ProfileData(
        "truffle-memtracer",
        "samples",
        locations,
        builder.stacks(stack),
        Events(stack, weights, zeros, categories=categories),
        (Source("memtracer"),),
        (metric,),
        details={"tool": "memtracer", "table": table, "rows": len(rows)},
    )


def _rows(
    lines: Iterator[str], counts: re.Pattern[str], output: Output, problems: ProblemLog
) -> Iterator[_Row]:
    """Those between the rule below the columns' names and the next one."""
    rules = 0
    for line in lines:
        if line.startswith(_RULE):
            rules += 1
            if rules == 2:
                return
        elif found := counts.search(line):
            name = line[: found.start()].lstrip(" ")
            yield _Row(name.rstrip(), found[2], found.start() - len(name), int(found[1]))
        elif line:
            problems.add(
                "damaged", "a line is no row of the table, which ends there", output.offset
            )
            return
    if not output.rest_of_window().startswith(_RULE.encode()):
        problems.add("truncated", "the table is cut short", output.offset)


def _parents(rows: Sequence[_Row]) -> Indices:
    """Row `i` is node `i + 1`, below the last row with a smaller indent."""
    parents, path = [0], [(-1, 0)]
    for node, row in enumerate(rows, 1):
        while path[-1][0] >= row.indent:
            path.pop()
        parents.append(path[-1][1])
        path.append((row.indent, node))
    limits.STACK_NODES.check(len(parents))
    return np.array(parents, np.int32)


def _locations(rows: Sequence[_Row]) -> tuple[Locations, Indices]:
    code_of: dict[tuple[str, str], int] = {}
    codes = [code_of.setdefault(row[:2], len(code_of) + 1) for row in rows]
    elements = [_element(*texts) for texts in code_of]
    statements = _statements(elements)
    locations = locations_of(
        [e.place._replace(tag=Tag.STATEMENT) if e in statements else e.place for e in elements]
    )
    first, last = np.array([(-1, -1), *(each[1:] for each in elements)], np.int32).T.copy()
    return replace(locations, characters=(first, last)), np.array(codes, np.int32)


def _element(name: str, location: str) -> _Element:
    file, _, span = location.rpartition("~")
    if not (found := _SPAN.fullmatch(span)):
        return _Element(Place(name, "" if location == UNKNOWN_NAME else location))
    line, end_line, first, last = found.groups()
    place = Place(name, file, int(line), end_line=int(end_line or line))
    return _Element(place, int(first), int(last or first))


def _statements(elements: Sequence[_Element]) -> set[_Element]:
    """A statement bears its function's name, and only lying inside it gives it away."""
    statements = set()
    reached: dict[tuple[str, str], int] = {}
    for element in sorted(elements, key=lambda e: (e.first_character, -e.last_character)):
        function = element.place[:2]
        if 0 <= element.last_character <= reached.get(function, -1):
            statements.add(element)
        else:
            reached[function] = element.last_character
    return statements
