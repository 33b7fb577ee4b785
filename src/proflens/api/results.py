"""Results that can also show themselves: in a terminal, a notebook or a file."""

from typing import Any, ClassVar, Protocol

from proflens.analysis import diff, leaks, rank, summary, timeline, tree
from proflens.model.problems import Problem
from proflens.report import machine, terminal
from proflens.report.document import Document, line
from proflens.report.views import diff as diff_view
from proflens.report.views import info as info_view
from proflens.report.views import leaks as leaks_view
from proflens.report.views import timeline as timeline_view
from proflens.report.views import top as top_view
from proflens.report.views import tree as tree_view
from proflens.report.views.common import Data


class _View(Protocol):
    def document(self, result: Any, /) -> Document: ...
    def data(self, result: Any, /) -> Data: ...


class Result:
    _view: ClassVar[_View]
    problems: tuple[Problem, ...]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints, as plain values."""
        plain: dict[str, Any] = machine.to_plain(self)
        return plain

    def to_json(self) -> str:
        return machine.to_json(self)

    def to_csv(self) -> str:
        return machine.to_csv(self._view.data(self))

    def to_text(self, width: int | None = None, colour: bool = False, problems: bool = True) -> str:
        return terminal.render(self._document(problems), width, colour)

    def to_markdown(self) -> str:
        from proflens.report.markup import to_markdown

        return to_markdown(self._document(problems=True))

    def to_html(self) -> str:
        from proflens.report.markup import to_html

        return to_html(self._document(problems=True))

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return self.to_html()

    def _document(self, problems: bool) -> Document:
        warnings = [line(f"Warning: {p.message}", "warning") for p in self.problems if problems]
        return [*self._view.document(self), *warnings]


class Info(summary.Info, Result):
    _view = info_view


class Top(rank.Top, Result):
    _view = top_view


class Tree(tree.Tree, Result):
    _view = tree_view


class Timeline(timeline.Timeline, Result):
    _view = timeline_view


class Leaks(leaks.Leaks, Result):
    _view = leaks_view


class Diff(diff.Diff, Result):
    _view = diff_view
