"""Zones and variables of Python programs."""

import asyncio
import contextlib
import gc
import inspect
import io
import pickle
import threading
import time

import greenlet
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import proflens
from proflens import variable, zone
from proflens.recording import inert
from support.recorded import linux_only, paths, totals

pytestmark = linux_only


@pytest.fixture
def recorded(tmp_path):
    def recorded(program, **options):
        options = options or {"zones": True}
        with proflens.record(tmp_path / "run.proflens", overwrite=True, **options) as recording:
            program()
        return recording.open(None if "zones" not in options else "zones")

    return recorded


def values(profile):
    return [(each.name, each.value) for thread in profile.threads for each in thread.variables()]


_TREES = st.recursive(
    st.just([]),
    lambda inner: st.lists(st.tuples(st.sampled_from("abc"), st.booleans(), inner), max_size=3),
    max_leaves=12,
)


@settings(max_examples=30)
@given(tree=_TREES)
def test_zones_nest_as_the_program_did_even_through_exceptions(tmp_path_factory, tree):
    expected = {}

    def run(tree, path):
        for name, fails, inner in tree:
            expected[*path, name] = expected.get((*path, name), 0) + 1
            with contextlib.suppress(KeyError), zone(name):
                run(inner, (*path, name))
                if fails:
                    raise KeyError

    with proflens.record(tmp_path_factory.mktemp("run") / "run.proflens", zones=True) as recording:
        run(tree, ())
    profile = recording.open()
    assert paths(profile) == expected and profile.problems == ()


def test_the_decorator_keeps_a_functions_kind_and_times_only_its_steps(recorded):
    @zone("steps")
    def steps():
        try:
            yield (yield 1)
        except KeyError:
            yield "caught"
        return "end"

    @zone("later")
    async def later():
        yield 1
        yield 2

    @zone
    async def consume():
        async for _ in later():
            with zone("consumer"):
                pass
        return 7

    def program():
        generator = steps()
        assert next(generator) == 1
        with zone("consumer"):
            assert generator.send(5) == 5
        assert generator.throw(KeyError()) == "caught"
        with pytest.raises(StopIteration, match="end"):
            next(generator)
        assert asyncio.run(consume()) == 7

    assert inspect.isgeneratorfunction(steps) and inspect.isasyncgenfunction(later)
    assert inspect.iscoroutinefunction(consume) and consume.__name__ == "consume"
    own = consume.__qualname__
    assert paths(recorded(program)) == {
        ("steps",): 3,
        ("consumer",): 1,
        ("consumer", "steps"): 1,
        (own,): 1,
        (own, "later"): 3,
        (own, "consumer"): 2,
    }


def test_a_zone_held_across_a_yield_is_split_where_it_does_not_nest(recorded):
    def holding():
        with zone("held"):
            yield

    def program():
        generator = holding()
        with zone("starter"):
            next(generator)
        finisher = threading.Thread(target=generator.close)
        finisher.start(), finisher.join()
        with zone("after"):
            pass

    expected = {("starter",): 1, ("starter", "held"): 1, ("held",): 1, ("after",): 1}
    assert paths(recorded(program)) == expected


def test_each_thread_and_task_has_its_own_track(recorded):
    shared = zone("request")

    async def serve(number):
        with shared:
            await asyncio.sleep(0.001)
            with zone(f"part {number}"):
                await asyncio.sleep(0)

    async def main():
        await asyncio.gather(*(asyncio.create_task(serve(n), name=f"client {n}") for n in range(3)))

    def program():
        thread = threading.Thread(target=zone("loop")(asyncio.run), args=[main()], name="server")
        with zone("waiting"):
            thread.start(), thread.join()

    profile = recorded(program)
    assert paths(profile.where(thread="server")) == {("loop",): 1}
    assert paths(profile.where(thread="MainThread")) == {("waiting",): 1}
    for number in range(3):
        expected = {("request",): 1, ("request", f"part {number}"): 1}
        assert paths(profile.where(thread=f"client {number}")) == expected


def test_tasks_without_end_share_a_bounded_number_of_tracks(recorded):
    async def serve():
        with zone("request"):
            await asyncio.sleep(0)
            variable("served", 1)
        variable("done", 1)

    async def main():
        for _ in range(500):
            await asyncio.gather(*(serve() for _ in range(10)))

    profile = recorded(lambda: asyncio.run(main()))
    assert paths(profile) == {("request",): 5000} and len(values(profile)) == 10_000
    assert len(profile.threads) <= 256 + 10 + 1


