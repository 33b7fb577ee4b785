"""Tables as other programs get them: named columns of numbers or text."""

from collections.abc import Container
from typing import Any, NamedTuple

from numpy.typing import NDArray

from proflens.model.tables import Category


class Nullable(NamedTuple):
    """A column in which one value stands for NULL."""

    values: NDArray[Any] | Category
    missing: int | str


Column = NDArray[Any] | Category | Nullable
Columns = dict[str, Column]


def unused_name(name: str, taken: Container[str]) -> str:
    """`taken` is in lower case, as SQL does not tell cases apart."""
    name = name.encode(errors="replace").decode().replace("\0", " ") or "_"
    while name.lower() in taken:
        name += "_"
    return name
