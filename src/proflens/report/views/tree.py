from itertools import pairwise

from proflens.analysis.tree import Node, TierNode, TreeValues
from proflens.report import units
from proflens.report.document import Bar, Column, Document, Table, Text
from proflens.report.machine import Data
from proflens.report.result import Result
from proflens.report.views.common import (
    estimate,
    guides,
    heading,
    metric_title,
    note,
    nothing,
    place,
    place_column,
    shown_name,
    subject,
)
from proflens.report.views.tiers import TierColumns, with_tier_columns


class Tree(TreeValues, Result):
    """The heaviest rows of a call tree."""

    def _document(self) -> Document:
        return _lay_out(self)

    def _data(self) -> Data:
        if self.tiers:
            return with_tier_columns(TierNode._fields, self.rows, self.tiers)
        return Data(Node._fields, self.rows)


def _lay_out(tree: Tree) -> Document:
    total = estimate(tree.total, tree.error, tree.unit)
    blocks = [*heading(tree), subject(_describe(tree), tree.filters, total)]
    if not tree.rows:
        return [
            *blocks,
            nothing(tree.filters) if not tree.total else note("Every row is too small."),
        ]
    own_tiers, total_tiers = (TierColumns(tree.rows, f"{side}_tiers") for side in ("self", "total"))
    table = Table(
        [
            Column("Total"),
            Column("%", expendable=1),
            Column("Error", expendable=3),
            *total_tiers.columns(expendable=4),
            Column("", "bar", expendable=5),
            Column("Self", expendable=2),
            *own_tiers.columns(expendable=2),
            Column(tree.by.capitalize(), "name"),
            place_column(tree.rows),
        ],
        [
            [
                Text(units.amount(row.total, tree.unit), "strong"),
                Text(units.percent(row.total, tree.total)),
                Text(units.error(row.total_error, row.total), "dim"),
                *total_tiers.cells(row),
                Bar(row.total / tree.total),
                Text(units.amount(row.self, tree.unit) if row.self and not tree.inverted else ""),
                *own_tiers.cells(row),
                Text(_name_of(row, tree), prefix=guide),
                place(row),
            ]
            for row, guide in zip(tree.rows, guides(tree.rows), strict=True)
        ],
    )
    blocks.append(table)
    if sum(a.name == b.name for a, b in pairwise(tree.rows)) > len(tree.rows) / 4:
        blocks.append(note("--collapse-recursion shows each function once in a stack."))
    if not tree.complete:
        blocks.append(note("Only the heaviest rows are shown; -n sets how many."))
    return blocks


def _describe(tree: Tree) -> str:
    if tree.function:
        direction = f"{'callers' if tree.inverted else 'callees'} of {tree.function}"
    else:
        direction = "from each site up to its callers" if tree.inverted else "top down"
    return f"{metric_title(tree.metric)}, {direction}"


def _name_of(row: Node | TierNode, tree: Tree) -> str:
    """A unit inside another need not repeat its name."""
    if tree.profile.kind == "size" and row.parent is not None:
        for joint in ("::", ".", "/"):
            if row.name.startswith(outer := tree.rows[row.parent].name + joint):
                return row.name.removeprefix(outer) or "::"
    return shown_name(row.name)
