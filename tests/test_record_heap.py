"""The heap recorder, on programs whose allocations are known."""

import math
import sys

import pytest

import proflens
from support.profiles import own
from support.recorded import linux_only, totals

pytestmark = linux_only

MIB = 1 << 20


def close_to(expected, interval):
    """Five standard errors of a Poisson count."""
    return pytest.approx(expected, abs=5 * math.sqrt(expected * interval))


# 480 to 520 bytes is where Python's small allocator hands over to the raw one.
@pytest.mark.parametrize("allocator", ["default", "malloc", "debug"])
def test_allocated_and_live_bytes_are_within_their_error(recorder, allocator):
    sizes = [40, 420, 460, 500, 5000, 300_000]
    functions = "\n".join(
        f"def make_{size}():\n"
        f"    for _ in repeat(None, {20 * MIB // size}): item = one * {size}\n"
        f"    for at in places[:{5 * MIB // size}]: kept[{index}][at] = one * {size}"
        for index, size in enumerate(sizes)
    )
    recorder.run(
        f"import os\nfrom itertools import repeat\none = b'x'\nplaces = [*range(200_000)]\n"
        f"kept = [[None] * 200_000 for _ in range(6)]\n{functions}\n"
        + "".join(f"make_{size}()\n" for size in sizes),
        *("--heap", "--sample-every", "8KiB"),
        PYTHONMALLOC=allocator,
    )
    profile = recorder.open("heap")
    allocated, live = own(profile), own(profile, "live")
    for size in sizes:
        each, kept = sys.getsizeof(b"x" * size), 5 * MIB // size
        slice_of_places = 8 * kept
        expected = each * (20 * MIB // size + kept) + slice_of_places
        assert allocated[f"make_{size}"] == close_to(expected, 8192)
        assert live[f"make_{size}"] == close_to(each * kept, 8192)
    assert profile.problems == ()


def test_every_domain_is_followed_through_realloc_and_without_the_gil(recorder):
    recorder.run(
        """
        import ctypes, threading

        def api(library, domain):
            malloc, realloc, free = (
                getattr(library, domain + name) for name in ("Malloc", "Realloc", "Free")
            )
            malloc.restype = realloc.restype = ctypes.c_void_p
            realloc.argtypes, free.argtypes = [ctypes.c_void_p, ctypes.c_size_t], [ctypes.c_void_p]
            return malloc, realloc, free

        def first(malloc): return malloc(1 << 20)
        def grown(realloc, block): return realloc(block, 3 << 20)

        def use(malloc, realloc, free):
            blocks = [grown(realloc, first(malloc)) for _ in range(20)]
            for block in blocks[5:]:
                free(block)

        use(*api(ctypes.pythonapi, "PyMem_"))
        use(*api(ctypes.pythonapi, "PyObject_"))
        raw = api(ctypes.CDLL(None), "PyMem_Raw")  # A CDLL lets go of the GIL.
        threads = [threading.Thread(target=use, args=raw, name=f"raw {n}") for n in range(3)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]
        """,
        *("--heap", "--sample-every", "16KiB"),
    )
    profile = recorder.open("heap")
    allocated, live = own(profile), own(profile, "live")
    assert allocated["first"] == close_to(5 * 20 * MIB, 16384)
    assert allocated["grown"] == close_to(5 * 60 * MIB, 16384)
    assert live["grown"] == close_to(5 * 15 * MIB, 16384)
    assert "first" not in live
    by_thread = own(profile.where("grown"), by="thread")
    assert by_thread["raw 1"] == close_to(60 * MIB, 16384)


@pytest.mark.parametrize("is_imported_first", [False, True])
def test_the_data_of_arrays_is_counted_once_on_any_thread(recorder, is_imported_first):
    source = f"""
        import threading, proflens
        if {is_imported_first}:
            import numpy
        kept = []
        def empty(): kept.append(numpy.empty(1 << 20))
        def zeros(): numpy.zeros(2 << 20)
        def resized(array): array.resize(3 << 20, refcheck=False)
        with proflens.record("run.proflens", heap=True, sample_every="16KiB"):
            import numpy
            thread = threading.Thread(target=lambda: (empty(), zeros(), resized(numpy.empty(9))))
            thread.start(), thread.join()
        """
    recorder.call([sys.executable, recorder.write(source)])
    profile = recorder.open("heap")
    for each in (profile, profile.where(heap="numpy")):
        allocated = own(each)
        for name, size in (("empty", 8), ("zeros", 16), ("resized", 24)):
            assert allocated[name] == close_to(size * MIB, 16384)
    assert set(own(profile.where(heap="numpy"), "live")) == {"empty"}


@pytest.mark.parametrize(
    "steps",
    [
        "trace record work untrace work end",
        "record trace work untrace work end",
        "trace record work work end untrace",
        "record trace end record work untrace work end",
    ],
)
def test_tracemalloc_can_start_and_stop_beside_it(recorder, steps):
    source = f"""
        import proflens, tracemalloc
        def work():
            before = tracemalloc.get_traced_memory()[0]
            blocks = [bytes(1 << 20) for _ in range(20)]
            traced = tracemalloc.get_traced_memory()[0] - before
            assert traced > 19 << 20 or not tracemalloc.is_tracing()
        recording = proflens.record("run.proflens", heap=True, sample_every="16KiB", overwrite=True)
        trace, untrace = tracemalloc.start, tracemalloc.stop
        record, end = recording.start, recording.stop
        for step in {steps!r}.split():
            globals()[step]()
        work()
        """
    recorder.call([sys.executable, recorder.write(source)])
    profile = recorder.open("heap")
    assert totals(profile)["work"] == close_to(40 * MIB, 16384)
    assert totals(profile, "live").get("work", 0) < MIB


def test_stacks_have_the_position_that_python_gives(recorder):
    source = (
        "def größe_𠀀(n):\n"
        "    small, large = bytes(n), bytes(3 * n)\n"
        "    return small, large, (\n"
        f"{' ' * 300}bytes(\n"
        "            5 * n))\n"
        "größe_𠀀(1 << 20)\n"
    )
    recorder.run(source, "--heap", "--sample-every", "4KiB")
    found = {}
    for trace in recorder.open("heap").where(size=">1MiB").stack_traces():
        inner, outer = trace.entries
        assert (inner.root_name, outer.root_name) == ("größe_𠀀", "<module>")
        assert inner.source_section.file == str(recorder.folder / "program.py")
        found[round(trace.weight / MIB)] = inner.source_section[1:5]
    assert found == {1: (2, 2, 20, 27), 3: (2, 2, 30, 41), 5: (4, 5, 301, 18)}


def test_code_that_takes_the_place_of_freed_code_keeps_its_own_name(recorder):
    recorder.run(
        """
        for number in range(100, 400):
            space = {}
            exec(f"def f{number}(): bytes(1 << 20)", space)
            space.pop(f"f{number}")()
        """,
        *("--heap", "--sample-every", "32KiB"),
    )
    allocated = own(recorder.open("heap"))
    assert all(allocated[f"f{number}"] == close_to(MIB, 32768) for number in range(100, 400))


def test_a_million_live_samples_are_all_followed(recorder):
    """With collections and finalisers running at every turn."""
    recorder.run(
        """
        import gc
        class Cycle:
            def __init__(self): self.me = self
            def __del__(self): [bytes(99)]
        def hold(): return [b"x" * n for n in [300] * 1_000_000]
        gc.set_threshold(5)
        [Cycle() and None for _ in range(20_000)]
        hold()
        """,
        "--heap",
        "--sample-every=32",
    )
    profile = recorder.open("heap")
    assert totals(profile, "peak")["hold"] > 333_000_000
    assert totals(profile, "live").get("hold", 0) < 10_000


def test_a_very_deep_stack_keeps_its_innermost_calls_and_says_so(recorder):
    recorder.run(
        """
        import sys
        sys.setrecursionlimit(9000)
        def leaf(): return bytes(9 << 20)
        def down(n): return down(n - 1) if n else leaf()
        down(8000)
        """,
        "--heap",
    )
    profile = recorder.open("heap")
    assert own(profile)["leaf"] == close_to(9 * MIB, 512 << 10)
    assert [problem.code for problem in profile.problems] == ["cut-stacks"]


def test_a_ctf_file_is_a_memtrace_trace_for_each_process(recorder):
    recorder.path = recorder.folder / "app.ctf"
    done = recorder.run(
        """
        import os, time
        def parent(): return bytes(40 << 20)
        kept = []
        def child(): return bytes(80 << 20)
        if (pid := os.fork()) == 0:
            child(), os._exit(0)
        os.wait(), kept.append(parent()), print(pid), time.sleep(0.5)
        """
    )
    profile = proflens.open(recorder.path, strict=True)
    assert (profile.format, profile.data.details["format_version"]) == ("memtrace", 2)
    assert own(profile)["parent"] == close_to(40 * MIB, 512 << 10)
    assert profile.data.duration > 0.5e9
    assert "child" not in own(profile)
    of_child = proflens.open(recorder.folder / f"app.{done.stdout.strip()}.ctf", strict=True)
    assert own(of_child)["child"] == close_to(80 * MIB, 512 << 10)
