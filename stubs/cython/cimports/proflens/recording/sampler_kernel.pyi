from cython.cimports.proflens.recording.table import Table
from cython.cimports.proflens.wire.buffer import Buffer

class Sample:
    time: int
    wall: int
    cpu: int
    count: int
    thread: int
    node: int
    label: int
    def __getitem__(self, zero: int) -> Sample: ...

class Watched:
    last: Sample
    clock: int
    recent_cpu: float
    recent_wall: float
    batch: int
    offset: int

class Round:
    watched: Buffer
    end_of_thread: Table
