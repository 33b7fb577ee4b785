import io
import json
import random
import re
import zlib
from contextlib import suppress
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import proflens
from proflens.formats.parquet.pages import chunks_in, unpacked_size
from support.parquet import QUESTIONS, Edited, exported, question_everything
from support.pprof import varint
from support.profiles import read

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
FILES = [
    "examples/shop.ctf",
    "examples/cart.v8.json.zst",
    "examples/cart.trace.json.zst",
    "examples/phases.json",
    "examples/orders_before.json",
    "examples/game_threads.despiker.zst",
    "tests/data/quirks.tharsis",
    "tests/data/wide_columns.ctf",
    "tests/data/version1.proflens",
    "dart/flutter-apk.json.zst",
    "interchange/go_heap.pb.gz",
    "interchange/node_heap.heapsnapshot.zst",
]


@pytest.fixture(scope="module", params=FILES)
def profile(request):
    is_ours = request.param.startswith(("examples", "tests"))
    return proflens.open((ROOT if is_ours else request.getfixturevalue("corpus")) / request.param)


def answers(profile):
    found = {}
    for kind in profile.parts:
        part = profile.part(kind)
        for name, ask in QUESTIONS.items():
            with suppress(proflens.QueryError):
                answer = ask(part).to_dict()
                found[kind, name] = {key: answer[key] for key in answer.keys() - {"profile"}}
        info = part.info()
        details = {key: info.details[key] for key in info.details.keys() - {"original_format"}}
        found[kind] = info.metrics, json.loads(json.dumps(details)), info.groupings, info.processes
    return found


def test_the_results_are_the_same(profile):
    again = read(data := exported(profile))
    assert answers(again) == answers(profile)
    assert not any(row.delta for row in proflens.diff(profile, again).rows)
    assert read(exported(again)).top().rows == profile.top().rows
    assert pd.read_parquet(io.BytesIO(data)).shape == pl.read_parquet(data).shape


def test_a_selection_keeps_every_total(profile):
    for kind in profile.parts:
        part = profile.part(kind)
        for row in part.top(n=2).rows:
            for name in ("ignore", "hide", "focus"):
                view = part.where(**{name: f"re:{re.escape(row.name)}"})
                again = read(exported(view))
                # A zone that is left out gives its time to the zone around it.
                for metric in view.info().metrics.keys() - {"time" if kind == "zones" else ""}:
                    assert again.top(metric).total == pytest.approx(view.top(metric).total)


def test_a_sum_of_profiles(profile):
    for kind in profile.parts:
        part = profile.part(kind)
        twice = proflens.merge([part, part])
        again = read(exported(twice))
        assert answers(again) == answers(twice)
        thrice = proflens.merge([again, part]).top()
        assert thrice.total == pytest.approx(1.5 * twice.top().total, 1e-5)
        assert again.sql("SELECT sum(self) FROM functions").rows == (
            twice.sql("SELECT sum(self) FROM functions").rows
        )
        for row in twice.top(n=1).rows:
            view = twice.where(hide=f"re:{re.escape(row.name)}")
            assert read(exported(view)).top().total == view.top().total


def test_version_1_still_opens():
    assert answers(proflens.open(DATA / "version1.parquet")) == answers(
        proflens.open(DATA / "version1.proflens")
    )


def test_other_programs_find_the_costs():
    recording = proflens.open(DATA / "version1.proflens")
    costs = pl.read_parquet(exported(recording)).filter(table_name="costs")
    assert costs["allocated"].sum() == pytest.approx(recording.top("allocated").total)
    assert len(costs.filter(kind="zones", name="frame")) == 24 + 8


def test_the_command_keeps_damage_and_spares_its_input(run, shop, tmp_path):
    cut, path = shop.read_bytes()[:200_000], tmp_path / "run.parquet"
    assert run("export", "-", "--to=parquet", "-o", path, stdin=cut).stderr
    assert proflens.open(path).problems == read(cut).problems != ()
    written = path.read_bytes()
    run("export", path, "--to=parquet", "--mine", "-o", path, status=2)
    assert path.read_bytes() == written


def test_files_of_others_are_refused():
    data = (DATA / "version1.parquet").read_bytes()
    pq.write_table(pa.table({"name": ["a"]}), foreign := io.BytesIO())
    later, shorter = Edited(data), Edited(data)
    later.version, shorter.table = b"2", shorter.table.slice(1)
    for each, message in [
        (foreign.getvalue(), "holds no profile"),
        (later.written(), "upgrade proflens"),
        (shorter.written(), "added or removed"),
        (data[:-1], "cut short"),
        (data.replace(b'"is_python":true', b'"is_python":null'), "damaged"),
    ]:
        with pytest.raises(proflens.InputError, match=message):
            read(each)


