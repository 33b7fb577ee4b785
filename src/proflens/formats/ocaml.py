"""What an OCaml location's names say: its module, and whether it is the user's own code."""

import re
from collections.abc import Iterable
from itertools import repeat
from operator import itemgetter, not_

import numpy as np

from proflens.model.arrays import constant
from proflens.model.tables import NO_STACK, Category, Locations, Tag
from proflens.model.texts_kernel import which

Place = tuple[str, str, int, int, int]
"""Function, file, line, column and end column."""

_NAMELESS = ("", "??")

# Traces do not say which package a module came from, so libraries are known by name: those that
# ship with OCaml, the tracer, and widely used ones. Dune wraps a library's modules as Lib__Module.
_LIBRARY_MODULE = re.compile(
    r"""
    ( Stdlib | Camlinternal[A-Z]\w* | Std_exit | Unix | UnixLabels | Str | Thread | Dynlink
    | (Memtrace | Statmemprof) \w* | Memprof_tracer
    | Base | Core | Core_kernel | Core_unix | Stdio | Sexplib0? | Bin_prot | Ppx_\w+_lib
    | Async (_kernel | _unix)? | Eio (_linux | _main | _posix | _unix)? | Domainslib
    | Lwt (_(bytes | condition | engine | io | list | main | mutex | mvar | pool | preemptive
            | process | result | seq | sequence | stream | switch | unix))?
    | (Cohttp | Conduit) (_async | _eio | _lwt | _lwt_unix)? | Logs (_fmt | _lwt)? | Fmt (_tty)?
    | Batteries | Bat[A-Z]\w* | Containers | CC[A-Z]\w* | Astring | Angstrom | Faraday | Httpaf
    | Bigstringaf | Cmdliner | Cstruct | Ctypes | Digestif | Fpath | Jsonm | MenhirLib | Mtime
    | Ptime | Re | Sedlexing | Uri | Uutf | Yojson | Z
    ) (__\w+)?
    """,
    re.VERBOSE,
)
_LIBRARY_FOLDER = re.compile(r"(^|[/\\])(\.opam|_opam|duniverse|vendor|lib[/\\]ocaml)[/\\]")
# Without function names only the file is left: the standard library's have no folder.
_LIBRARY_FILE = re.compile(
    r"""
    ( arg | array | atomic | bigarray | bool | buffer | bytes | camlinternal\w+ | char | complex
    | digest | domain | dynarray | effect | either | ephemeron | filename | float | format | fun
    | gc | genlex | hashtbl | in_channel | int | int32 | int64 | lazy | lexing | list | map
    | marshal | nativeint | obj | option | out_channel | parsing | pervasives | printexc | printf
    | queue | random | result | scanf | seq | set | stack | std_exit | stdlib | stream | string
    | sys | uchar | unix | weak | (.*/)?(memthol | memtrace | memprof_tracer | menhirLib)
    ) \.ml
    """,
    re.VERBOSE,
)


def ocaml_locations(places: Iterable[Place]) -> Locations:
    """The table whose rows from 1 on are `places`. One without a name is named after its file."""
    rows = [(NO_STACK, "", 0, 0, 0), *places]
    functions, files, *spans = (list(map(itemgetter(part), rows)) for part in range(5))
    is_unnamed = which(not_, functions)
    name = Category.of(np.where(is_unnamed, np.array(files, object), np.array(functions, object)))
    file = Category.of(files)
    is_nameless = which(_NAMELESS.__contains__, functions)
    is_nameless[0] = False
    modules = np.array([*map(itemgetter(0), map(str.partition, functions, repeat(".")))], object)
    modules[0] = ""
    files_alone = file.take(np.flatnonzero(is_nameless)).compact()
    modules[is_nameless] = Category(
        files_alone.codes, [*map(_module_of, files_alone.names)]
    ).texts()
    module = Category.of(modules)
    is_library = which(_LIBRARY_MODULE.fullmatch, module.names)[module.codes]
    is_library[is_nameless] = which(_LIBRARY_FILE.fullmatch, files_alone.names)[files_alone.codes]
    is_library |= which(_LIBRARY_FOLDER.search, file.names)[file.codes]
    line, column, end_column = np.array(spans, np.int32)
    return Locations(
        name=name,
        file=file,
        line=line,
        column=column,
        end_column=end_column,
        tag=constant(Tag.LINE, len(line)),
        is_library=is_library,
        owners={"module": module},
    )


def _module_of(file: str) -> str:
    stem = file.replace("\\", "/").rpartition("/")[2].partition(".")[0]
    return stem[:1].upper() + stem[1:]
