"""What an OCaml location's names say: its module, and whether it is the user's own code."""

import re
from collections.abc import Iterable

import numpy as np

from proflens.model.arrays import constant, number_rows
from proflens.model.tables import NO_STACK, Category, Locations, Tag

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
    functions, files, *spans = zip((NO_STACK, "", 0, 0, 0), *places, strict=True)
    name = Category.of(function or file for function, file in zip(functions, files, strict=True))
    file = Category.of(files)
    function_of_row, examples = number_rows(name.codes, file.codes)
    # Row 0 is its own example, as numbering keeps the first of equal rows.
    origins = [_origin(functions[row], files[row]) if row else ("", False) for row in examples]
    module = Category.of(module for module, _ in origins)
    line, column, end_column = np.array(spans, np.int32)
    return Locations(
        name=name,
        file=file,
        line=line,
        column=column,
        end_column=end_column,
        tag=constant(Tag.LINE, len(line)),
        is_library=np.array([is_library for _, is_library in origins])[function_of_row],
        owners={"module": Category(module.codes[function_of_row], module.names)},
    )


def _origin(function: str, file: str) -> tuple[str, bool]:
    if function in _NAMELESS:
        stem = file.replace("\\", "/").rpartition("/")[2].partition(".")[0]
        module = stem[:1].upper() + stem[1:]
        is_known = _LIBRARY_FILE.fullmatch(file)
    else:
        module = function.partition(".")[0]
        is_known = _LIBRARY_MODULE.fullmatch(module)
    return module, bool(is_known or _LIBRARY_FOLDER.search(file))
