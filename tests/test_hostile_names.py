"""Whatever a name holds, in a profile of any kind, it stays text in every output."""

import csv
import io
import json
import os
import pty
import re
import subprocess
from contextlib import suppress
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

import proflens
from proflens.formats.registry import FORMATS
from support import containers, dart, heaps, truffle, zones
from support.pprof import PprofWriter
from support.profiles import exported, read

MARKUP = "</script><x-evil onload=\"a('b')\">]]><!--"
NAMES = [
    MARKUP,
    "\x1b]0;title\x07\x1b[2J\x9b\x00",
    "two\nlines\r 5\n",
    "a;b|c `d` *e* [f](g) &amp; \\",
    "=cmd|' /C calc'!A0",
    "'); DROP TABLE events; --",
    "\u202egnp.exe\uffff",
    "not UTF-8: @@",
]
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


def spoilt(data):
    return bytes(data).replace(b"@@", b"\xff\xc3")


def heap():
    stacks = [
        ["A.main", (name.replace("\0", ""), name.replace("\0", ""), 1, 0, 0)] for name in NAMES
    ]
    return spoilt(heaps.write([heaps.Block(s, 3, born) for born in range(40) for s in stacks]))


def size():
    snapshot = dart.Snapshot()
    for name in NAMES:
        owner = snapshot.class_(f"package:{name}/a.dart", name)
        snapshot.link(0, snapshot.function(owner, name, 8, snapshot.add("String", name, 4)))
    return json.dumps(snapshot.document()).encode().replace(b"@@", b"\\u00ff")


def truffle_samples():
    threads = {name: [truffle.node(name, [30, 0], truffle.node(MARKUP, [9]))] for name in NAMES}
    return spoilt(truffle.document(truffle.context(**threads)))


def pprof_samples():
    writer = PprofWriter([f"{NAMES[1]}/{NAMES[4]}".replace(" /C", "")]).add(13, NAMES[1])
    for name in NAMES:
        call = name.replace(">", "}").replace("@@", "##")
        writer.sample(["main", call], 7, **{name: name, "thread": name})
    return spoilt(writer.finish())


def frames():
    recorder = zones.Recorder()
    for number in range(30):
        recorder.wait(10).enter("frame")
        for index, name in enumerate(NAMES):
            is_spike = number == 3 * index + 2
            recorder.variable(name, 900 * is_spike).zone(name, 1000 + 90_000 * is_spike)
        recorder.leave()
    return spoilt(recorder.data)


def recording():
    processes = [
        containers.Process(10 + number, name).frames(0, 5, 5, 9, track=name).sample(1, name, name)
        for number, name in enumerate(NAMES)
    ]
    header = containers.HEADER.pack(containers.MAGIC, 1, 0, 0)
    blocks = [
        (key, number, [(kind, subject, spoilt(content)) for kind, subject, content in sections])
        for key, number, sections in (process.block() for process in processes)
    ]
    return containers.joined(header, blocks)


@pytest.fixture(
    scope="module", params=[heap, size, truffle_samples, pprof_samples, frames, recording]
)
def path(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("names") / "=<x-evil>\x1b[2J\n|\udcff"
    path.write_bytes(request.param())
    return path


@pytest.fixture(scope="module")
def profile(path):
    return proflens.open(path, strict=True)


@pytest.fixture(scope="module")
def verdict(profile):
    metric = profile.data.metrics[0].name
    return profile.check([{"name": name, "metric": metric, "max": 1} for name in NAMES])


@pytest.fixture(scope="module")
def results(profile, verdict):
    found = [profile.info(), profile.top(), profile.tree(), verdict]
    found += [proflens.diff(profile.where(ignore="evil"), profile)]
    twice = proflens.merge([profile] * 2, kind=profile.kind, label_inputs=True, jobs=1)
    found += [twice.top(by="input")]
    found += [profile.sql(f'SELECT name AS "{NAMES[1][:-1]}{NAMES[4]}", file FROM locations')]
    questions = [
        *(
            lambda by=by: profile.top(by=by)
            for by in ("line", "thread", "label", "package", "zone")
        ),
        *(getattr(profile, name) for name in ("leaks", "frames", "frame", "variables", "objects")),
        lambda: profile.timeline(series={name: {"focus": "e"} for name in NAMES}),
        lambda: profile.why("evil"),
        profile.interpreted,
    ]
    for question in questions:
        with suppress(proflens.QueryError):  # It is for another kind.
            found.append(question())
    return found


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags = []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)