def test_allocations_and_samples_know_the_zones_of_their_thread_and_task(tmp_path):
    async def serve(name, size):
        with zone(name):
            await asyncio.sleep(0)
            bytes(size)
            time.sleep(0.1)

    async def main():
        await asyncio.gather(serve("small", 10 << 20), serve("large", 50 << 20))

    with proflens.record(tmp_path / "run.proflens", sample_every="16KiB") as recording, zone("all"):
        asyncio.run(main())
    heap = totals(recording.open("heap"), by="label")
    assert heap["all, small"] == pytest.approx(10 << 20, rel=0.05)
    assert heap["all, large"] == pytest.approx(50 << 20, rel=0.05)
    assert {"all, small", "all, large"} <= totals(recording.open("samples"), by="label").keys()


def test_a_collection_is_a_zone_inside_the_one_that_caused_it(recorded):
    profile = recorded(zone("cleaning")(gc.collect))
    inside = totals(profile.where(focus="cleaning"), "count")
    assert inside["garbage collection, generation 2"] == 1


def test_names_and_values_are_kept_whole(recorded):
    names = ["", "é" * 200, "é" * 200 + "!", "x" * 255, "x" * 256, "line\nbreak\0"]
    numbers = [0, -(2**31), 2**32 - 1, 2**32, -(2**53), 0.1, 1e300, float("inf"), True]
    numbers += [np.int64(7), np.float32(0.1)]

    def program():
        for name in names:
            with zone(name):
                proflens.checkpoint()
        for number in numbers:
            variable(names[1], number)

    profile = recorded(program)
    assert paths(profile) == {(name,): 1 for name in names}
    assert values(profile) == [(names[1], number) for number in numbers]
    assert profile.problems == ()


def test_a_value_that_has_to_be_rounded_is_reported(recorded):
    profile = recorded(lambda: variable("id", 2**53 + 1))
    assert [problem.code for problem in profile.problems] == ["rounded-values"]


def test_mistakes_show_whether_or_not_anything_records():
    for mistake in (lambda: zone(5), lambda: variable(5, 5), lambda: variable("x", "5")):
        with pytest.raises(TypeError):
            mistake()
    assert pickle.loads(pickle.dumps(zone("a"))).name == "a"


def test_a_zone_works_on_an_exit_stack(recorded):
    def program():
        with contextlib.ExitStack() as stack:
            assert stack.enter_context(zone("a")) is zone("a")
            stack.enter_context(zone("b"))

    assert paths(recorded(program)) == {("a",): 1, ("a", "b"): 1}


def test_zones_that_straddle_the_recording_do_no_harm(tmp_path):
    recording = proflens.record(tmp_path / "run.proflens", zones=True)
    with zone("before"):
        recording.start()
    with zone("after"):
        recording.stop()
    profile = recording.open()
    assert paths(profile) == {("after",): 1} and profile.problems == ()


def test_a_track_is_a_real_stream(recorded):
    def program():
        with zone("frame"), zone("draw"):
            variable("entities", 42)

    stream = io.BytesIO()
    recorded(program).export(stream, "tharsis")
    copy = proflens.open(io.BytesIO(stream.getvalue()), strict=True)
    assert paths(copy) == {("frame",): 1, ("frame", "draw"): 1}
    assert values(copy) == [("entities", 42)]


def test_zones_do_nothing_on_other_systems():
    with inert.zone("a"):
        inert.variable("b", 1), inert.checkpoint()
    assert inert.zone("a")(len) is inert.zone(len) is len


def test_a_zone_from_before_the_recording_does_not_end_another_threads(tmp_path):
    shared, inside, done = zone("request"), threading.Event(), threading.Event()

    def serve():
        with shared:
            inside.set(), done.wait()
            with zone("reply"):
                pass

    recording, thread = (
        proflens.record(tmp_path / "run.proflens", zones=True),
        threading.Thread(target=serve),
    )
    with shared:
        recording.start(), thread.start(), inside.wait()
    done.set(), thread.join(), recording.stop()
    assert paths(recording.open()) == {("request",): 1, ("request", "reply"): 1}


def test_an_abandoned_async_generator_is_closed_once(recorded, caplog):
    kept, steps = [], []

    @zone("rows")
    async def rows():
        try:
            yield 1
        finally:
            await asyncio.sleep(0.001)
            steps.append("closed")

    async def main():
        kept.append(rows())
        await anext(kept[0])

    recorded(lambda: asyncio.run(main()))
    assert steps == ["closed"] and not caplog.records


def test_each_greenlet_has_its_own_zones(tmp_path):
    main = greenlet.getcurrent()

    def work(name, size):
        with zone(name):
            main.switch()
            bytes(size)

    with proflens.record(tmp_path / "run.proflens", sample_every="16KiB") as recording:
        large, small = greenlet.greenlet(work), greenlet.greenlet(work)
        large.switch("large", 50 << 20), small.switch("small", 1), large.switch(), small.switch()
    assert paths(recording.open("zones")) == {("large",): 1, ("small",): 1}
    assert totals(recording.open("heap"), by="zone")["large"] > 49 << 20
