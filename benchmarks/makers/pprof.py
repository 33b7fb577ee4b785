"""A CPU profile as Go's runtime writes it: locations as they are first met, and strings last."""

import gzip
import random
from functools import cache
from pathlib import Path

from benchmarks.makers.call_stacks import FUNCTIONS, call_stacks, function_of

_PERIOD = 10_000_000


def make_pprof(path: Path, megabytes: float) -> None:
    """The size is that before compression."""
    rng, out, strings = random.Random(1), bytearray(), {"": 0}
    locations: dict[int, bytes] = {}
    functions: dict[int, int] = {}

    def text(value: str) -> int:
        return strings.setdefault(value, len(strings))

    def line(function: int, number: int) -> bytes:
        if function not in functions:
            functions[function] = len(functions) + 1
            package = f"example.com/shop/part{function // 400}"
            name = text(f"{package}.(*Service{function // 12}).handle{function}")
            file = text(f"/src/{package}/file{function // 40}.go")
            out.extend(_message(5, _numbers(functions[function], name, name, file, number)))
        return _message(4, _numbers(functions[function], number))

    def add_location(site: int) -> None:
        lines = line(function_of(site), site % 40 * 20 + site // FUNCTIONS + 1)
        if site % 5 == 0:
            lines = line(function_of(site * 31), 7) + lines
        out.extend(_message(4, _numbers(len(locations) + 1, 1, 0x401000 + 24 * site) + lines))
        locations[site] = _varint(len(locations) + 1)

    cpu = _numbers(text("cpu"), text("nanoseconds"))
    out += _message(1, _numbers(text("samples"), text("count"))) + _message(1, cpu)
    out += _message(11, cpu) + _numbers(1_800_000_000 * 10**9, 3600 * 10**9, first=9)
    out += _numbers(_PERIOD, first=12)
    labels = [_message(3, _numbers(text("route"), text(f"/api/{n}"))) for n in range(40)]
    for stack in call_stacks(rng):
        for site in stack:
            if site not in locations:
                add_location(site)
        count = int(rng.paretovariate(1.2))
        values = b"\x10" + _varint(count) + b"\x10" + _varint(count * _PERIOD)
        ids = _message(1, b"".join(map(locations.__getitem__, reversed(stack))))
        out += _message(2, values + ids + rng.choice(labels))
        if len(out) + 45 * len(strings) >= megabytes * 1e6:
            break
    out += _message(3, _numbers(1, 0x400000, 0x900000, 0, text("/srv/shop"), 0, 1))
    out += b"".join(_message(6, value.encode()) for value in strings)
    path.write_bytes(gzip.compress(out, 1, mtime=0))


@cache
def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def _numbers(*values: int, first: int = 1) -> bytes:
    return b"".join(_varint(field << 3) + _varint(v) for field, v in enumerate(values, first))


def _message(field: int, content: bytes) -> bytes:
    return _varint(field << 3 | 2) + _varint(len(content)) + content
