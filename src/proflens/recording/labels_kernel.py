"""Says which zones were open when a sample was taken. Compiled; needs no GIL."""

import cython
from cython.cimports.proflens.recording.system import Address
from cython.cimports.proflens.recording.table import Table, discard, look_up, remember
from cython.cimports.proflens.recording.tracks_kernel import ZoneRecorder
from cython.cimports.proflens.wire.buffer import Buffer, digest, put, put_int, release


class Labels:
    """Numbers paths of zones from 1, and adds each new one to `records`. 0 is outside any zone."""

    records: Buffer
    _names: Buffer
    _numbers: Table

    def __init__(self, zones: ZoneRecorder | None) -> None:
        self._zones, self._count = zones, 0

    def __dealloc__(self) -> None:
        release(cython.address(self.records))
        release(cython.address(self._names))
        discard(cython.address(self._numbers))

    def current(self, thread: cython.int, context: Address) -> cython.int:
        """The thread's zones, and then those of the task that it is running."""
        if self._zones is None:
            return 0
        self._names.size = 0
        self._zones.put_open_names(thread, cython.address(self._names))
        self._zones.put_open_names(cython.cast(cython.size_t, context), cython.address(self._names))
        self.records.failed |= self._names.failed
        if self._names.size == 0:
            return 0
        key: cython.ulonglong = digest(self._names.data, self._names.size)
        number: cython.longlong = look_up(cython.address(self._numbers), key)
        if number == 0:
            put_int(cython.address(self.records), self._names.size, 4)
            put(cython.address(self.records), self._names.data, self._names.size)
            number = self._count = self._count + 1
            remember(cython.address(self._numbers), key, number)
        return cython.cast(cython.int, number)
