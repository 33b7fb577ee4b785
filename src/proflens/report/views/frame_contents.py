"""Lays out what ran and what was allocated in a frame."""

from proflens.analysis.zones.frame_contents import Costs, FrameContents
from proflens.report import units
from proflens.report.document import Block, Column, Line, Table, Text
from proflens.report.views.common import estimate, note, place, subject


def in_brief(contents: FrameContents | None) -> list[Text]:
    """The largest of each, for a list of frames."""
    texts = []
    functions, allocations = contents or (None, None)
    if functions and functions.rows:
        row = functions.rows[0]
        evidence = f"{row.samples:,} of {_samples(functions)}"
        texts.append(
            Text(f"hottest: {row.name} ({evidence})", "dim" if functions.few_samples else "")
        )
    if allocations and allocations.rows:
        row = allocations.rows[0]
        amounts = f"{units.size(row.amount)} of about {units.size(allocations.total)}"
        doubt = f", {_samples(allocations)}" * allocations.few_samples
        texts.append(Text(f"allocates: {row.name} ({amounts}{doubt})", "dim" if doubt else ""))
    return texts


def in_full(contents: FrameContents | None) -> list[Block]:
    functions, allocations = contents or (None, None)
    return [
        *_table(functions, "Hottest functions", "Function", "a shorter --period"),
        *_table(allocations, "Biggest allocations", "Line", "a smaller --sample-every"),
    ]


def _samples(costs: Costs) -> str:
    return "only " * costs.few_samples + units.count(costs.samples, "sample")


def _table(costs: Costs | None, title: str, noun: str, remedy: str) -> list[Block]:
    if costs is None:
        return []
    if not costs.samples:
        return [Line(), note(f"{title}: no sample fell in this frame; record with {remedy}.")]
    columns = [Column("Self"), Column("%"), Column("Samples", expendable=1)]
    rows = [
        [
            Text(units.amount(row.amount, costs.unit), "strong"),
            Text(units.percent(row.amount, costs.total)),
            Text(f"{row.samples:,}"),
            Text(row.name),
            place(row),
        ]
        for row in costs.rows
    ]
    doubt = note(f"With {_samples(costs)}, this is a hint; for more, record with {remedy}.")
    return [
        Line(),
        subject(title, (), estimate(costs.total, costs.error, costs.unit)),
        Table([*columns, Column(noun, "name"), Column("File", "place")], rows),
        *[doubt] * costs.few_samples,
    ]
