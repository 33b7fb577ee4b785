import csv
import io
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

import proflens
from proflens.analysis.tables.catalogue import TABLES

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs" / "sql.md").read_text()
RECORDING = ROOT / "tests" / "data" / "version1.proflens"
FILES = [
    "examples/shop.ctf",
    "examples/cart.v8.json.zst",
    "examples/phases.json",
    "examples/game_threads.despiker.zst",
    "tests/data/version1.proflens",
]
# Weights that show which stacks went into a sum.
STACKS = b"main;a;b 1\nmain;a;b;a;b 10\nmain;b 100\nmain 1000\n"


@pytest.fixture(scope="module")
def small():
    return proflens.open(io.BytesIO(STACKS))


@pytest.fixture(scope="module", params=FILES)
def profile(request):
    return proflens.open(ROOT / request.param)


@pytest.mark.parametrize("filtered", [False, True])
def test_sums_are_those_of_top(profile, filtered):
    for kind in profile.parts:
        part = profile.part(kind)
        if filtered:
            first, second = (re.escape(row.name) for row in part.top(n=2).rows)
            part = part.where(ignore=f"re:{first}", hide=f"re:{second}")
        for metric, column in part.sql("SELECT metric, column_name FROM metrics").rows:
            top = part.top(metric, n=0)
            ((*sums,),) = part.sql(f"""
                SELECT coalesce(COLUMNS(*), 0) FROM
                (SELECT sum("{column}") a FROM costs),
                (SELECT sum("{column}") b FROM events e JOIN stacks s ON stack = s.id
                 JOIN locations l ON s.location = l.id AND e.location = l.id),
                (SELECT sum(self) c FROM functions WHERE metric = '{metric}')
            """).rows
            assert sums == pytest.approx([top.total] * 3)


def test_the_page_names_every_table_and_column(profile):
    metrics = {m for kind in profile.parts for m in profile.part(kind).info().metrics}
    columns = {column for table in profile.schema().tables for column in table.columns}
    assert [name for name in {*TABLES, *columns} - metrics if f"`{name}`" not in PAGE] == []


@pytest.mark.parametrize(("file", "query"), re.findall(r"```sql\n-- ([^:\n]+).*\n([^`]+)", PAGE))
def test_the_queries_of_the_page(file, query, shop, tmp_path, monkeypatch):
    if file == "run.parquet":
        monkeypatch.chdir(tmp_path)
        proflens.open(shop).export(file, "parquet")
        rows = duckdb.connect().sql(query).fetchall()
        assert sum(peak for _, peak in rows) == pytest.approx(proflens.open(shop).top("peak").total)
    else:
        rows = proflens.open(ROOT / file).sql(query).rows
    assert rows and all(set(column) != {None} for column in zip(*rows, strict=True))


def test_recursion_counts_once(small):
    assert set(small.sql("SELECT caller, callee, samples FROM calls").rows) == {
        (None, "main", 1111),
        ("main", "a", 11),
        ("a", "b", 11),
        ("b", "a", 10),
        ("main", "b", 100),
    }
    totals = [("a", 11), ("b", 111), ("main", 1111)]
    assert small.sql("SELECT name, total FROM functions ORDER BY 1").rows == totals
    joined = """SELECT t.name, sum(samples) FROM call_tree t JOIN events
        ON stack >= id AND stack < subtree_end WHERE is_outermost GROUP BY 1 ORDER BY 1"""
    assert small.sql(joined).rows == totals


def test_statements_before_the_select(small):
    query = "CREATE MACRO twice(n) AS 2 * n; CREATE TEMP TABLE t AS FROM costs;"
    assert small.sql(f"{query} SELECT twice(sum(samples)) FROM t;").rows == [(2222,)]


def test_a_stack_100000_deep():
    deep = proflens.open(ROOT / "tests" / "data" / "deep.ctf")
    query = "SELECT max(depth), (SELECT max(allocated) FROM calls) FROM call_tree"
    ((depth, costliest),) = deep.sql(query).rows
    assert depth > 100_000 and 0 < costliest <= deep.top().total * (1 + 1e-9)


