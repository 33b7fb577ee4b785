import contextlib
import gzip
import json
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import proflens

COMMANDS = ["info", "top", "tree", "timeline", "leaks", "diff"]
KEYS = {
    "info": ({"format", "kind", "metrics", "details"}, None),
    "top": ({"metric", "unit", "total"}, {"name", "self", "total", "file", "line", "column"}),
    "leaks": ({"verdict"}, {"name", "growth"}),
    "diff": (
        {"old_total", "new_total"},
        {"name", "old", "new", "delta", "significant", "total_delta", "total_significant"},
    ),
}


def files(name, path):
    return [path] * (2 if name == "diff" else 1)


@pytest.fixture
def cut(shop, tmp_path):
    path = tmp_path / "cut.ctf"
    path.write_bytes(shop.read_bytes()[:-100])
    return path


@pytest.mark.parametrize("name", COMMANDS)
def test_json_has_the_public_keys_and_the_problems(run, cut, name):
    done = run(name, *files(name, cut), "--json")
    report = json.loads(done.stdout)
    keys, row_keys = KEYS.get(name, (set(), None))
    assert keys <= report.keys()
    assert row_keys is None or row_keys <= report["rows"][0].keys()
    assert report["problems"][0]["code"] == "truncated"
    assert report["problems"][0]["message"] in done.stderr


@pytest.mark.parametrize("name", COMMANDS)
def test_every_form_of_output_and_help(run, shop, name):
    text = run(name, *files(name, shop), COLUMNS="60")
    assert max(map(len, text.stdout.splitlines())) <= 60
    assert "allocated" in text.stdout and "\x1b" not in text.stdout and not text.stderr
    assert "," in run(name, *files(name, shop), "--csv").stdout.splitlines()[0]
    assert "**" in run(name, *files(name, shop), "--markdown").stdout
    assert f"  proflens {name} " in run(name, "--help").stdout


def test_options_mean_what_they_do_in_python(run, shop):
    options = "-m live --at 50% -b line -n 3 --sort total --mine --size 1KiB.. --not-promoted"
    printed = run(
        "top",
        shop,
        *options.split(),
        "--focus",
        "handle",
        "--focus",
        "page",
        "--domain",
        "0",
        "--json",
    )
    profile = proflens.open(shop).where(
        mine=True, size="1KiB..", promoted=False, focus=["handle", "page"], thread=0
    )
    expected = profile.top("live", "line", at="50%", sort="total", n=3).to_dict()
    assert expected["rows"] and json.loads(printed.stdout)["rows"] == expected["rows"]


def test_named_series(run, shop):
    series = ["--series", "page cache: --focus 'cache_page'", "--series", "--size 400..500"]
    report = json.loads(run("timeline", shop, *series, "--points", 7, "--json").stdout)
    assert [s["name"] for s in report["series"]] == ["page cache", "--size 400..500", "(other)"]
    assert all(len(s["values"]) == 7 and s["peak"] for s in report["series"])


def test_standard_input_may_be_compressed(run, shop):
    report = json.loads(run("top", "-", "--json", stdin=gzip.compress(shop.read_bytes())).stdout)
    assert report["total"] == proflens.open(shop).top().total


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("top missing.ctf", "missing.ctf: No such file"),
        ("top /dev/null", "empty"),
        (f"top {__file__}", "not a profile"),
        (f"top {Path(__file__).parent}", "folder is not a profile"),
        ("top CUT --strict", "cut short"),
        ("top CUT -m time", "use allocated"),
        ("top CUT --from 2", "needs a unit"),
        ("top CUT --size 1 --size 2", "only once"),
        ("top CUT --json --csv", "choose one"),
        ("timeline CUT --series oops", "needs a name"),
        ("timeline CUT --series a:--colour", "No such option"),
        ("diff - -", "only one file"),
    ],
)
def test_failures_are_one_line_and_exit_2(run, cut, arguments, message):
    done = run(*arguments.replace("CUT", str(cut)).split(), status=2)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert message in done.stderr


def test_closed_streams_are_taken_as_empty(command):
    done = subprocess.run(
        [*command, "top", "-"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: os.closerange(0, 2),
        check=False,
    )
    assert (done.returncode, done.stderr) == (2, b"error: standard input: the file is empty\n")


def test_bad_usage_exits_2(run):
    assert "Usage" in run("top", status=2).stderr


def test_help_does_not_load_numpy(run):
    imported = run("top", "--help", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "click" in imported and "numpy" not in imported


def test_an_ascii_terminal_is_no_obstacle(run, shop):
    assert "Shop" in run("tree", shop, PYTHONIOENCODING="ascii").stdout


def test_completion(run):
    assert "complete " in run("completion", "bash").stdout
    words = {"COMP_WORDS": "proflens top x -m p", "COMP_CWORD": "4"}
    assert run(_PROFLENS_COMPLETE="bash_complete", **words).stdout == "plain,peak\nplain,promoted\n"


@contextlib.contextmanager
def on_terminal(command, **variables):
    """Gives the process, and a list that holds what it wrote once the block has ended."""
    ours, theirs = pty.openpty()
    written = []
    environment = {"TERM": "xterm", "COLUMNS": "100"} | variables
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=theirs, stderr=theirs, env=environment
    ) as process:
        os.close(theirs)
        yield process, written
        process.stdin.close()
        with contextlib.suppress(OSError):
            while piece := os.read(ours, 65536):
                written.append(piece)
    os.close(ours)


@pytest.mark.parametrize(("variables", "is_coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(command, shop, variables, is_coloured):
    with on_terminal([*command, "top", shop], **variables) as (_, written):
        pass
    assert b"Shop" in b"".join(written)
    assert (b"\x1b[1m" in b"".join(written)) == is_coloured


def test_a_long_load_shows_progress(command, shop):
    with on_terminal([*command, "top", "-"]) as (process, written):
        # More than a pipe holds, so this returns only once the load has begun.
        process.stdin.write(shop.read_bytes()[:-1])
        process.stdin.flush()
        time.sleep(1)
        process.stdin.write(shop.read_bytes()[-1:])
    assert b"Reading" in b"".join(written) and b"Shop" in b"".join(written)


def test_ctrl_c_ends_quietly(command, shop):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)

    def heed_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen([*command, "top", "-"], preexec_fn=heed_interrupts, **pipes) as process:
        process.stdin.write(shop.read_bytes())
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=30)
    assert (process.returncode, output, errors.strip()) == (130, b"", b"")


@pytest.fixture(params=["top", "export --to dart-tree -o -"])
def writer_of_output(request, shop):
    return [*request.param.split(), shop.with_name("cart.v8.json.zst")]


def test_a_closed_pipe_ends_quietly(command, writer_of_output):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*command, *writer_of_output], stdout=writer, stderr=subprocess.PIPE, check=False
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_an_error(command, writer_of_output):
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(
            [*command, *writer_of_output], stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert b"cannot write" in done.stderr
