"""CPU profiles of many workers of one service, as Go's runtime writes them.

Each draws its samples from the same stacks, a few hot and many cold, and numbers its own tables.
"""

import gzip
import random
from collections import Counter
from functools import cache
from itertools import accumulate, islice
from pathlib import Path

from benchmarks.makers.call_stacks import FUNCTIONS, call_stacks, function_of
from benchmarks.makers.pprof import _PERIOD, _message, _numbers, _varint

_STACKS = 20_000
_ROUTES = 40


def make_fleet(folder: Path, files: int, samples: int) -> list[Path]:
    rng = random.Random(1)
    stacks = [(s[::-1], rng.randrange(_ROUTES)) for s in islice(call_stacks(rng), _STACKS)]
    rng.shuffle(stacks)
    popularity = list(accumulate(1 / rank for rank in range(1, _STACKS + 1)))
    paths = [folder / f"worker{number:04}.pb.gz" for number in range(files)]
    for number, path in enumerate(paths):
        counts = Counter(rng.choices(range(_STACKS), cum_weights=popularity, k=samples))
        data = _profile([(*stacks[each], count) for each, count in counts.items()], number)
        path.write_bytes(gzip.compress(data, 1, mtime=0))
    return paths


@cache
def _field(number: int, value: int) -> bytes:
    return _numbers(value, first=number)


@cache
def _names(function: int) -> tuple[str, str]:
    package = f"example.com/shop/part{function // 400}"
    name = f"{package}.(*Service{function // 12}).handle{function}"
    return name, f"/src/{package}/file{function // 40}.go"


def _profile(samples: list[tuple[list[int], int, int]], number: int) -> bytes:
    out, strings = bytearray(), {"": 0}
    locations: dict[int, bytes] = {}
    functions: dict[int, int] = {}

    def text(value: str) -> int:
        return strings.setdefault(value, len(strings))

    def line(function: int, line_number: int) -> bytes:
        if function not in functions:
            functions[function] = len(functions) + 1
            name, file = map(text, _names(function))
            fields = _field(1, len(functions)) + _field(2, name) + _field(3, name)
            out.extend(_message(5, fields + _field(4, file) + _field(5, function % 40 * 20 + 1)))
        return _message(4, _field(1, functions[function]) + _field(2, line_number))

    def add_location(site: int) -> bytes:
        lines = line(function_of(site), site % 40 * 20 + site // FUNCTIONS + 2)
        if site % 5 == 0:
            lines = line(function_of(site * 31), 7) + lines
        fields = _field(1, len(locations) + 1) + _field(2, 1) + _field(3, 0x401000 + 24 * site)
        out.extend(_message(4, fields + lines))
        locations[site] = _varint(len(locations) + 1)
        return locations[site]

    cpu = _numbers(text("cpu"), text("nanoseconds"))
    out += _message(1, _numbers(text("samples"), text("count"))) + _message(1, cpu)
    out += _message(11, cpu) + _numbers((1_800_000_000 + number) * 10**9, 30 * 10**9, first=9)
    out += _field(12, _PERIOD)
    for sites, route, count in samples:
        ids = b"".join([locations.get(site) or add_location(site) for site in sites])
        label = _message(3, _field(1, text("route")) + _field(2, text(f"/api/{route}")))
        out += _message(2, _field(2, count) + _field(2, count * _PERIOD) + _message(1, ids) + label)
    out += _message(3, _numbers(1, 0x400000, 0x900000, 0, text("/srv/shop"), 0, 1))
    return bytes(out + b"".join([_message(6, value.encode()) for value in strings]))
