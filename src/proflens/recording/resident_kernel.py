"""Notes how much of the process is in memory, whoever allocated it. Compiled."""

import os

import cython
from cython.cimports.libc.stdio import sscanf
from cython.cimports.proflens.recording.journal_kernel import Journal, Recorder
from cython.cimports.proflens.recording.system import lock, now, read_start, unlock
from cython.cimports.proflens.wire.buffer import Buffer, put_int, release

from proflens.wire.container import Section

_PERIOD = 20_000_000
_RESIDENT = cython.declare(cython.int, Section.RESIDENT)
_PAGE = cython.declare(cython.longlong, os.sysconf("SC_PAGE_SIZE"))


@cython.final
@cython.cclass
class ResidentRecorder(Recorder):
    _points: Buffer
    _last_pages: cython.longlong

    def __init__(self, journal: Journal) -> None:
        super().__init__(journal)
        self.period, self._last_pages = _PERIOD, 0

    def __dealloc__(self) -> None:
        release(cython.address(self._points))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def tick(self) -> cython.void:
        text = cython.declare(cython.char[64])
        pages: cython.longlong = self._last_pages
        if read_start(b"/proc/self/statm", text, cython.sizeof(text)):
            sscanf(text, b"%*s %lld", cython.address(pages))
        if pages != self._last_pages:
            self._last_pages = pages
            lock(cython.address(self.mutex))
            put_int(cython.address(self._points), now() - self.journal.origin, 8)
            put_int(cython.address(self._points), pages * _PAGE, 8)
            unlock(cython.address(self.mutex))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def drain(self) -> cython.void:
        self.journal.put_section(_RESIDENT, 0, cython.address(self._points))
