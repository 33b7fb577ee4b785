from dataclasses import dataclass

from proflens.analysis.flame import Flame
from proflens.report.pictures import captions
from proflens.report.pictures.svg import draw


@dataclass(frozen=True, repr=False, eq=False)
class Picture:
    """A flame graph or a treemap, which shows itself in a notebook."""

    tree: Flame
    style: str
    width: int

    def to_svg(self, interactive: bool = True) -> str:
        """A whole file. If `interactive`, a browser can zoom and search in it."""
        return draw(self.tree, self.style == "treemap", self.width, interactive)

    def _repr_svg_(self) -> str:
        return self.to_svg(interactive=False)

    def __repr__(self) -> str:
        return f"<Picture: {self.style} of {captions.title(self.tree)!r}>"
