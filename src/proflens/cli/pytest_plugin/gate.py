"""Holds one marked test to its limits, and has pytest report the result."""

from collections.abc import Generator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NoReturn

import pytest

from proflens.api.recording_file import check_interpreter
from proflens.cli.pytest_plugin import MARKER
from proflens.cli.pytest_plugin.calling import repeating
from proflens.cli.pytest_plugin.keeping import discard_earlier, keep
from proflens.cli.pytest_plugin.leftovers import Leftovers
from proflens.cli.pytest_plugin.marker import Limits, limits_of
from proflens.cli.pytest_plugin.trial import Calls, Outcome, Trial
from proflens.model.errors import ProflensError

_UNCERTAIN = (
    "sampling cannot tell which side of the limit the test is on, as it allocates too much, or "
    "replaces too much that it keeps; raise the limit, or give each call less to do"
)


class Gate:
    """It is a plugin itself until the call is reported, so other tests do not pay for its hooks."""

    def __init__(self, item: pytest.Item) -> None:
        self._item = item
        self._undo = ExitStack()
        self._calls = 0
        self._is_calling = self._has_subtests = False
        self._refusal: str | None = None
        self._lines: list[str] = []

    def install(self) -> None:
        item, plugins = self._item, self._item.config.pluginmanager
        plugins.register(self)
        self._undo.callback(plugins.unregister, self)
        try:
            limits = limits_of(item.iter_markers(MARKER))
            check_interpreter()
            if not isinstance(item, pytest.Function):
                raise ProflensError(f"only functions can be measured, not a {type(item).__name__}")
        except ProflensError as error:
            self._refuse(str(error))
        discard_earlier(item)
        stand_in = repeating(item.obj, partial(self._plan, item, limits))
        self._undo.callback(setattr, item, "obj", item.obj)
        item.obj = stand_in
        if hasattr(item.instance, "_testMethodName"):
            # unittest finds a coroutine method for itself.
            name = item.instance._testMethodName
            self._undo.callback(vars(item.instance).pop, name, None)
            setattr(item.instance, name, stand_in)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        if self._is_calling:
            self._has_subtests = True
            return (yield)
        self._undo.close()
        report = yield
        if report.passed and not self._lines:
            self._refusal = self._refusal or _refusal("the test function was not run to its end")
        if self._refusal:
            # Not even xfail excuses it.
            report.outcome, report.longrepr = "failed", self._refusal
            vars(report).pop("wasxfail", None)
        if self._lines:
            vars(report)["proflens_lines"] = self._lines
        elif report.failed and self._calls > 1 and not self._refusal:
            note = (
                f"The test passed at first, and failed in call {self._calls}. Its fixtures are set "
                "up once for all calls; with warmup=0 and repeat=1, there is only one."
            )
            report.sections.append(("proflens", note))
        return report

    def _plan(self, item: pytest.Function, limits: Limits, arguments: dict[str, Any]) -> Calls:
        # What is kept of a measured call would count as its leak.
        leftovers = Leftovers(item, arguments, bool(limits.warmup) or "leak" not in limits.memory)
        with TemporaryDirectory(prefix="proflens-") as folder, closing(leftovers):
            is_precise = item.config.getoption("proflens_report")
            trial = Trial(limits, Path(folder), leftovers.clear, is_precise)
            try:
                with closing(trial.run()) as calls:
                    yield from self._counted(calls)
            except ProflensError as error:
                self._refuse(str(error))
            finally:
                self._is_calling = False
            leftovers.restore_first()
            self._judge(trial.outcomes, limits)

    def _counted(self, calls: Calls) -> Calls:
        self._is_calling = True
        for _ in calls:
            if self._has_subtests:
                raise ProflensError("subtests cannot be repeated; parametrise the test instead")
            self._calls += 1
            yield

    def _judge(self, outcomes: list[Outcome], limits: Limits) -> None:
        readings = [reading for outcome in outcomes for reading in outcome.readings]
        self._lines = [reading.describe() for reading in readings]
        self._item.user_properties += [(f"proflens.{r.name}", round(r.value)) for r in readings]
        paragraphs = []
        for kind, path, own in outcomes:
            if faults := [each for each in own if each.is_over or not each.is_conclusive]:
                for fault in faults:
                    paragraphs += [f"{fault.describe()} (repeat={limits.repeat})", fault.rows()]
                paragraphs.append(keep(self._item, kind, path))
        if paragraphs and not any(each.is_over and each.is_conclusive for each in readings):
            self._refuse("\n\n".join((_UNCERTAIN, *paragraphs)))
        if paragraphs:
            pytest.fail("\n\n".join(paragraphs), pytrace=False)

    def _refuse(self, cause: str) -> NoReturn:
        self._refusal = _refusal(cause)
        raise pytest.fail.Exception(self._refusal, pytrace=False) from None


def _refusal(cause: str) -> str:
    return f"proflens cannot judge this test: {cause}"
