from typing import Any, TypeAlias

from proflens.wire.memtrace_kernel import TraceEncoder as TraceEncoder

BUCKETS: int
Codes: TypeAlias = Any

class Cache:
    code: list[int]
    successor: list[int]
