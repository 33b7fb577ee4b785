"""What a Python location's path says: its module, and whether it is the user's own code."""

import re
from dataclasses import replace

from proflens.model.places import guess_libraries
from proflens.model.tables import Category, Locations

PYTHON = "Python"
"""The context of a memtrace trace of a Python program."""

_IMPORT_ROOT = re.compile(r".*/(?:(?:site|dist)-packages|lib(?:64)?/python[\d.t]+)/(.+)")
_FROZEN = re.compile(r"<frozen (.+)>")


def as_python(locations: Locations) -> Locations:
    module = Category.of(map(_module_of, locations.file.names))
    return replace(
        locations,
        is_library=guess_libraries(locations.name, locations.file),
        owners={"module": Category(module.codes[locations.file.codes], module.names)},
    )


def _module_of(file: str) -> str:
    if frozen := _FROZEN.fullmatch(file):
        return frozen[1]
    file = file.removesuffix(".py").removesuffix("/__init__")
    installed = _IMPORT_ROOT.fullmatch(file)
    return installed[1].replace("/", ".") if installed else file.rpartition("/")[2]