def test_zones_frames_and_variables_are_those_of_the_stream():
    game = proflens.open(ROOT / "examples" / "game_after.tharsis.zst")
    (thread,) = game.threads
    zones = game.sql("SELECT name, start_time, duration, time FROM costs").rows
    assert Counter(zones) == Counter((z.name, z.start, z.duration, z.self) for z in thread.zones())
    values = game.sql("SELECT name, timestamp, value FROM variables").rows
    assert values == [(v.name, v.time, v.value) for v in thread.variables()]
    for view in (game, game.where(frames="10..19")):
        frames = view.frames()
        assert view.sql("SELECT count(*), max(duration) FROM frames").rows == [
            (frames.count, frames.max)
        ]


def test_parts_of_a_recording(run):
    # The program's two processes play 24 and 8 frames, each of which keeps 600,000 bytes.
    recording = proflens.open(RECORDING)
    query = "SELECT count(*) FROM zones.frames GROUP BY process ORDER BY 1"
    assert recording.sql(query).rows == [(8,), (24,)]
    query = 'SELECT DISTINCT zone FROM "HEAP" . Costs WHERE size > 8e6'
    assert recording.sql(query).rows == [("update",)]
    assert run(
        "sql", RECORDING, "-k", "zones", "SELECT count(*) n FROM frames", "--csv"
    ).stdout == ("n\n32\n")
    assert "allocated" in recording.where(size="1MiB..").sql("FROM costs").columns
    with pytest.raises(proflens.QueryError, match="--size makes no sense"):
        recording.where(size="1MiB..").sql("FROM zones.costs")
    assert "heap.resident" in run("sql", RECORDING).stdout


def test_output_forms(run):
    query = "SELECT name, samples FROM costs ORDER BY 2"
    text = run("sql", "-", query, "-n", "1", stdin=STACKS).stdout
    assert text.split()[:4] == ["name", "samples", "b", "1"] and "3 more" in text
    assert run("sql", "-", query, "-n", "1", "--csv", stdin=STACKS).stdout == (
        "name,samples\nb,1\nb,10\nb,100\nmain,1000\n"
    )
    report = json.loads(run("sql", "-", query, "--json", stdin=STACKS).stdout)
    assert report["rows"][3] == {"name": "main", "samples": 1000} and report["problems"] == []
    assert report["columns"][1] == {"name": "samples", "type": "BIGINT"}
    assert "| 1000 |" in run("sql", "-", query, "--markdown", stdin=STACKS).stdout


def test_every_type_of_value_can_be_shown(small):
    result = small.sql("SELECT * EXCLUDE hugeint FROM test_all_types()")
    assert len(json.loads(result.to_json(), parse_constant=pytest.fail)["rows"]) == len(result)
    assert all("hugeint" in form for form in (result.to_csv(), result.to_markdown(), str(result)))
    exact = small.sql("SELECT 2::HUGEINT << 100 a, 'nan'::DOUBLE a, 0.1 b, {'x': [NULL]} c")
    assert exact.to_dict()["rows"] == [{"a": 2**101, "a_": "NaN", "b": 0.1, "c": {"x": [None]}}]


def test_names_stay_text():
    names = ["=cmd|x", "red\x1b[31m", "<b>|*x*", 'it\'s "so"']
    stacks = "".join(f"{name} {n}\n" for n, name in enumerate(names, 1)).encode()
    profile = proflens.open(io.BytesIO(stacks), input_format="folded")
    result = profile.sql("SELECT name FROM costs ORDER BY samples")
    assert [row["name"] for row in result.to_dict()["rows"]] == names
    as_titles = profile.sql("PIVOT (SELECT name, samples FROM costs) ON name USING sum(samples)")
    assert set(as_titles.columns) == set(names)
    for each in (result, as_titles):
        assert "'=cmd|x" in [cell for row in csv.reader(io.StringIO(each.to_csv())) for cell in row]
        assert "\x1b" not in each.to_text() + each.to_csv() + each.to_markdown()
        assert "<b>" not in each.to_html()


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELEC 1", "syntax error"),
        ("SELECT nmae FROM costs", "nmae"),
        ("FROM frames", "no table 'frames'; use costs"),
        ("FROM heap.costs", "no table"),
        ("SELECT sum(name) FROM costs", "sum"),
        ("SELECT name::INT FROM costs", "Conversion"),
        ("SELECT 1; SELECT 2", "only the last"),
        ("", "no result"),
        ("SET enable_external_access = true", "locked"),
    ],
)
def test_bad_sql(small, query, message):
    with pytest.raises(proflens.QueryError, match=message) as caught:
        small.sql(query)
    assert len(str(caught.value)) < 450 and "\n" not in str(caught.value)


