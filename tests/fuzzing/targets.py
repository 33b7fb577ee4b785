"""One row for each parser. A target may raise ProflensError, and nothing else."""

import io
import json
import tarfile
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl

import pyarrow as pa

import proflens
from proflens.api.live.retaining import RetainingDecoder
from proflens.api.viewer.opening import fixed_workbench
from proflens.api.viewer.questions import answer
from proflens.cli.options import parse_series
from proflens.formats.pprof.schema import Profile
from proflens.formats.recording.py_spy import Spied, recording_of
from proflens.formats.registry import FORMATS
from proflens.formats.series_file import parse_series_file
from proflens.model.query import Query
from proflens.wire import container
from support.parquet import written
from support.pprof import field

INPUTS = Path(__file__).parent.parent / "data" / "fuzz"
_OUR_BINARIES = ("memtrace", "tharsis", "despiker", "pprof")
# Arrow and tarfile parse these bytes. What is inside has a target of its own.
_CONTAINERS = ("parquet", "memthol")
_SAMPLE_OF_KIND = {
    "heap": "memtrace",
    "size": "dart-snapshot",
    "samples": "truffle",
    "zones": "despiker",
    "recording": "recording",
}


class Target(NamedTuple):
    name: str
    parse: Callable[[bytes], object]
    is_binary: bool = False
    minutes: int = 2
    """Of a full run."""

    @property
    def folder(self):
        """With sound samples, named `seed*`, and the inputs that once showed a fault."""
        return INPUTS / self.name

    @property
    def seeds(self):
        return [path.read_bytes() for path in sorted(self.folder.glob("seed*"))]

    def read(self, data):
        """Gives None if the input is refused."""
        try:
            return self.parse(data)
        except proflens.ProflensError as error:
            assert str(error), "an error with no message"
            return None

    def exercise(self, data, questions=1):
        """The analyses have unchecked kernels too, which trust what a reader gives them."""
        profile = self.read(data)
        if isinstance(profile, proflens.Profile):
            first = zlib.crc32(data)
            asked = _QUESTIONS[profile.kind]
            for number in range(first, first + min(questions, len(asked))):
                with suppress(proflens.ProflensError):
                    _show(asked[number % len(asked)](profile))


def _show(result):
    if result is not None:
        json.loads(result.to_json())
        result.to_text(100).encode()


def _exporter(to):
    return lambda profile: profile.export(io.BytesIO(), to)


def _questions(kind, *own):
    return [
        proflens.Profile.info,
        proflens.Profile.top,
        proflens.Profile.tree,
        lambda profile: profile.top(profile.data.metrics[-1].name, "thread"),
        lambda profile: profile.where(hide="a", focus="*").tree(invert=True),
        lambda profile: proflens.diff(profile.where(ignore="b"), profile),
        lambda profile: proflens.merge([profile, profile], io.BytesIO(), jobs=1).top(),
        _exporter("svg"),
        *(_exporter(each.name) for each in FORMATS if kind in each.writes),
        *(getattr(proflens.Profile, name) for name in own),
    ]


_QUESTIONS = {
    "heap": _questions("heap", "timeline", "leaks"),
    "size": _questions("size", "objects", "deps", "dynamic_calls"),
    "samples": _questions("samples", "timeline", "interpreted"),
    "zones": _questions("zones", "timeline", "frames", "frame", "variables"),
}


def _open(name, data, **options):
    # Some inputs go through recognition, which every file meets first.
    forced = None if len(data) % 8 == 0 else name
    profile = proflens.open(io.BytesIO(data), input_format=forced, **options)
    return profile.part(profile.parts[zlib.adler32(data) % len(profile.parts)])


def _open_resealed(data):
    """Gives each block its right checksum, so that a change reaches the decoder."""
    data, at = bytearray(data), container.HEADER.size
    while at + container.BLOCK.size <= len(data):
        stop = at + container.BLOCK.size + container.BLOCK.unpack_from(data, at)[2]
        checked = at + container.CHECKED_FROM
        data[checked - 4 : checked] = zlib.adler32(data[checked:stop]).to_bytes(4, "little")
        at = stop
    return _open("recording", bytes(data))


