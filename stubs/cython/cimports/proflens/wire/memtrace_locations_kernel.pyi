from typing import Any, TypeAlias

from proflens.wire.memtrace_locations_kernel import LocationEncoder as LocationEncoder

SPELLED_OUT: int
StoredFramePointer: TypeAlias = Any
CodePointer: TypeAlias = Any

class Name:
    digest: int
    offset: int
    size: int

class StoredFrame:
    position: int
    file: Name
    function: Name

class Code:
    first_frame: int
    frames: int
    size: int
    bucket: int

class Recent:
    digest: list[int]
    owns: list[int]
    count: int