def test_the_names_reach_the_reports(profile):
    assert sum("DROP TABLE" in row.name for row in profile.top().rows) == 1


def test_the_terminal(results):
    for result in results:
        assert not CONTROL.search(result.to_text(200).encode().decode())


def test_the_command_line(run, path):
    assert not CONTROL.search(run("tree", path).stdout)
    for mistake in (["-b", NAMES[1][:-1]], ["--thread", NAMES[1][:-1], "-m", "none"]):
        assert not CONTROL.search(run("top", path, *mistake, status=2).stderr)


def test_an_export_to_a_terminal(command, tmp_path):
    (tmp_path / "stream").write_bytes(zones.Recorder().zone(NAMES[1], 5).data)
    screen, terminal = pty.openpty()
    words = ["export", tmp_path / "stream", "--to", "tharsis-csv", "-o", "-"]
    subprocess.run([*command, *words], stdout=terminal, check=True)
    shown = os.read(screen, 4096).decode()
    for descriptor in (screen, terminal):
        os.close(descriptor)
    assert r"Info,0,\x1b]0;title" in shown and not CONTROL.search(shown.replace("\r\n", ""))


def test_csv(results):
    for result in results:
        rows = list(csv.reader(io.StringIO(result.to_csv().encode().decode())))
        assert len({len(row) for row in rows}) == 1
        assert not any(cell.startswith("=") or CONTROL.search(cell) for r in rows for cell in r)


def test_markdown_and_html(results):
    markdown = MarkdownIt("commonmark").enable("table")
    for result in results:
        for html in (result.to_html(), markdown.render(result.to_markdown())):
            assert not {"script", "x-evil", "a", "em"} & set(Page(html).tags)
            assert not CONTROL.search(html.encode().decode())


def test_junit(verdict):
    cases = list(ElementTree.fromstring(verdict.to_junit()).iter("testcase"))
    assert len(cases) == len(NAMES) and cases[0].get("name") == MARKUP


@pytest.mark.parametrize("style", ["flamegraph", "treemap"])
def test_svg(profile, style):
    picture = ElementTree.fromstring(exported(profile, style))
    assert not any(
        "evil" in element.tag or "onload" in element.attrib for element in picture.iter()
    )
    assert "DROP TABLE" in "".join(picture.itertext())


def test_the_saved_page(profile, shop):
    plain = Page(exported(proflens.open(shop.with_name("phases.json")), "html").decode())
    assert Page(exported(profile, "html").decode()).tags == plain.tags


def test_folded_stacks_keep_their_lines_and_frames(profile):
    lines = exported(profile, "folded").decode().split("\n")[:-1]
    assert sum(int(line.rpartition(" ")[2]) for line in lines) == profile.top().total
    assert not CONTROL.search("".join(lines))
    assert not any(frame.startswith("b|c") for line in lines for frame in line.split(";"))


def test_every_export_opens_again(profile):
    for each in FORMATS:
        with suppress(proflens.QueryError):  # It is for another kind, or for one thread.
            again = read(exported(profile, each.name), strict=True)
            assert again.format == each.name


def test_sql(profile):
    names = {name for (name,) in profile.sql("SELECT name FROM locations", n=0).rows}
    assert any("DROP TABLE events" in name for name in names)
    assert profile.sql("SELECT count(*) FROM events").rows[0][0] == len(profile.data.events)
