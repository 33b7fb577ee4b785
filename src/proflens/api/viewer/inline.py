"""The viewer inside a notebook."""

import html
from typing import NamedTuple

# A notebook keeps every output in its own file.
MOST_BYTES = 1_500_000


class InlineViewer(NamedTuple):
    page: str
    height: int

    def _repr_html_(self) -> str:
        """The frame has no access to the notebook around it."""
        return (
            f'<div><iframe sandbox="allow-scripts allow-downloads allow-forms" '
            f'style="width:100%;height:{int(self.height)}px;border:1px solid #8884" '
            f'title="proflens" srcdoc="{html.escape(self.page)}"></iframe></div>'
        )

    def __repr__(self) -> str:
        return f"<proflens viewer, {len(self.page):,} bytes; it shows in a notebook>"
