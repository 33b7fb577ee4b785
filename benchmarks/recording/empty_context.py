"""The floor for a zone: a compiled context manager whose methods do nothing."""

import cython


@cython.final
@cython.cclass
class Empty:
    @cython.binding(False)
    def __enter__(self):
        return self

    @cython.binding(False)
    def __exit__(self, kind, error, traceback, /):
        pass
