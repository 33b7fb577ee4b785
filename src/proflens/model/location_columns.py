"""The table of locations as plain named columns, to be joined to others or saved."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

from numpy.typing import NDArray

from proflens.model.arrays import slices_of
from proflens.model.tables import Category, Locations

OWNER = "owner:"
"""Starts the name of an owner's column."""
NEEDED_TEXTS = ("name", "file")
NEEDED_NUMBERS = ("line", "column", "end_column", "tag", "is_library")
CHARACTERS = ("first_character", "last_character")


def text_columns(locations: Locations) -> dict[str, Category]:
    texts = {"name": locations.name, "file": locations.file}
    if locations.unit_names is not None:
        texts["unit_name"] = Category.of(locations.unit_names)
    if locations.search_text:
        texts["search_text"] = locations.search_text
    return texts | {OWNER + name: column for name, column in locations.owners.items()}


def number_columns(locations: Locations) -> dict[str, NDArray[Any]]:
    names = (*NEEDED_NUMBERS, "end_line", "function_line")
    numbers = {name: column for name in names if (column := getattr(locations, name)) is not None}
    return numbers | dict(zip(CHARACTERS, locations.characters or (), strict=False))


def locations_from(
    texts: Mapping[str, list[str]], numbers: Mapping[str, NDArray[Any]]
) -> Locations:
    """`texts` have one for each row."""
    names = ["name", *(name for name in texts if name.startswith(OWNER))]
    if "unit_name" in texts:
        # A unit's owners are units too, and have the codes of their names.
        codes, shared = Category.of(chain.from_iterable(texts[name] for name in names))
        parts = slices_of([len(texts[name]) for name in names])
        name, *owners = (Category(codes[rows], shared) for rows in parts)
    else:
        name, *owners = (Category.of(texts[name]) for name in names)
    first, last = map(numbers.get, CHARACTERS)
    return Locations(
        name,
        Category.of(texts["file"]),
        numbers["line"],
        numbers["column"],
        numbers["end_column"],
        numbers["tag"],
        numbers["is_library"] != 0,
        {key.removeprefix(OWNER): owner for key, owner in zip(names[1:], owners, strict=True)},
        texts.get("unit_name"),
        Category.of(texts["search_text"]) if "search_text" in texts else None,
        numbers.get("end_line"),
        numbers.get("function_line"),
        None if first is None or last is None else (first, last),
    )
