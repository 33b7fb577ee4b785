"""The exam that every reader takes. A new format needs one more sample here."""

import gzip
import io
import json
import sys
from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest

import proflens
from proflens.formats.registry import FORMATS
from proflens.formats.stream import Stream
from support.profiles import exported, read

zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")

ROOT = Path(__file__).parent.parent
# A path that starts with a folder of the corpus is there; the others are in the project.
SAMPLES = [
    ("recording", "tests/data/version1.proflens"),
    ("parquet", "tests/data/version1.parquet"),
    ("parquet", "examples/shop.ctf"),
    ("memtrace", "examples/shop.ctf"),
    ("memthol", "memtrace/memthol_dolmen.tar.zst"),
    ("dart-snapshot", "examples/cart.v8.json.zst"),
    ("dart-trace", "examples/cart.trace.json.zst"),
    ("dart-instructions", "dart/inventory.sizes.json"),
    ("dart-tree", "examples/cart.v8.json.zst"),
    ("flutter", "dart/flutter-apk.json.zst"),
    ("tharsis", "examples/game_after.tharsis.zst"),
    ("tharsis-csv", "tests/data/tiny.csv"),
    ("despiker", "examples/game_threads.despiker.zst"),
    ("truffle", "examples/orders_before.json"),
    ("truffle", "truffle/large.json.zst"),
    ("truffle", "truffle/derived_v20.json"),
    ("truffle", "truffle/mixed_stdout.txt"),
    ("truffle", "truffle/cputracer_small.json"),
    ("truffle-memtracer", "truffle/memtracer_calltree.txt"),
    ("pprof", "examples/orders_before.json"),
    ("pprof", "interchange/go_cpu.pb.gz"),
    ("pprof", "interchange/go_heap.pb.gz"),
    ("speedscope", "examples/orders_before.json"),
    ("speedscope", "interchange/pyspy_speedscope.json"),
    ("folded", "examples/orders_before.json"),
    ("folded", "interchange/pyspy_folded.txt"),
    ("folded", "interchange/py315_folded.txt"),
    ("chrome", "tests/data/tiny.tharsis"),
    ("chrome", "interchange/pyspy_chrometrace.json"),
    ("chrome", "interchange/viztracer_trace.json"),
    ("cpuprofile", "interchange/node_cpu.cpuprofile"),
    ("heapsnapshot", "interchange/node_heap.heapsnapshot.zst"),
]
BINARY = ("recording", "parquet", "memtrace", "memthol", "tharsis", "despiker", "pprof")
# With a part of a graph missing, any object could get the wrong owner. The corpus's Memthol
# archive has its init file last, and a Parquet file its index.
NEEDED_WHOLE = ("dart", "flutter", "heapsnapshot", "memthol", "parquet")


def figures(profile):
    top = profile.top(n=0)
    return profile.format, top.total, top.rows, profile.problems


class Sample:
    def __init__(self, name, path):
        with path.open("rb") as file:
            self.data = bytes(Stream(file).read_all())
        self.profile = read(self.data)
        if self.profile.format != name:
            self.data = bytes(Stream(io.BytesIO(exported(self.profile, name))).read_all())
            self.profile = read(self.data)
        self.format, self.figures = name, figures(self.profile)


@pytest.fixture(scope="module", params=SAMPLES, ids=lambda pair: f"{pair[0]}-{Path(pair[1]).name}")
def sample(request):
    name, path = request.param
    is_ours = path.startswith(("examples", "tests"))
    return Sample(name, (ROOT if is_ours else request.getfixturevalue("corpus")) / path)


def test_every_format_takes_the_exam():
    assert {name for name, _ in SAMPLES} == {each.name for each in FORMATS}


def test_a_meaningless_name(sample, tmp_path):
    (tmp_path / "x.bin").write_bytes(sample.data)
    assert sample.profile.format == sample.format and not sample.profile.problems
    assert figures(proflens.open(tmp_path / "x.bin")) == sample.figures


def test_compressed_and_from_standard_input(sample, run):
    assert figures(read(gzip.compress(sample.data, 1))) == sample.figures
    report = json.loads(run("top", "-", "--json", stdin=zstd.compress(sample.data, 1)).stdout)
    assert (report["profile"]["format"], report["total"]) == sample.figures[:2]


@pytest.mark.parametrize("share", [0.03, 0.37, 0.9])
def test_cut_short(sample, share):
    data = sample.data[: int(share * len(sample.data))]
    if sample.format not in BINARY:
        data = data.rstrip(b"0123456789\n") or data[:1]  # A cut between lines leaves no trace.
    try:
        cut = read(data)
    except proflens.InputError as error:
        assert share < 0.5 or sample.format.startswith(NEEDED_WHOLE), error
        assert len(str(error)) < 300
    else:
        assert cut.problems and 0 <= cut.top().total <= sample.profile.top().total


def test_children_sum_to_parents(sample):
    tree, top = sample.profile.tree(n=0), sample.profile.top(n=0)
    below = Counter()
    for row in tree.rows:
        below[row.parent] += row.total
    assert below[None] == pytest.approx(top.total)
    assert sum(row.self for row in top.rows) == pytest.approx(top.total)
    assert [row.self + below[i] for i, row in enumerate(tree.rows)] == pytest.approx(
        [row.total for row in tree.rows]
    )


def test_merged_with_itself(sample):
    once = sample.profile.part(sample.profile.kind)
    twice = read(exported(proflens.merge([once, once]), "pprof"))
    before, after = (
        {row[:3]: row.total for row in each.top(n=0).rows if row.total} for each in (once, twice)
    )
    assert after == pytest.approx({key: 2 * total for key, total in before.items()}, 1e-5, 4)


def test_export_and_import_keep_the_totals(sample):
    profile = sample.profile
    top = profile.top()
    for each in FORMATS:
        # A heap becomes counters in a Chrome trace, and a program tree leaves out other files.
        is_apart = (each.name, profile.kind) == ("chrome", "heap") or each.name == "dart-tree"
        is_one_of_many = (
            each.name.startswith("tharsis") and len(profile.data.zones.threads) > 1
            if profile.data.zones
            else False
        )
        if profile.kind not in each.writes or is_apart or is_one_of_many or not top.total:
            continue
        again = read(exported(profile, each.name))
        assert again.format == each.name and not again.problems
        totals = [metric.total for metric in again.info().metrics.values()]
        own = [metric.total for metric in profile.info().metrics.values()]
        tolerance = 1e-4 if each.name in ("tharsis", "tharsis-csv", "despiker") else 1e-6
        wanted = own if each.keeps_times else own[:1]
        assert any(total == pytest.approx(w, rel=tolerance) for total in totals for w in wanted), (
            each.name
        )


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(b"\n", b"\r\n") + b"\r\n",
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: b"\n" + text.replace(b"\n", b"\n\n") + b"\n\n",
    ],
    ids=["crlf", "bom", "blank-lines"],
)
def test_text_as_people_save_it(sample, change):
    if sample.format in BINARY:
        pytest.skip("not text")
    assert figures(read(change(sample.data))) == sample.figures
