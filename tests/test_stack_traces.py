import pickle
import subprocess
import sys
import traceback

import pytest

import proflens
from proflens.model.stack_trace import EntryTag, ExecutionState, SourceSection, StackTraceEntry
from support.pprof import PprofWriter
from support.profiles import read
from support.truffle import context, document, node, traces

SECTION = SourceSection("small.py", 12, 12, 9, 41, 209, 241)
ENTRY = StackTraceEntry("build", SECTION, "python")


def test_identity_is_the_name_and_the_section():
    hot = StackTraceEntry("build", SECTION, "js", EntryTag.STATEMENT, ExecutionState.INLINED, 2)
    assert hot == ENTRY
    assert (hot != ENTRY) is False
    assert len({hot, ENTRY}) == 1
    assert ENTRY._replace(root_name="other") != ENTRY
    assert ENTRY._replace(source_section=SECTION._replace(end_column=40)) != ENTRY
    assert tuple(ENTRY) != ENTRY
    assert tuple(pickle.loads(pickle.dumps(hot))) == tuple(hot)
    with pytest.raises(AttributeError):
        hot.tier = 1


@pytest.mark.parametrize(
    ("state", "answers", "text"),
    [
        ("unknown", (False, False, False), ""),
        ("interpreted", (True, False, False), ", interpreted"),
        ("compiled", (False, True, False), ", compiled"),
        ("inlined", (False, True, True), ", compiled, inlined"),
        ("compilation root", (False, True, False), ", compiled"),
    ],
)
def test_states(state, answers, text):
    entry = ENTRY._replace(state=ExecutionState(state))
    assert (entry.is_interpreted, entry.is_compiled, entry.is_inlined) == answers
    assert str(entry) == f"build (small.py:12{text})"


@pytest.mark.parametrize(
    ("tags", "section", "expected"),
    [
        (EntryTag.ROOT | EntryTag.STATEMENT, SECTION, ("small.py", 12, "build")),
        (EntryTag.STATEMENT, SECTION, ("small.py", 12, "build~12:209-241")),
        (EntryTag.EXPRESSION, SourceSection("a", 7, 11, 1, 1, 0, 0), ("a", 7, "build~7-11:0")),
        (EntryTag.STATEMENT, SourceSection("a", 7), ("a", 7, "build~7")),
        (EntryTag.STATEMENT, None, ("<Unknown>", -1, "build")),
    ],
)
def test_as_a_frame_summary(tags, section, expected):
    frame = StackTraceEntry("build", section, tags=tags).to_frame_summary()
    assert (frame.filename, frame.lineno, frame.name) == expected
    assert traceback.format_list([frame]) == ['  File "{}", line {}, in {}\n'.format(*expected)]


def test_entries_need_no_numpy():
    code = "import sys, proflens.model.stack_trace; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_only_the_entry_that_ran_has_a_state():
    profile = read(document(context(main=[node("a", [], node("b", [2, 0, 3], line=5))])))
    slow, fast = traces(profile)
    assert [(e.root_name, e.state, e.tier) for e in fast.entries] == [
        ("b", "compiled", 2),
        ("a", "unknown", None),
    ]
    assert (fast[1:], slow.weight) == ((3, "main", None), 2)
    assert tuple(slow.entries[0]) == (
        *("b", SourceSection("/app/a.py", 5), "python"),
        *(EntryTag.ROOT, ExecutionState.INTERPRETED, 0),
    )
    hidden = traces(profile.where(hide="re:^b$"))
    assert [[str(e) for e in trace.entries] for trace in hidden] == [["a (/app/a.py:1)"]] * 2
    assert traces(profile.where(ignore="re:^b$")) == []


def test_a_heap_profile_has_stack_traces(shop):
    profile = proflens.open(shop)
    heaviest = profile.top(by="name").rows[0]
    weights = [t.weight for t in traces(profile) if t.entries[0].root_name == heaviest.name]
    assert sum(weights) == pytest.approx(heaviest.self)


def test_a_frame_of_a_call_stack_is_a_root_at_its_line(shop):
    for profile in (read(PprofWriter().sample("main@68", 1).finish()), read(b"main (a.py:68) 1")):
        ((entry,),) = (trace.entries for trace in traces(profile))
        frame = entry.to_frame_summary()
        assert (entry.tags, frame.name, frame.lineno) == (EntryTag.ROOT, "main", 68)
    assert {e.tags for trace in traces(proflens.open(shop)) for e in trace.entries} == {
        EntryTag.ROOT
    }


def test_the_memory_tracer_has_statements(corpus):
    profile = proflens.open(corpus / "truffle" / "memtracer_calltree.txt")
    tags = {entry.tags for trace in traces(profile) for entry in trace.entries}
    assert tags == {EntryTag.ROOT, EntryTag.STATEMENT}


def test_a_size_profile_has_none():
    with pytest.raises(proflens.QueryError, match="no call stacks"):
        traces(read(b'[{"l": "dart:core", "c": "List", "n": "add", "s": 8}]'))
