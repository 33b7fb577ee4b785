"""Writes a result for other programs: JSON and CSV."""

import dataclasses
import io
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from proflens.report.document import printable

_FORMULA_STARTS = ("=", "+", "-", "@")
_PLAIN = (str, int, float, bool, type(None))


class Data(NamedTuple):
    """A result's rows with their exact values, for CSV."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]


def to_plain(value: Any) -> Any:
    """Dictionaries, lists, strings and numbers."""
    if type(value) in _PLAIN:
        return value
    if hasattr(value, "tolist"):
        return value.tolist()
    if dataclasses.is_dataclass(value):
        return {f.name: to_plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if hasattr(value, "_fields"):
        return dict(zip(value._fields, map(to_plain, value), strict=True))
    if isinstance(value, Mapping):
        return {key: to_plain(item) for key, item in value.items()}
    return list(map(to_plain, value)) if isinstance(value, tuple | list) else str(value)


def to_json(result: object) -> str:
    import json

    return json.dumps(to_plain(result))


def to_csv(data: Data) -> str:
    import csv

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(map(_inert, row) for row in (data.columns, *data.rows))
    return text.getvalue()


def _inert(value: object) -> object:
    """A spreadsheet would run a name like `=cmd|...` as a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