def _open_dump(data):
    """The files of a Memthol dump, with a form feed after each."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for number, text in enumerate(data.split(b"\f")[:8]):
            member = tarfile.TarInfo(f"{number}.memthol.diff" if number else "init.memthol")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text))
    return _open("memthol", packed.getvalue())


def _open_cells(data):
    """The header and columns of a Parquet file, as JSON: its bytes are Arrow's to parse."""
    try:
        header, columns = json.loads(data)
        file = written(pa.table({name: _column(cells) for name, cells in columns.items()}), header)
    except Exception:  # No file can be made of it, and none of our code has run.
        return None
    return _open("parquet", file)


def _column(cells):
    return pa.array(cells, pa.binary() if str in map(type, cells) else pa.int64())


def _open_merged(data):
    """The JSON that a merged profile adds to pprof."""
    sound = field(Profile.MERGED, _seed("merged"))
    (file,) = (seed for seed in TARGETS["pprof"].seeds if sound in seed)
    return _open("pprof", file.replace(sound, field(Profile.MERGED, data)))


def _open_beside(option, data):
    return _open("dart-snapshot", _seed("dart-snapshot"), **{option: io.BytesIO(data)})


def _open_spied(data):
    return _open("recording", recording_of(Spied(data, {}, "3.12", 10**7, 0, 0, 10**9, 9, False)))


def _follow(data):
    """As `despiker` does: in pieces, with a look at the profile after each."""
    decoder = RetainingDecoder(Query())
    for start in range(0, len(data), 61 + len(data) // 4):
        decoder.feed(data[start : start + 61 + len(data) // 4])
        decoder.snapshot()
    return proflens.Profile(decoder.finish())


def _check(data):
    with tempfile.NamedTemporaryFile(suffix=".toml") as file:
        file.write(data)
        file.flush()
        profile = _sample("recording")
        _show(verdict := profile.check(file.name, profile))
        return verdict


def _filter(data):
    """A kind, and then filters as `--series` takes them."""
    kind, _, text = data.decode(errors="surrogateescape").partition(" ")
    (filters,) = parse_series([f"name: {text}"]).values()
    return _sample(kind).where(**filters)


def _ask(data):
    """A kind, and then the path and query of a request to the viewer's server."""
    kind, _, request = data.decode(errors="replace").partition(" ")
    name, _, query = request.partition("?")
    return answer(_workbench(_sample(kind), "side" in query), name, parse_qsl(query, True))


@cache
def _workbench(profile, is_diff):
    return fixed_workbench(profile, profile if is_diff else None, None, ())


def _seed(name):
    return TARGETS[name].seeds[0]


def _sample(kind):
    return _opened(_SAMPLE_OF_KIND.get(kind, "recording"))


@cache
def _opened(name):
    return proflens.open(io.BytesIO(_seed(name)))


TARGETS = {
    target.name: target
    for target in (
        *(Target(f.name, partial(_open, f.name), f.name in _CONTAINERS) for f in FORMATS),
        *(Target(name, partial(_open, name), is_binary=True, minutes=10) for name in _OUR_BINARIES),
        Target("recording", _open_resealed, is_binary=True, minutes=10),
        Target("memthol-text", _open_dump),
        Target("parquet-cells", _open_cells, minutes=10),
        Target("merged", _open_merged),
        Target("live-pipe", _follow, is_binary=True),
        Target("py-spy", _open_spied),
        Target("trace-option", partial(_open_beside, "trace")),
        Target("obfuscation-map", partial(_open_beside, "obfuscation_map")),
        Target("series-file", partial(parse_series_file, name="series")),
        Target("budget", _check),
        Target("filters", _filter),
        Target("requests", _ask),
    )
}
