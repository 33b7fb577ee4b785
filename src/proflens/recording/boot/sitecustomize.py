"""Joins a recording as Python starts, and then gives way to the real `sitecustomize`.

Any Python may meet this file on its path, so it must parse on old ones and need nothing installed.
"""

import os
import sys


def _join(folder):
    # type: (str) -> None
    from importlib import import_module, util

    loaded = set(sys.modules)
    package = os.path.dirname(os.path.dirname(folder))
    spec = util.spec_from_file_location("proflens", os.path.join(package, "__init__.py"))
    assert spec and spec.loader
    sys.modules["proflens"] = util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["proflens"])
    try:
        import_module("proflens.api.recording").join_inherited()
    except ImportError as error:
        # A subinterpreter starts up too, inside a process that has joined already.
        if "interpreter" not in str(error).lower():
            raise
    _forget_shadowed(set(sys.modules) - loaded)


def _forget_shadowed(names):
    # type: (set[str]) -> None
    """A `numbers.py` beside the program must still be what `import numbers` finds."""
    first = sys.argv[0]
    home = "" if first in ("", "-", "-c", "-m") else os.path.realpath(first)
    home = home if os.path.isdir(home) else os.path.dirname(home)
    for name in names:
        top = name.partition(".")[0]
        own = (os.path.join(home, top + ".py"), os.path.join(home, top, "__init__.py"))
        if top != "proflens" and any(map(os.path.exists, own)):
            del sys.modules[name]


def _start():
    # type: () -> None
    folder = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    sys.path_importer_cache.pop(folder, None)
    python, _, first_process = os.environ.get("PROFLENS_RECORDED_PYTHON", "").partition(" ")
    own = "%d.%d%s" % (sys.version_info[0], sys.version_info[1], getattr(sys, "abiflags", ""))
    if python == own and sys.implementation.name == "cpython":
        _join(folder)
    elif first_process == str(os.getpid()):
        sys.stderr.write(
            "error: this program runs on Python %s, and proflens is installed for %s; "
            "install proflens beside the program\n" % (own, python)
        )
        os._exit(2)


_start()
_stand_in = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as error:
    if "sitecustomize" not in str(error):
        raise
    # The import that is running needs to find something there.
    sys.modules["sitecustomize"] = _stand_in
