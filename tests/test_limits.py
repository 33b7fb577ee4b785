"""Hostile inputs, each given to a process that has little memory and time."""

import gzip
import json
import os
import resource
import struct
import subprocess
import sys
import tarfile
from importlib import import_module
from urllib.error import HTTPError

import pytest
from fuzzing.targets import TARGETS

from support.pprof import PprofWriter, varint
from support.trace_writer import recursion_bomb
from support.viewer import ask, served

zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")

MEMORY, CPU_SECONDS = 3 << 29, 20
RUNAWAY = r"re:(.|..|...)+\d{9}$"


def seed(name):
    return TARGETS[name].seeds[0]


def patched(name, at, form, value):
    data = bytearray(seed(name))
    struct.pack_into(form, data, at, value)
    return bytes(data)


def dump(batch, claimed_size=None):
    pieces = []
    for name, text in (
        ("init.memthol", seed("memthol-text").split(b"\f")[0]),
        ("1.memthol.diff", batch),
    ):
        member = tarfile.TarInfo(name)
        member.size = claimed_size if claimed_size and pieces else len(text)
        pieces += [member.tobuf(), text, bytes(-len(text) % 512)]
    return b"".join([*pieces, bytes(1024)])


@pytest.fixture
def capped(command, tmp_path):
    def set_caps():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

    def top(data, *options):
        """What it says, in a line or two, to standard error."""
        (tmp_path / "input").write_bytes(data)
        done = subprocess.run(
            [*command, "top", tmp_path / "input", "--strict", *options],
            preexec_fn=set_caps,
            # Each thread of OpenBLAS reserves address space.
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        assert len(done.stderr) < 500 and "not enough memory" not in done.stderr
        return done.stderr

    return top


@pytest.mark.parametrize(
    ("start", "filler", "compress"),
    [
        (b'{"traceEvents":[', b" ", gzip.compress),
        (b'{"snapshot":{"meta":', b" ", zstd.compress),
        (b"main;a 1\n", b"x", zstd.compress),
        (seed("memtrace"), b"\0", zstd.compress),
        (seed("tharsis"), b"\0", zstd.compress),
        (seed("pprof"), b"\0", zstd.compress),
    ],
    ids=["chrome", "dart", "folded", "memtrace", "tharsis", "pprof"],
)
def test_a_compression_bomb(capped, start, filler, compress):
    four_gigabytes = compress(filler * (16 << 20)) * 256
    assert "PROFLENS_MAX_COMPRESSION" in capped(compress(start) + four_gigabytes)


LIES = {
    "memtrace": (patched("memtrace", 4, "<I", 2**32 - 8), "cut short"),
    "recording": (patched("recording", 40, "<I", 2**32 - 1), "damaged bytes"),
    "despiker": (patched("despiker", 113, "<I", 2**32 - 1), "left out"),
    "pprof": (seed("pprof") + b"\x12" + varint(2**62) + b"\x0a\x01\x01", "ends inside a record"),
    "memthol": (dump(b"1.0 new { } dead { }", claimed_size=2**33), "could not be read"),
    "heapsnapshot": (seed("heapsnapshot").replace(b"[9,0,1,0,2", b"[9,0,1,0,2000000000"), "claim"),
}


@pytest.mark.parametrize(("data", "message"), LIES.values(), ids=LIES)
def test_a_length_that_lies(capped, data, message):
    assert message in capped(data)


def inlined_again_and_again():
    writer = PprofWriter()
    writer.sample([">".join(["f"] * 50_000)] * 50_000, 1)
    return gzip.compress(writer.finish())


@pytest.mark.parametrize(
    "make",
    [
        lambda: zstd.compress(recursion_bomb(8000, lambda index: index + 1, branches=True)),
        lambda: dump(b"1.0 new { 1: _ 1 [ `a.ml`:1:0-1#999999999 ] [ ] 0.1 _ } dead { }"),
        inlined_again_and_again,
    ],
    ids=["memtrace", "memthol", "pprof"],
)
def test_a_tiny_trace_of_billions_of_calls(capped, make):
    data = make()
    assert len(data) < 200_000 and "PROFLENS_MAX_" in capped(data)


@pytest.mark.parametrize(
    "start", ['{"traceEvents":', '{"#size":1,"a":', '{"nodes":', '{"shared":{"frames":']
)
def test_nesting_without_end(capped, start):
    assert capped((start + '[{"a":' * 1_000_000).encode()).count("\n") == 1


def test_a_pattern_that_compiles_to_gigabytes(capped):
    assert "PROFLENS_MAX_PATTERN_SIZE" in capped(seed("folded"), "-w", "re:((a{999}){999}){999}")


def test_a_runaway_pattern(capped):
    assert "PROFLENS_MAX_PATTERN_SECONDS" in capped(b"a" * 200 + b";b 1\n", "-w", RUNAWAY)


def test_a_runaway_pattern_sent_to_the_server(shop):
    with served(shop) as server:
        total = ask(server.url, "top")["total"]
        with pytest.raises(HTTPError) as raised:
            ask(server.url, "top", ("f.focus", RUNAWAY))
        with raised.value as response:
            assert "PROFLENS_MAX_PATTERN_SECONDS" in json.load(response)["error"]
        assert ask(server.url, "top")["total"] == total
