"""Turns pprof's locations, each of which may hold several inlined calls, into ours."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from proflens.formats.pprof.messages import File, Table
from proflens.formats.pprof.schema import Function, Line, Location, Mapping, Profile
from proflens.model.arrays import Indices, Integers, constant, number_rows
from proflens.model.places import guess_libraries
from proflens.model.tables import NO_STACK, UNKNOWN_FRAME, Category, Locations, Tag

_ADDRESSES = (1 << 64) - 1


class Calls(NamedTuple):
    """What each of the file's locations stands for. The last is for ids that are not defined."""

    places: Indices
    """Our locations, innermost first within each of the file's."""
    outermost: Indices
    """An index into `places`."""
    depth: Indices


def read_locations(file: File, table: Table) -> tuple[Locations, Calls]:
    ends, lines = table.messages.inner(Location.LINE)
    listed = np.diff(ends, prepend=0, append=len(lines))
    # A location that lists no line gets an empty one.
    depth = np.maximum(listed, 1)
    owner = np.repeat(np.arange(len(depth)), depth)
    columns = np.zeros((3, len(owner)), np.int64)
    columns[:, listed[owner] > 0] = lines.scalars(Line.FUNCTION_ID, Line.LINE, Line.COLUMN)
    line, column = np.clip(columns[1:], 0, 2**31 - 1).astype(np.int32)

    functions, mappings = Table(file.all(Profile.FUNCTION)), Table(file.all(Profile.MAPPING))
    function = functions.rows(columns[0])
    if np.any((function == len(functions)) & (columns[0] != 0)):
        file.problems.add("unknown-location", "a location is in a function that is never defined")
    name, system_name, source = (
        file.string_rows(indices)[function]
        for indices in functions.columns(Function.NAME, Function.SYSTEM_NAME, Function.FILE)
    )
    (start_line,) = functions.columns(Function.START_LINE)
    line, tag = _lines_and_tags(line, np.clip(start_line, 0, 2**31 - 1).astype(np.int32)[function])
    mapping_id, address = table.columns(Location.MAPPING_ID, Location.ADDRESS)
    mapping = mappings.rows(mapping_id)[owner]
    start, offset, binary = mappings.columns(Mapping.START, Mapping.OFFSET, Mapping.FILE)
    binary = file.string_rows(binary)[mapping]

    is_empty = file.is_empty
    name = np.where(is_empty[name], system_name, name)
    bare = np.flatnonzero(is_empty[name])
    in_binary = (address[owner] + (offset - start)[mapping] * ~is_empty[binary])[bare]
    addresses = map(
        _address_name, file.texts(binary[bare] * ~is_empty[binary[bare]]), in_binary.tolist()
    )
    texts = [*file.strings, *addresses]
    name[bare] = len(file.strings) + np.arange(len(bare))
    source[bare] = np.where(is_empty[source[bare]], binary[bare], source[bare])

    names, files, binaries = (
        _category(first, texts, rows)
        for first, rows in ((NO_STACK, name), ("", source), ("", binary))
    )
    line, column, tag = (np.append(np.int32(0), numbers) for numbers in (line, column, tag))
    # Sorting takes a pass for each column, so two share one.
    pairs = (names.codes, files.codes), (line, column), (tag, binaries.codes)
    places, rows = number_rows(*(high.astype(np.int64) << 32 | low for high, low in pairs))
    names, files, binaries = (Category(c.codes[rows], c.names) for c in (names, files, binaries))
    zero = constant(0, len(rows))
    locations = Locations(
        names,
        files,
        line[rows],
        column[rows],
        zero,
        tag[rows],
        guess_libraries(names, files),
        {"module": binaries} if len(binaries.names) > 1 else {},
    )
    return locations, Calls(
        places[1:], (np.cumsum(depth) - 1).astype(np.int32), depth.astype(np.int32)
    )


def _lines_and_tags(line: Indices, start_line: Indices) -> tuple[Indices, Indices]:
    """In a file that knows no line but the first of each function, those tell namesakes apart."""
    is_function = start_line > 0
    if np.any(is_function & (line != 0) & (line != start_line)):
        return line, constant(Tag.LINE, len(line))
    tag = np.where(is_function, Tag.FUNCTION, Tag.LINE).astype(np.int32)
    return np.where(is_function, start_line, line), tag


def _address_name(binary: str, address: int) -> str:
    """An address within the binary, unlike one in memory, is the same in the next run."""
    text = f"{address & _ADDRESSES:#x}"
    if binary:
        return f"{binary.rpartition('/')[2]}+{text}"
    return text if address else UNKNOWN_FRAME


def _category(first: str, texts: list[str], rows: Integers) -> Category:
    """`first`, and then the texts at these rows."""
    used = np.flatnonzero(np.bincount(rows))
    names: Sequence[str] = [first, *map(texts.__getitem__, used.tolist())]
    codes: NDArray[Any] = np.arange(len(names))
    # A table of strings seldom repeats one, and finding that out is quicker than numbering them.
    if len(set(names)) < len(names):
        codes, names = Category.of(names)
    code_of = np.zeros(len(texts), np.int32)
    code_of[used] = codes[1:]
    return Category(np.append(np.int32(0), code_of[rows]), names)
