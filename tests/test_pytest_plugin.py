"""Runs pytest on small suites. The plugin is named, so it need not be installed."""

import os
import re
import shlex
import subprocess
import sys
import textwrap
from typing import NamedTuple
from xml.etree import ElementTree

import pytest

import proflens
from support.recorded import linux_only

pytestmark = linux_only

PLUGIN = "proflens.cli.pytest_plugin"
REFUSED = "proflens cannot judge this test: "
PRELUDE = """
import asyncio, collections, logging, os, subprocess, sys, threading, time, unittest, warnings
import pytest, proflens
limit = pytest.mark.proflens
example = limit(peak="50MiB", leak="10KiB", repeat=200)
kept = []
def leak(): kept.append(bytes(100 - sys.getsizeof(b"")))
"""


class Case(NamedTuple):
    outcome: str
    text: str
    values: dict


class Run(NamedTuple):
    output: str
    cases: dict

    def outcomes(self):
        return {name: case.outcome for name, case in self.cases.items()}

    def check_by_names(self):
        """A test's name starts with what should become of it."""
        assert self.cases, self.output
        assert self.outcomes() == {name: name.split("_")[0] for name in self.cases}, self.output


def run_pytest(folder, source, *words, before=()):
    (folder / "test_it.py").write_text(PRELUDE + textwrap.dedent(source))
    (folder / "pytest.ini").write_text("[pytest]\njunit_family=xunit1\naddopts=--strict-markers")
    (folder / "temporary").mkdir(exist_ok=True)
    variables = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "TMPDIR": str(folder / "temporary")}
    done = subprocess.run(
        [sys.executable, *before, "-m", "pytest", "-p", PLUGIN, "--junitxml=out.xml", *words],
        cwd=folder,
        env=os.environ | variables | {"COLUMNS": "120"},
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode in (0, 1), done.stdout + done.stderr
    cases = {}
    for case in ElementTree.parse(folder / "out.xml").iter("testcase"):
        fault = next((each for each in case if each.tag != "properties"), None)
        text = "" if fault is None else fault.text or ""
        outcome = "passes" if fault is None else {"failure": "fails"}.get(fault.tag, fault.tag)
        if fault is not None and fault.tag == "failure" and text.startswith(REFUSED):
            outcome = "refused"
        elif re.match(r".*, over the limit", text) and outcome == "fails":
            outcome = "over"
        values = {each.get("name"): int(each.get("value")) for each in case.iter("property")}
        cases[case.get("name").removeprefix("test_")] = Case(outcome, text, values)
    return Run(done.stdout, cases)


def test_leaks(tmp_path):
    run = run_pytest(
        tmp_path,
        """
        state, ring, table = {}, collections.deque(maxlen=150), dict.fromkeys(range(5000))
        @example
        def test_over_by_100_bytes(): leak()
        @example
        def test_over_from_a_free_list(): kept.append([]); kept.append({})
        @example
        def test_over_in_a_thread():
            thread = threading.Thread(target=leak); thread.start(); thread.join()
        @example
        def test_over_in_numpy():
            import numpy; kept.append(numpy.ones(1000))
        @example
        def test_passes_with_a_thread():
            thread = threading.Thread(target=bytes, args=[1000]); thread.start(); thread.join()
        @example
        def test_passes_with_cycles():
            cycle = [bytes(1000)]; cycle.append(cycle)
        @example
        def test_passes_with_an_import(): import decimal, mailbox
        @example
        def test_passes_replacing(): state["last"] = bytes(1_000_000)
        @example
        def test_passes_filling_a_cache(): ring.append(bytes(1000))
        @example
        def test_passes_resizing_a_table():
            for _ in range(50): table[key := object()] = 1; del table[key]
        @example
        def test_passes_interning():
            intern = str if sys.version_info[:2] == (3, 12) else sys.intern  # It never frees them.
            for _ in range(200): getattr(os, intern(os.urandom(20).hex()), None)
        @example
        def test_passes_churning():
            for _ in range(10): bytearray(1_000_000)
        """,
    )
    run.check_by_names()
    # 100 bytes take 104, and the list needs 8 more.
    assert run.cases["over_by_100_bytes"].values["proflens.leak"] == pytest.approx(22_400, rel=0.1)
    assert run.cases["over_in_numpy"].values["proflens.leak"] == pytest.approx(1.62e6, rel=0.02)
    assert re.search(r"leak +\S*test_it.py:7\n", run.cases["over_by_100_bytes"].text)


def test_peak_and_allocated_are_those_of_one_call(tmp_path):
    run = run_pytest(
        tmp_path,
        """
        calls = iter(range(1000))
        @pytest.fixture
        def big(): yield bytes(50_000_000)
        def hold(count): return [bytes(967) for _ in range(count)]
        @limit(peak=1_000_000, repeat=20)
        def test_passes_under(big): hold(900); hold(900)
        @limit(peak=1_000_000, repeat=20)
        def test_over_peak(): hold(1100)
        @limit(peak=1_000_000, repeat=20)
        def test_passes_though_calls_add_up(): kept.append(bytes(500_000))
        @limit(peak=1_000_000, repeat=20)
        def test_over_in_one_call(): bytes(2_000_000 * (next(calls) == 10))
        @limit(allocated="1MB", repeat=5)
        def test_over_allocated():
            for _ in range(20): bytes(100_000)
        @limit(peak="1MB")
        def test_passes_asking_for_a_fixture(request): request.getfixturevalue("big")
        @limit(peak="10MB")
        def test_over_in_a_child():
            subprocess.run([sys.executable, "-c", "bytes(20_000_000)"], check=True)
        @limit(peak="10MB", leak="10KiB")
        def test_passes_with_a_fork():
            if not (child := os.fork()): kept.append(bytes(1_000_000)); os._exit(0)
            os.waitpid(child, 0)
        """,
    )
    run.check_by_names()
    values = run.cases["passes_under"].values
    assert values["proflens.peak"] == pytest.approx(908_000, rel=0.05)
    assert run.cases["over_allocated"].values["proflens.allocated"] == pytest.approx(2e6, rel=0.02)


@pytest.mark.parametrize("capture", ["fd", "sys", "no"])
def test_what_pytest_keeps_is_not_the_tests(tmp_path, capture):
    run = run_pytest(
        tmp_path,
        """
        @pytest.fixture
        def one_record(caplog):
            yield
            assert len(caplog.get_records("call")) == 1
        @example
        def test_passes_noisily(caplog, one_record, monkeypatch, record_property):
            print("said", "x" * 200)
            logging.warning("logged %d", 1, extra={"load": bytes(1000)})
            warnings.warn("warned", DeprecationWarning)
            monkeypatch.setattr(os, "held", bytes(1000), raising=False)
            record_property("own", 7)
            assert len(caplog.records) == 1
        @example
        def test_passes_reading(capsys, recwarn):
            print("a"); warnings.warn("b")
            assert capsys.readouterr().out == "a\\n" and len(recwarn) == 1
            print("left over")
        @limit(peak="100KiB")
        def test_passes_logging_much():
            for _ in range(1000): logging.warning("a")
        def test_passes_unpatched(): assert not hasattr(os, "held")
        """,
        f"--capture={capture}",
        "-rP",
    )
    run.check_by_names()
    assert run.cases["passes_noisily"].values["own"] == 7
    assert run.output.count("logged 1") == 1 and "1 warning" in run.output
    assert capture == "no" or run.output.count("said") == 1


def test_zones(tmp_path):
    run = run_pytest(
        tmp_path,
        """
        calls = iter(range(1000))
        def nap(seconds, name="parse"):
            with proflens.zone(name), proflens.zone("inner"): time.sleep(seconds)
        @limit(zones={"parse": "1h"}, peak="1MB", repeat=3)
        def test_passes_in_time(): nap(0)
        @limit(zones={"a (b)*": "1ms"})
        def test_over_by_default(): nap(0.002, "a (b)*")
        times = {"total": "1h", "median": "1h", "p99": "1h", "max": "20ms"}
        @limit(zones={"parse": times}, repeat=9)
        def test_over_once(): nap(0.03 * (next(calls) == 5)); nap(0)
        @limit(zones={"prase": "1h"})
        def test_refused_never_ran(): nap(0)
        """,
    )
    run.check_by_names()
    once = {name.rpartition(".")[2]: value for name, value in run.cases["over_once"].values.items()}
    assert once["median"] < once["p99"] == once["max"] >= 30e6
    assert once["max"] // 9 <= once["total"] < 2 * once["max"]
    assert "inner" in run.cases["over_by_default"].text
    assert re.search("'prase' never ran.*'parse'", run.cases["refused_never_ran"].text)


def test_kinds_of_test(tmp_path):
    run = run_pytest(
        tmp_path,
        """
        pytestmark = example
        @pytest.fixture
        def anyio_backend(): return "asyncio"
        async def leak_later(): await asyncio.sleep(0); leak()
        @pytest.mark.parametrize("size", [1, 1000])
        def test_passes_with(size): bytes(size)
        @limit(leak="1MiB")
        class TestNearest:
            def test_passes_by_its_class(self): leak()
            @limit(peak="1KiB")
            def test_over_by_its_own(self): bytes(5000)
        class Old(unittest.TestCase):
            def setUp(self): self.load = bytes(60_000_000)
            def test_passes_method(self): self.assertTrue(self.load)
            def test_over_method(self): leak()
            def test_fails_method(self): self.assertEqual(1, 2)
            @unittest.skip("no")
            def test_skipped_method(self): pass
            @unittest.expectedFailure
            def test_skipped_as_expected(self): leak()
            def test_refused_subtest(self):
                with self.subTest(1): pass
        class Isolated(unittest.IsolatedAsyncioTestCase):
            async def test_passes_isolated(self): await asyncio.sleep(0)
            async def test_over_isolated(self): await leak_later()
        @pytest.mark.asyncio
        async def test_passes_asyncio(): await asyncio.wait_for(asyncio.sleep(0), 100)
        @pytest.mark.asyncio
        async def test_over_asyncio(): await asyncio.create_task(leak_later())
        @pytest.mark.anyio
        async def test_passes_anyio(): await asyncio.gather(asyncio.sleep(0), asyncio.sleep(0))
        @pytest.mark.anyio
        async def test_over_anyio(): await leak_later()
        def test_fails_unawaited(): return asyncio.sleep(0)
        def test_skipped_inside(): pytest.skip()
        @pytest.mark.xfail(strict=True)
        def test_skipped_known_leak(): leak()
        @pytest.mark.xfail(strict=True)
        def test_fails_leak_is_gone(): pass
        def test_fails_the_second_time(tmp_path): (tmp_path / "a").mkdir()
        @limit(warmup=0, repeat=1)
        def test_passes_once(tmp_path): (tmp_path / "a").mkdir()
        """,
        *("-p", "pytest_asyncio.plugin", "-p", "anyio.pytest_plugin"),
    )
    run.check_by_names()
    assert run.output.count("passed at first, and failed in call 2") == 1


def test_a_test_that_fails_by_itself_is_reported_as_without_the_plugin(tmp_path):
    source = """
        @example
        def test_fails(tmp_path_factory):
            print("said"); logging.error("logged")
            assert [1] == [2]
        """
    on, off = (run_pytest(tmp_path, source, *words).output for words in ([], ["--proflens-off"]))
    assert "assert [1] == [2]" in on
    assert re.sub(r"0x\w+|in \S+s =+|=+ 1", "", on) == re.sub(r"0x\w+|in \S+s =+|=+ 1", "", off)
    assert not (tmp_path / "proflens-failures").exists()


def test_the_first_verdict_does_not_change_later_measurements(tmp_path):
    source = """
        @pytest.mark.parametrize("turn", range(3))
        @limit(peak="200KB", leak="1KiB", warmup=0)
        def test_passes_in(turn): import numpy; numpy.empty(100_000, numpy.uint8)
        """
    run = run_pytest(tmp_path, source)
    run.check_by_names()
    for case in run.cases.values():
        assert case.values["proflens.peak"] == pytest.approx(100_000, rel=0.02)


def test_a_leak_that_sampling_cannot_resolve_is_an_error(tmp_path):
    source = """
        from proflens.cli.pytest_plugin import trial
        trial._FIRST_BUDGET = trial._SECOND_BUDGET = 1
        state = {}
        @limit(leak="10KiB", repeat=2)
        def test_it(): state["last"] = [bytes(100) for _ in range(20_000)]
        """
    case = run_pytest(tmp_path, source).cases["it"]
    # With an error of 60 KiB, chance may also put it well over the limit, but it cannot pass.
    assert case.outcome == "over" or "too uncertain for the limit" in case.text


BAD_MARKS = {
    "": "sets no limit",
    "repeat=5": "sets no limit",
    "'1MB'": "only keywords",
    "peek='1MB'": "no keyword 'peek'",
    "peak='1M'": "peak: '1M' is ambiguous",
    "peak=None": "peak: None is not a size",
    "leak=0": "smallest limit is 1KiB",
    "leak='1MB', repeat=0": "repeat: it must be at least 1",
    "leak='1MB', repeat=10**12": "repeat: it must be at most",
    "leak='1MB', warmup=-1": "warmup: -1 is not a whole number",
    "zones={}": "is not names with times",
    "zones='parse'": "is not names with times",
    "zones={'a': {}}": "zone 'a' has no limit",
    "zones={'a': '5'}": "zone 'a': '5' needs a unit",
    "zones={'a': {'p42': '5ms'}}": "no statistic 'p42'",
}


def test_a_bad_marker_is_an_error_even_under_xfail(tmp_path):
    source = "".join(
        f"@pytest.mark.xfail\n@limit({mark})\ndef test_refused_{number}(): pass\n"
        for number, mark in enumerate(BAD_MARKS)
    )
    run = run_pytest(tmp_path, source)
    run.check_by_names()
    for case, cause in zip(run.cases.values(), BAD_MARKS.values(), strict=True):
        assert cause in case.text
    assert f"{len(BAD_MARKS)} failed" in run.output


def test_what_cannot_be_measured_is_an_error(tmp_path):
    run = run_pytest(
        tmp_path,
        """
        @pytest.fixture
        def elsewhere(monkeypatch):
            import proflens.cli.pytest_plugin.gate
            monkeypatch.setattr(sys, "platform", "darwin")
        @pytest.fixture
        def frozen(monkeypatch): monkeypatch.setattr(time, "monotonic_ns", lambda: 0)
        @pytest.fixture
        def marking(request): request.applymarker(example)
        @example
        def test_refused_platform(elsewhere): pass
        @example
        def test_refused_clock(frozen): pass
        @limit(peak="1GB")
        def test_refused_lost():
            subprocess.run([sys.executable, "-c", "import os; os.kill(os.getpid(), 9)"])
        @limit(leak="1KiB", repeat=1_000_000, warmup=2)
        def test_refused_too_much(): [bytes(100) for _ in range(10_000)]
        @example
        def test_refused_subtests(subtests):
            with subtests.test(): pass
        def test_over_marked_late(marking): leak()
        """,
    )
    run.check_by_names()
    causes = {"platform": "on Linux", "clock": "real clock", "lost": "lost data", "too_much": "TiB"}
    for name, cause in causes.items():
        assert cause in run.cases[f"refused_{name}"].text


@pytest.mark.parametrize(
    ("value", "error", "verdict"),
    [
        (0, 2000, "within"),
        (9000, 400, "within"),
        (9000, 2000, "too uncertain for"),
        (30_000, 2000, "over"),
    ],
)
def test_a_value_within_its_error_of_the_limit_needs_a_small_error(value, error, verdict):
    from proflens.cli.pytest_plugin.readings import Reading

    assert (
        f", {verdict} the limit" in Reading("leak", "bytes", value, error, 10_000, None).describe()
    )


TWO = """
    @example
    @pytest.mark.parametrize("name", ["../a b/é'" + "x" * 300 + end for end in "12"] + ["a/", "a:"])
    def test_over_named(name):
        if not os.path.exists("mended"): leak()
    @example
    def test_passes(): bytes(5000)
    """


def test_a_failure_keeps_its_recording_until_it_passes(tmp_path):
    run = run_pytest(tmp_path, TWO)
    run.check_by_names()
    commands = [shlex.split(command) for command in re.findall("run: (.*)", run.output)]
    paths = {path for *command, path in commands if command == ["proflens", "view"]}
    assert paths == set(map(str, (tmp_path / "proflens-failures").iterdir())) and len(paths) == 4
    assert proflens.open(paths.pop(), strict=True).top("live").rows[0].name == "leak"
    (tmp_path / "mended").touch()
    assert set(run_pytest(tmp_path, TWO).outcomes().values()) == {"passes"}
    assert not [*(tmp_path / "proflens-failures").iterdir(), *(tmp_path / "temporary").iterdir()]


def test_a_folder_that_cannot_be_made_does_not_hide_the_verdict(tmp_path):
    run = run_pytest(tmp_path, TWO, "--proflens-dir=test_it.py/below")
    run.check_by_names()
    assert "could not be kept" in run.output


@pytest.mark.parametrize("words", [[], ["-p", "xdist.plugin", "-n2"]], ids=["alone", "xdist"])
@pytest.mark.parametrize("is_recorded", [False, True])
def test_under_xdist_and_the_recorder(tmp_path, words, is_recorded):
    before = ["-m", "proflens", "record", "-o", "outer.proflens"] * is_recorded
    run = run_pytest(
        tmp_path, TWO, "--proflens-report", "--proflens-dir=kept", *words, before=before
    )
    run.check_by_names()
    assert len(list((tmp_path / "kept").iterdir())) == 4
    assert run.cases["passes"].values["proflens.peak"] == pytest.approx(5033, rel=0.05)
    assert re.search(r"test_passes\n  peak: .* within the limit of 50.0 MiB\n  alloc", run.output)
    if is_recorded:
        outer = proflens.open(tmp_path / "outer.proflens")
        assert {problem.code for problem in outer.problems} == {"interrupted"}
        assert outer.top("allocated").total


@pytest.mark.parametrize(("mark", "words"), [("", []), ("@example", ["--proflens-off"])])
def test_a_run_that_does_not_use_it_loads_next_to_nothing(tmp_path, mark, words):
    source = f"""
        {mark}
        def test_passes():
            kept.append(bytes(100_000_000)); assert len(kept) == 1
            heavy = ("proflens", "numpy", "click", "rich", "msgspec")
            loaded = {{name for name in sys.modules if name.startswith(heavy)}}
            assert loaded == {{"proflens", "proflens.cli", "{PLUGIN}"}}
        """
    run_pytest(tmp_path, source, *words).check_by_names()
