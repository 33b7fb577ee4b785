import gzip
import io
import random

import pytest
from backports import zstd

import proflens
from support.heaps import Block, own_samples, write
from support.profiles import read

TRACE = write([Block(f"A.a A.b:{i % 90 + 1}", born=i * i) for i in range(3000)], packet_events=100)
COMPRESSORS = [gzip.compress, zstd.compress]


class Trickle(io.BytesIO):
    def read(self, size=-1):
        return super().read(3)


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS])
def test_the_content_decides_and_not_the_name(tmp_path, compress):
    path = tmp_path / "notes.txt"
    path.write_bytes(compress(TRACE))
    assert own_samples(proflens.open(path, strict=True)) == {"A.b": 3000}
    assert own_samples(proflens.open(Trickle(compress(TRACE)), strict=True)) == {"A.b": 3000}


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_several_compressed_members_are_one_input(compress):
    assert own_samples(read(compress(TRACE[:999]) + compress(TRACE[999:]), strict=True)) == {
        "A.b": 3000
    }


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_cut_compression_keeps_what_came_before(compress):
    second = compress(TRACE[len(TRACE) // 2 :])
    profile = read(compress(TRACE[: len(TRACE) // 2]) + second[: len(second) // 2])
    assert 1000 < profile.top("samples").total < 3000
    assert "compression" in [problem.code for problem in profile.problems]


def test_a_bad_checksum_is_reported():
    data = bytearray(gzip.compress(TRACE))
    data[-6] ^= 1
    assert [problem.code for problem in read(bytes(data)).problems] == ["compression"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (gzip.compress(b""), "empty"),
        (b"hello\n", "not a profile"),
        (random.Random(0).randbytes(5000), "not a profile"),
        (b"\x1f\x8b\x08", "cut short"),
        (b"\x28\xb5\x2f\xfd" + b"\xff" * 50, "damaged"),
    ],
)
def test_unreadable_input_says_why(data, message):
    with pytest.raises(proflens.InputError, match=message):
        read(data)


def test_a_forced_format_is_still_checked():
    with pytest.raises(proflens.InputError, match="not a memtrace trace"):
        read(b"hello", input_format="memtrace")
    with pytest.raises(proflens.InputError, match="not a Memthol dump"):
        read(TRACE, input_format="memthol")
    with pytest.raises(proflens.QueryError, match="memtrace, memthol"):
        read(TRACE, input_format="perf")


def test_a_compression_bomb_stops_at_the_limit(monkeypatch):
    monkeypatch.setenv("PROFLENS_MAX_INPUT_BYTES", "1_000_000")
    with pytest.raises(proflens.LimitError):
        read(zstd.compress(TRACE + bytes(5_000_000)))


def test_progress_counts_the_bytes_of_the_file(shop):
    calls = []
    proflens.open(shop, progress=lambda *call: calls.append(call))
    assert calls[-1] == (shop.stat().st_size,) * 2
