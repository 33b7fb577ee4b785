"""Turns pprof's locations, each of which may hold several inlined calls, into ours."""

from typing import NamedTuple

import numpy as np

from proflens.formats.pprof.messages import File, Table
from proflens.formats.pprof.schema import Function, Line, Location, Mapping, Profile
from proflens.model.arrays import Indices, constant, number_rows
from proflens.model.places import LibraryGuesser
from proflens.model.tables import NO_STACK, UNKNOWN_FRAME, Category, Locations, Tag
from proflens.model.vocabulary import Vocabulary

_ADDRESSES = (1 << 64) - 1


class Calls(NamedTuple):
    """What each of the file's locations stands for. The last is for ids that are not defined."""

    places: Indices
    """Our locations, innermost first within each of the file's."""
    outermost: Indices
    """An index into `places`."""
    depth: Indices


class Names:
    """What is known of the names in the files that were read with it."""

    def __init__(self) -> None:
        self.functions = Vocabulary(NO_STACK)
        self.files, self.binaries = Vocabulary(""), Vocabulary("")
        self.guess_libraries = LibraryGuesser()


def read_locations(file: File, table: Table, known: Names) -> tuple[Locations, Calls]:
    ends, lines = table.messages.inner(Location.LINE)
    listed = np.diff(ends, prepend=0, append=len(lines))
    # A location that lists no line gets an empty one.
    depth = np.maximum(listed, 1)
    owner = np.repeat(np.arange(len(depth)), depth)
    columns = np.zeros((3, len(owner)), np.int64)
    is_listed = listed[owner] > 0
    for each, values in zip(columns, lines.all_scalars(Line.COLUMN), strict=True):
        each[is_listed] = values
    line, column = np.clip(columns[1:], 0, 2**31 - 1).astype(np.int32)

    functions = Table(file.all(Profile.FUNCTION), Function.START_LINE)
    mappings = Table(file.all(Profile.MAPPING), Mapping.FILE)
    function = functions.rows(columns[0])
    if np.any((function == len(functions)) & (columns[0] != 0)):
        file.problems.add("unknown-location", "a location is in a function that is never defined")
    name, system_name, source = (
        file.string_rows(indices).take(function)
        for indices in functions.columns(Function.NAME, Function.SYSTEM_NAME, Function.FILE)
    )
    (start_line,) = functions.columns(Function.START_LINE)
    line, tag = _lines_and_tags(
        line, np.clip(start_line, 0, 2**31 - 1).astype(np.int32).take(function)
    )
    mapping_id, address = table.columns(Location.MAPPING_ID, Location.ADDRESS)
    mapping = mappings.rows(mapping_id)[owner]
    start, offset, binary = mappings.columns(Mapping.START, Mapping.OFFSET, Mapping.FILE)
    binary = file.string_rows(binary).take(mapping)

    is_empty = file.is_empty
    name = np.where(is_empty[name], system_name, name)
    is_bare = is_empty[name]
    bare = is_bare.nonzero()[0]
    # Row 0 is the location of the empty stack.
    keys = np.zeros((6, 1 + len(owner)), np.int32)
    keys[0, 1:][~is_bare] = file.codes(name[~is_bare], known.functions)
    binary_of_bare = binary[bare] * ~is_empty[binary[bare]]
    in_binary = address[owner[bare]] + (offset - start)[mapping[bare]] * ~is_empty[binary[bare]]
    addresses = map(_address_name, file.texts(binary_of_bare), in_binary.tolist())
    keys[0, 1 + bare] = known.functions.codes(list(addresses))
    source[bare] = np.where(is_empty[source[bare]], binary[bare], source[bare])
    keys[1, 1:], keys[5, 1:] = file.codes(source, known.files), file.codes(binary, known.binaries)
    keys[2, 1:], keys[3, 1:], keys[4, 1:] = line, column, tag

    places, rows = number_rows(*keys)
    name, source, line, column, tag, binary = keys.take(rows, axis=1)
    names, files = Category(name, known.functions.texts), Category(source, known.files.texts)
    binaries = Category(binary, known.binaries.texts)
    zero = constant(0, len(rows))
    locations = Locations(
        names,
        files,
        line,
        column,
        zero,
        tag,
        known.guess_libraries(names, files),
        {"module": binaries} if binaries.codes.any() else {},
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