def test_a_changed_byte_is_refused_or_harmless():
    data, chance = (DATA / "version1.parquet").read_bytes(), random.Random(1)
    rows, refused = read(data).top("peak").rows, 0
    for _ in range(80):
        changed = bytearray(data)
        changed[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        try:
            assert read(changed).top("peak").rows == rows
        except proflens.InputError:
            refused += 1
    assert refused > 10


@pytest.mark.parametrize(
    ("path", "row", "value"),
    [
        ("stacks.parent", 1, 1),
        ("stacks.location", 1, 10**6),
        ("events.stack", 0, -1),
        ("events.source", 0, 2),
        ("locations.name.codes", 1, 10**6),
    ],
)
def test_an_index_out_of_bounds(path, row, value):
    edited = Edited((DATA / "version1.parquet").read_bytes())
    span = edited.header["parts"][0]
    for key in path.split("."):
        span = span[key]
    assert read(edited.written()).top().total
    edited.set_cell(span, row, value)
    with pytest.raises(proflens.InputError, match="damaged"):
        read(edited.written())


@pytest.mark.parametrize("detail", [{"executable": 2}, {"sample_rate": 0.0}, {"pid": 1 << 64}])
def test_a_detail_that_makes_no_sense(detail):
    edited = Edited((DATA / "version1.parquet").read_bytes())
    edited.header["parts"][1]["details"] |= detail
    with pytest.raises(proflens.InputError, match="damaged"):
        read(edited.written())


@pytest.mark.parametrize(
    "file",
    [
        "tests/data/version1.proflens",
        "examples/phases.json",
        "tests/data/tiny.tharsis",
        "tests/data/version1.merged.pb.gz",
    ],
)
def test_an_edited_file_is_refused_or_can_be_questioned(file):
    data, refused = exported(proflens.open(ROOT / file)), 0
    for seed in range(40):
        edited = Edited(data)
        edited.change_something(random.Random(seed))
        try:
            profile = read(edited.written())
        except proflens.InputError as error:
            assert len(str(error)) < 300
            refused += 1
        else:
            question_everything(profile)
    assert 10 < refused < 40


def with_texts(count, **options):
    """The file with a text of 1 MiB in so many rows, which are the names of its locations."""
    edited = Edited((DATA / "version1.parquet").read_bytes())
    edited.header["parts"][0]["locations"]["name"]["names"] |= {"first": 0, "rows": count}
    edited.header["rows"] = count
    header = json.dumps(edited.header).encode()
    metadata = {"proflens.version": "1", "proflens.header": header}
    metadata["proflens.crc32"] = str(zlib.crc32(header))
    texts = pa.chunked_array([pa.array([bytes(1 << 20)])] * count)
    table = pa.table({"_text": texts}, metadata=metadata)
    pq.write_table(table, output := io.BytesIO(), compression="zstd", **options)
    return output.getvalue()


@pytest.mark.parametrize(
    "options", [{"dictionary_pagesize_limit": 1 << 22}, {"use_dictionary": False}]
)
def test_texts_that_unpack_to_too_much(options, monkeypatch):
    monkeypatch.setenv("PROFLENS_MAX_COMPRESSION", "10")
    with pytest.raises(proflens.InputError, match="PROFLENS_MAX_COMPRESSION"):
        read(with_texts(20, **options))


def test_texts_that_repeat_their_beginnings_are_not_unpacked():
    data = with_texts(20, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY")
    with pytest.raises(proflens.InputError, match=r"damaged.*Dict"):
        read(data)


def test_a_page_counts_whatever_the_index_says():
    data = with_texts(20, use_dictionary=False)
    size = pq.read_metadata(io.BytesIO(data)).row_group(0).column(0).total_uncompressed_size
    data = data.replace(varint(2 * size), b"\x82\x80\x80\x00")
    assert pq.read_metadata(io.BytesIO(data)).row_group(0).column(0).total_uncompressed_size == 1
    chunk = chunks_in(memoryview(data))[0][0]
    assert 20 << 20 < unpacked_size(memoryview(data), chunk) < 21 << 20


def test_rows_that_take_no_room_in_the_file():
    edited = Edited((DATA / "version1.parquet").read_bytes())
    rows = {"first": 0, "rows": 150_000_000, "column": None, "fill": 0}
    edited.header["parts"][0]["events"] |= {"stack": rows, "start": rows}
    with pytest.raises(proflens.InputError, match="PROFLENS_MAX_COMPRESSION"):
        read(edited.written())
