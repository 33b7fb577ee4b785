"""`--print-instructions-sizes-to`: the machine code of each function and stub."""

import msgspec

from proflens.formats import json_input
from proflens.formats.dart.assembly import size_profile, sizes_of, with_trace
from proflens.formats.dart.names import Cleaner, add_library, split_functions
from proflens.formats.options import ReadOptions
from proflens.formats.stream import Stream
from proflens.model.profile import ProfileData
from proflens.model.size import STUBS, UnitBuilder
from proflens.model.tables import Tag


class _Code(msgspec.Struct, gc=False, rename={"name": "n", "size": "s", "uri": "l", "owner": "c"}):
    name: str
    size: int
    uri: str | None = None
    owner: str = ""


def read(stream: Stream, options: ReadOptions) -> ProfileData:
    entries = json_input.decode(stream.read_all(), list[_Code], "a list of instruction sizes")
    cleaner, units = Cleaner(options, (entry.uri for entry in entries)), UnitBuilder()
    cleaner.check_fits((entry.uri for entry in entries), (entry.name for entry in entries))
    classes: dict[tuple[str, str], int] = {}
    owners = []
    for entry in entries:
        name = cleaner.name(entry.name)
        if entry.uri is None:
            owners.append(units.child(STUBS, name, Tag.FUNCTION))
            continue
        if (unit := classes.get((entry.uri, entry.owner))) is None:
            library = add_library(units, cleaner.library(entry.uri))
            unit = units.child(library, cleaner.name(entry.owner), Tag.CLASS)
            classes[entry.uri, entry.owner] = unit
        for part in split_functions(name):
            unit = units.child(unit, part, Tag.FUNCTION)
        owners.append(unit)
    sizes = sizes_of([entry.size for entry in entries])
    profile = size_profile(
        "dart-instructions",
        "machine code only",
        units.finish(),
        owners,
        sizes,
        details=cleaner.details,
    )
    return with_trace(profile, options)
