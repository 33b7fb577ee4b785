import contextlib
import io
import random
import tarfile

import pytest

import proflens
from support.heaps import own_samples, stacks_of
from support.profiles import read

INIT = "start: 1600000000.5\nword_size: 8\ncallstacks: site to main\n"
FIRST = """0.250
new {
  9: Major 100 [ `set.ml`:133:21-28#3 `app.ml`:9:2-30#1 ] [ `phase` `load` ] 0.241 _
  7: Minor 4 [ `we]ird é.ml`:1:0-1#1 ] [ ] 0.05 0.2
  3: _ 2 [ ] [ `load` `phase` ] 0.01 _
}
dead { 3: 0.249 }
"""
SECOND = (
    "1.0 new { 12: Serialized 7 [`app.ml`:10:2-30#1][`phase` `x` `save`] 0.9 _ } dead { 9: 0.9 }"
)
WORDS = {"set.ml": 100, "app.ml": 7, "we]ird é.ml": 4, "(no stack)": 2}


@pytest.fixture
def dump(tmp_path):
    def write(change=lambda text: text, **files):
        files = {"init.memthol": INIT, "20.memthol.diff": FIRST, "100.memthol.diff": SECOND} | files
        for name, text in files.items():
            (tmp_path / name).write_bytes(change(text).encode())
        (tmp_path / "tmp.memthol").write_text("scratch")
        return tmp_path

    return write


def archive_of(folder):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        archive.add(folder, "dump")
    return data.getvalue()


def test_a_dump_is_read(dump):
    profile = proflens.open(dump(), strict=True)
    assert own_samples(profile) == WORDS
    assert profile.data.events.start.tolist() == [10**7, 5 * 10**7, 241 * 10**6, 9 * 10**8]
    assert [line for _, _, line, *_ in list(stacks_of(profile))[2]] == [9, 133, 133, 133]
    totals = {name: metric.total for name, metric in profile.info().metrics.items()}
    # A batch's allocations come before its deaths, so the peak has both 9 and 12.
    assert totals == {"allocated": 113 * 8, "peak": 107 * 8, "live": 7 * 8, "samples": 113}
    assert profile.top().error is None
    assert own_samples(profile, by="heap") == {
        "major": 100,
        "serialized": 7,
        "minor": 4,
        "unknown": 2,
    }
    assert own_samples(profile.where(mine=True))["app.ml"] == 107


def test_stacks_run_from_main_unless_told_otherwise(dump):
    folder = dump(**{"init.memthol": "start: 0 word_size: 4"})
    assert own_samples(proflens.open(folder))["app.ml"] == 107
    assert proflens.open(folder).top().total == 113 * 4


@pytest.mark.parametrize(
    ("filters", "words"),
    [
        ({"label": "load"}, 102),
        ({"label": ["load", "phase"]}, 102),
        ({"label": "phase > load"}, 100),
        ({"label": "^ phase ... save $"}, 7),
        ({"ignore_label": ["save", "^ load"]}, 104),
    ],
)
def test_labels_filter(dump, filters, words):
    assert proflens.open(dump()).where(**filters).top("samples").total == words


def test_labels_group(dump):
    expected = {"phase, load": 100, "phase, x, save": 7, "(no label)": 4, "load, phase": 2}
    assert own_samples(proflens.open(dump()), by="label") == expected


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: f"\n\n{text}\n\n".replace(":", " :\t").replace("#", " # "),
        str.rstrip,
    ],
)
def test_a_dump_as_an_editor_saves_it(dump, change):
    assert own_samples(proflens.open(dump(change), strict=True)) == WORDS


def test_a_dump_can_be_named_by_a_file_or_archived(dump):
    folder = dump()
    assert own_samples(proflens.open(folder / "init.memthol")) == WORDS
    assert own_samples(read(archive_of(folder), strict=True)) == WORDS


def test_a_cut_archive_says_so(dump):
    data = archive_of(dump())
    for cut in (data.index(b"dump/tmp.memthol"), data.index(b"scratch") + 3):
        profile = read(data[:cut])
        assert (own_samples(profile), [p.code for p in profile.problems]) == (WORDS, ["truncated"])


def test_a_batch_cut_at_any_byte_keeps_its_whole_records(dump):
    ends = [FIRST.index(text) + len(text) for text in ("0.241 _", "0.05 0.2\n", "0.01 _")]
    for cut in range(FIRST.rindex("}")):
        profile = proflens.open(dump(**{"20.memthol.diff": FIRST[:cut]}))
        kept = sum(words for words, end in zip((100, 4, 2), ends, strict=True) if end <= cut)
        assert profile.top("samples").total == 7 + kept
        assert "20.memthol.diff" in profile.problems[0].message


def test_a_repeated_batch_counts_once(dump):
    profile = proflens.open(dump(**{"21.memthol.diff": FIRST}))
    assert (own_samples(profile), [p.code for p in profile.problems]) == (WORDS, ["repeated-block"])


def test_bad_dumps_are_refused(dump):
    with pytest.raises(proflens.InputError, match=r"init\.memthol must be"):
        proflens.open(dump(**{"init.memthol": ""}))
    with pytest.raises(proflens.LimitError):
        proflens.open(dump(lambda text: text.replace("#3", "#999999999")))


def test_mangled_dumps_give_a_profile_that_adds_up_or_our_error(dump):
    chance, loaded = random.Random(1), 0
    for _ in range(300):
        start = chance.randrange(len(FIRST))
        noise = chance.choice(["", "`", "]", "[", "9" * 30, "}", "\0", "_", "#0"])
        folder = dump(**{"20.memthol.diff": FIRST[:start] + noise + FIRST[start + 1 :]})
        with contextlib.suppress(proflens.InputError):
            loaded += sum(own_samples(proflens.open(folder)).values()) >= 7
    assert loaded > 280