def test_an_error_holds_no_terminal_escape(run):
    done = run("sql", "-", "SELECT error(name) FROM costs", stdin=b"a;b\x1b[31m 1\n", status=2)
    assert "31m" in done.stderr and "\x1b" not in done.stderr and not done.stdout


@pytest.mark.parametrize(
    "query",
    [
        "COPY costs TO '{file}'",
        "COPY costs TO '{folder}/new.csv'",
        "FROM read_text('{file}')",
        "ATTACH '{folder}/new.db'",
        "EXPORT DATABASE '{folder}/new'",
        "INSTALL '{folder}/new.duckdb_extension'",
        "LOAD '{folder}/new.duckdb_extension'",
    ],
)
def test_a_query_touches_no_file(query, tmp_path):
    (file := tmp_path / "stacks.txt").write_bytes(STACKS)
    with pytest.raises(proflens.QueryError, match="cannot read or write files"):
        proflens.open(file).sql(query.format(file=file, folder=tmp_path))
    assert list(tmp_path.iterdir()) == [file] and file.read_bytes() == STACKS


def test_nothing_is_fetched(small):
    names = ("autoinstall_known_extensions", "autoload_known_extensions", "enable_external_access")
    query = ", ".join(f"current_setting('{name}')" for name in names)
    assert small.sql(f"SELECT {query}").rows == [(False, False, False)]


def test_damage_is_reported(run, shop):
    cut, query = shop.read_bytes()[:200_000], "SELECT count(*) > 0 AS any FROM costs"
    (problem,) = proflens.open(io.BytesIO(cut)).problems
    assert problem.message in " ".join(run("sql", "-", query, stdin=cut).stderr.split())
    report = json.loads(run("sql", "-", query, "--json", stdin=cut).stdout)
    assert report["rows"] == [{"any": True}] and report["problems"][0]["code"] == problem.code
    assert not run("sql", "-", query, "--strict", stdin=cut, status=2).stdout


def test_every_table_converts(profile):
    for table in profile.tables.values():
        table.validate(full=True)
        assert table.to_pandas().shape == pl.from_arrow(table).shape == table.shape


def test_data_frames_share_the_memory_of_the_profile(shop):
    profile = proflens.open(shop)
    table, events = profile.tables["costs"], profile.data.events
    own = {"stack": events.stack, "start_time": events.start, "size": events.quantities["size"]}
    for frame in (table.to_pandas(split_blocks=True), pl.from_arrow(table)):
        assert all(np.shares_memory(frame[name].to_numpy(), own[name]) for name in own)
        assert frame["peak"].sum() == pytest.approx(profile.top("peak").total)


def test_a_result_converts(small):
    result = small.sql("SELECT name, sum(samples) AS n FROM costs GROUP BY 1 ORDER BY 1")
    assert pl.DataFrame(result).rows() == [("b", 111), ("main", 1000)]
    frame = pd.DataFrame.from_arrow(result)
    assert frame["n"].dtype == np.int64 and list(frame["n"]) == [111, 1000]


@pytest.mark.parametrize(
    "words",
    [
        ["sql", RECORDING, "SELECT 1"],
        ["export", RECORDING, "--to", "parquet", "-o", "-"],
        ["top", RECORDING.with_suffix(".parquet")],
    ],
    ids=lambda words: words[0],
)
def test_without_the_extra(words):
    code = "import sys; sys.modules.update(duckdb=None, pyarrow=None); import proflens.__main__"
    done = subprocess.run(
        [sys.executable, "-c", code, *words], capture_output=True, text=True, check=False
    )
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and line.endswith("pip install duckdb pyarrow")


def test_a_command_imports_only_what_it_uses(run, shop):
    def imported(*words):
        log = run(*words, PYTHONPROFILEIMPORTTIME="1").stderr
        return set(re.findall(r"\| +(duckdb|pyarrow|pandas|polars)\b", log))

    assert imported("top", shop) == set()
    assert imported("sql", shop, "SELECT sum(samples) FROM costs") == {"duckdb", "pyarrow"}
