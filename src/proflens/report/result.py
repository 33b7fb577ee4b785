"""What lets a result show itself: in a terminal, a notebook or a file."""

from abc import ABC, abstractmethod
from typing import Any

from proflens.model.problems import Problem
from proflens.report import machine, terminal
from proflens.report.document import Document, line
from proflens.report.machine import Data


class Result(ABC):
    problems: tuple[Problem, ...]

    @abstractmethod
    def _document(self) -> Document: ...

    @abstractmethod
    def _data(self) -> Data: ...

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints, as plain values."""
        plain: dict[str, Any] = machine.to_plain(self)
        return plain

    def to_json(self) -> str:
        return machine.to_json(self)

    def to_csv(self) -> str:
        return machine.to_csv(self._data())

    def to_text(self, width: int | None = None, colour: bool = False, problems: bool = True) -> str:
        return terminal.render(self._with_warnings(problems), width, colour)

    def to_markdown(self) -> str:
        from proflens.report.markup import to_markdown

        return to_markdown(self._with_warnings(problems=True))

    def to_html(self) -> str:
        from proflens.report.markup import to_html

        return to_html(self._with_warnings(problems=True))

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return self.to_html()

    def _with_warnings(self, problems: bool) -> Document:
        warnings = [line(f"Warning: {p.message}", "warning") for p in self.problems if problems]
        return [*self._document(), *warnings]
