"""A profile, and the questions that can be asked of it."""

import dataclasses
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import IO, TYPE_CHECKING, Any, Unpack

from proflens.api.parts import Needs, refuse_damage, suited
from proflens.formats.loading import Input, load
from proflens.formats.sql_extra import require
from proflens.model import defaults
from proflens.model.amounts import TimeText, parse_frame_time, parse_share
from proflens.model.errors import QueryError
from proflens.model.filters import Filters
from proflens.model.problems import Problem
from proflens.model.profile import ProfileData
from proflens.model.query import Query

# Each method imports its own analysis, since start-up is much of a short run.
if TYPE_CHECKING:
    from proflens.analysis.rank import Sort, TopSort
    from proflens.api.checking import Budget
    from proflens.api.sql.tables import Tables
    from proflens.api.stack_traces import StackTrace
    from proflens.api.threads import ZoneThread
    from proflens.api.units import Unit
    from proflens.api.viewer.inline import InlineViewer
    from proflens.report.pictures.picture import Picture
    from proflens.report.views.check import Check
    from proflens.report.views.dependencies import Deps, DynamicCalls
    from proflens.report.views.frame import Frame
    from proflens.report.views.frames import Frames
    from proflens.report.views.info import Info
    from proflens.report.views.interpreted import Interpreted
    from proflens.report.views.leaks import Leaks
    from proflens.report.views.objects import Objects
    from proflens.report.views.sql import Rows, Schema
    from proflens.report.views.timeline import Timeline
    from proflens.report.views.top import Top
    from proflens.report.views.tree import Tree
    from proflens.report.views.variables import Variables
    from proflens.report.views.why import Why

_EVERYTHING = Query()
_ZONES = Needs(kinds=["zones"])


class Profile:
    """An immutable view of a loaded file. Each method mirrors the command of the same name."""

    def __init__(
        self,
        data: ProfileData,
        query: Query = _EVERYTHING,
        *,
        chooses_part: bool = False,
        strict: bool = False,
    ) -> None:
        self.data = data
        """The column tables."""
        self.query = query
        self.chooses_part = chooses_part
        """Whether each question goes to the part of a recording that suits it."""
        self._strict = strict

    @property
    def format(self) -> str:
        return self.data.format

    @property
    def kind(self) -> str:
        return self.data.kind

    @property
    def problems(self) -> tuple[Problem, ...]:
        """The damage that was met while reading."""
        return self.data.problems

    @property
    def parts(self) -> tuple[str, ...]:
        """The kinds of profile in the file. Only a recording has several."""
        return tuple(self.data.parts or [self.kind])

    def part(self, kind: str) -> "Profile":
        """A view of one part with the same filters. Its questions go to no other part."""
        data = self.data.part(kind)
        refuse_damage(data, data.problems if self._strict else ())
        return Profile(data, self.query, strict=self._strict)

    def where(self, where: str | None = None, /, **filters: Unpack[Filters]) -> "Profile":
        """A view of the events that also pass these filters. It shares the loaded data."""
        query = self.query.where({"where": where}).where(filters)
        is_timed = bool(query.only("from_", "until").filters)
        return self._viewing(self.data.with_times() if is_timed else self.data, query)

    def whole(self) -> "Profile":
        """A view with no filters."""
        return self._viewing(self.data.without_times(), _EVERYTHING)

    def info(self) -> "Info":
        """The format, every metric's total, and what the file says about itself."""
        from proflens.analysis.summary import describe
        from proflens.report.views.info import Info

        return Info(**vars(describe(self._suited(Needs()), self.query)))

    def top(
        self,
        metric: str | None = None,
        by: str | None = None,
        *,
        at: TimeText | None = None,
        sort: "TopSort" = "self",
        n: int = defaults.ROWS,
    ) -> "Top":
        """The `n` costliest rows, or all for `n=0`. `at` is when `live` is measured."""
        from proflens.analysis.rank import rank
        from proflens.report.views.top import Top

        retained = {}
        if self.data.calls and by in ("package", "library"):
            retained = {row.name: row.retained for row in self.deps(by, n=0).rows}
        kinds = None if sort in ("self", "total") else ["zones"]
        data = self._suited(Needs(metric, by, at, kinds))
        values = rank(data, self.query.measuring(metric, by, at), sort, n, retained)
        if self.data.objects and self.data.objects.dominators:
            values = dataclasses.replace(values, totals_are_retained=True)
        return Top(**vars(values))

    def tree(
        self,
        metric: str | None = None,
        by: str | None = None,
        *,
        at: TimeText | None = None,
        invert: bool = False,
        callers: str | None = None,
        callees: str | None = None,
        collapse_recursion: bool = False,
        n: int = defaults.TREE_ROWS,
        depth: int = 0,
        min_share: str = "0%",
    ) -> "Tree":
        """The `n` heaviest rows of the call tree, at most `depth` levels deep. 0 is no limit."""
        from proflens.analysis.tree import TreeOptions, call_tree
        from proflens.analysis.tree_shapes import Cut
        from proflens.report.views.tree import Tree

        query = self.query.measuring(metric, by, at)
        options = TreeOptions(invert, callers, callees, collapse_recursion)
        cut = Cut(n, depth, parse_share(min_share).fraction)
        return Tree(**vars(call_tree(self._suited(Needs(metric, by, at)), query, options, cut)))

    def timeline(
        self,
        metric: str | None = None,
        by: str | None = None,
        *,
        series: Mapping[str, Filters] | None = None,
        series_file: str | os.PathLike[str] | None = None,
        points: int = defaults.POINTS,
        n: int = defaults.SERIES,
    ) -> "Timeline":
        """Live memory, or another metric, over time.

        It is split into the `n` largest groups `by` something, or into named `series`, where an
        event joins the first whose filters it passes. The rest goes to `(other)`. The series of
        a `series_file`, as the viewer saves it, come first.
        """
        from proflens.analysis.timeline import timeline
        from proflens.report.views.timeline import Timeline

        if series_file is not None:
            from proflens.formats.series_file import read_series_file

            series = read_series_file(series_file).followed_by(series or {})
        named = {name: Query().where(filters) for name, filters in (series or {}).items()}
        query = self.query.measuring(metric, by)
        filters = [chosen for each in named.values() for chosen in each.filters]
        data = self._suited(Needs(metric, by, filters=filters))
        return Timeline(**vars(timeline(data.with_times(), query, named, points, n)))

    def leaks(self, by: str | None = None, *, n: int = defaults.ROWS) -> "Leaks":
        """The sites whose live memory keeps growing, charged to the user's own code."""
        from proflens.analysis.leaks import find_leaks
        from proflens.analysis.python_leaks.verdict import find_python_leaks
        from proflens.report.views.leaks import Leaks

        data = self._suited(Needs(by=by, kinds=["heap"]))
        find = find_python_leaks if data.is_python else find_leaks
        return Leaks(**vars(find(data, self.query.measuring(None, by), n)))

    def check(
        self,
        budget: "Budget" = None,
        baseline: "Profile | Input | Sequence[Input] | None" = None,
        *,
        allow: Collection[str] = (),
    ) -> "Check":
        """Holds it to a TOML file, a list of rules as dictionaries, or the nearest pyproject.toml.

        A damaged file is an error, unless the codes of its problems are in `allow`.
        """
        from proflens.api.checking import check, rules_in
        from proflens.report.views.check import Check

        rules = rules_in(budget)
        old = None if baseline is None else self._as_baseline(baseline)
        return Check(**vars(check(self, old, rules, allow)))

    def interpreted(self, metric: str | None = None, *, n: int = defaults.ROWS) -> "Interpreted":
        """The functions with at least 1% of the samples, most of them in the interpreter."""
        from proflens.analysis.interpreted import still_interpreted
        from proflens.report.views.interpreted import Interpreted

        data = self._suited(Needs(metric, kinds=["samples"]))
        return Interpreted(**vars(still_interpreted(data, self.query.measuring(metric), n)))

    def stack_traces(
        self, metric: str | None = None, *, timed: bool = False
    ) -> "Iterator[StackTrace]":
        """Each selected stack as `StackTraceEntry`s, innermost first, with its weight.

        `timed` gives a Truffle profile's samples one by one, at the price of some of their tiers.
        """
        from proflens.analysis.selection import Selection
        from proflens.api.stack_traces import stack_traces

        data = self._suited(Needs(metric))
        return stack_traces(
            Selection(data.with_times() if timed else data, self.query.measuring(metric))
        )

    def frames(
        self,
        *,
        frame_budget: TimeText | None = None,
        n: int = defaults.FRAMES,
        points: int = defaults.POINTS,
    ) -> "Frames":
        """Frame times, and the `n` worst frames and pauses with their causes."""
        from proflens.analysis.zones.frames import find_slow_frames
        from proflens.report.views.frames import Frames

        budget = None if frame_budget is None else parse_frame_time(frame_budget)
        data = self._suited(_ZONES)
        return Frames(**vars(find_slow_frames(data, self.query, budget, n, points)))

    def frame(self, index: int | str = "worst", *, n: int = defaults.TREE_ROWS) -> "Frame":
        """One frame's `n` longest paths of zones on each thread, beside a typical frame's."""
        from proflens.analysis.zones.frame_tree import frame_tree
        from proflens.report.views.frame import Frame

        return Frame(**vars(frame_tree(self._suited(_ZONES), self.query, index, n)))

    def variables(self, *, points: int = defaults.POINTS, n: int = defaults.ROWS) -> "Variables":
        """The statistics of each variable, and its course over time."""
        from proflens.analysis.zones.variables import describe_variables
        from proflens.report.views.variables import Variables

        return Variables(**vars(describe_variables(self._suited(_ZONES), self.query, points, n)))

    @cached_property
    def threads(self) -> "tuple[ZoneThread, ...]":
        """The selected zones of each thread, to iterate over."""
        from proflens.analysis.selection import Selection
        from proflens.analysis.zones.excerpt import zone_excerpt
        from proflens.api.threads import ZoneThread

        data = zone_excerpt(Selection(self._suited(_ZONES), self.query))
        return tuple(ZoneThread(data, thread) for thread in data.zone_tables().threads)

    def deps(self, by: str | None = None, *, n: int = defaults.TREE_ROWS) -> "Deps":
        """Packages or libraries with what dropping each would save. It needs a trace."""
        from proflens.analysis.dependencies import dependencies
        from proflens.report.views.dependencies import Deps

        return Deps(**vars(dependencies(self.data, self.query.measuring(None, by), n)))

    def dynamic_calls(self, *, n: int = defaults.ROWS) -> "DynamicCalls":
        """The code that only each dynamic selector keeps, and its callers. It needs a trace."""
        from proflens.analysis.dependencies import dynamic_calls
        from proflens.report.views.dependencies import DynamicCalls

        return DynamicCalls(**vars(dynamic_calls(self._unfiltered("dynamic calls"), n)))

    def why(self, name: str) -> "Why":
        """The shortest chain that keeps a package, library, class or function in the program."""
        from proflens.analysis.why import why
        from proflens.report.views.why import Why

        return Why(**vars(why(self._unfiltered("why"), name)))

    def objects(self, *, sort: "Sort" = "self", n: int = defaults.ROWS) -> "Objects":
        """The largest single objects, by their own size or, for `total`, by what they retain."""
        from proflens.analysis.objects import largest_objects
        from proflens.report.views.objects import Objects

        return Objects(**vars(largest_objects(self.data, self.query, sort, n)))

    @cached_property
    def root(self) -> "Unit":
        """The root of a size profile's program tree."""
        from proflens.api.units import Unit

        return Unit.root_of(self.data, self.query)

    def sql(self, query: str, *, n: int = defaults.SQL_ROWS) -> "Rows":
        """Every row of a DuckDB query over `tables`. As text, the first `n` are shown."""
        require("SQL", "duckdb", "pyarrow")
        from proflens.api.sql.querying import answer

        return answer(self, query, n)

    def schema(self) -> "Schema":
        """The tables that `sql` can use, and their columns."""
        require("SQL", "duckdb", "pyarrow")
        from proflens.api.sql.querying import schema

        return schema(self)

    @cached_property
    def tables(self) -> "Tables":
        """The selection as Arrow tables, by name."""
        require("Arrow", "pyarrow")
        from proflens.api.sql.tables import Tables

        return Tables(self)

    def picture(
        self,
        metric: str | None = None,
        by: str | None = None,
        *,
        style: str | None = None,
        baseline: "Profile | Input | Sequence[Input] | None" = None,
        at: TimeText | None = None,
        invert: bool = False,
        collapse_recursion: bool = False,
        normalise: bool = False,
        depth: int | None = None,
        width: int | None = None,
    ) -> "Picture":
        """A `flamegraph`, or a `treemap`, which is the default `style` for a size profile.

        With a `baseline`, it shows what changed since that run. A path gets this view's filters,
        while a `Profile` keeps its own. `depth` is in levels, and `width` in pixels.
        """
        from proflens.analysis.flame import FlameOptions
        from proflens.api.pictures import picture_of, selections

        sides = selections(self._beside(baseline), metric, by, at)
        options = FlameOptions(invert, collapse_recursion, normalise=normalise)
        return picture_of(sides, style, options, depth, width)

    def export(
        self,
        output: str | os.PathLike[str] | IO[bytes],
        to: str,
        metric: str | None = None,
        *,
        at: TimeText | None = None,
        by: str | None = None,
        baseline: "Profile | Input | Sequence[Input] | None" = None,
        invert: bool = False,
        collapse_recursion: bool = False,
        normalise: bool = False,
        depth: int | None = None,
        width: int | None = None,
        source_roots: Sequence[str | os.PathLike[str]] = (),
    ) -> None:
        """Writes the selection in the format `to`. A path is written whole or not at all.

        The options after `at` are those of `picture`, for `svg`, `flamegraph` and `treemap`.
        `html` is the viewer; it takes a `baseline`, and holds source only from `source_roots`.
        """
        from proflens.api.export import check_format, export

        drawing: dict[str, Any] = {"by": by, "baseline": baseline, "depth": depth, "width": width}
        drawing |= {"invert": invert, "collapse_recursion": collapse_recursion}
        drawing |= {"normalise": normalise}
        check_format(to, drawing | {"source_roots": tuple(source_roots)})
        export(self._beside(baseline), output, to, metric, at, drawing, source_roots)

    def view(
        self,
        metric: str | None = None,
        *,
        baseline: "Profile | Input | Sequence[Input] | None" = None,
        source_roots: Sequence[str | os.PathLike[str]] = (),
        height: int = 640,
    ) -> "InlineViewer":
        """The viewer for a notebook: a small saved page, which needs no server."""
        from proflens.api.viewer import inline, opening, saved

        new, *old = suited(Needs(metric), *self._beside(baseline))
        workbench = opening.fixed_workbench(new, old[0] if old else None, metric, source_roots)
        return inline.InlineViewer(saved.saved_page(workbench, inline.MOST_BYTES), height)

    def _beside(self, baseline: "Profile | Input | Sequence[Input] | None") -> "list[Profile]":
        return [self] if baseline is None else [self, self._as_baseline(baseline)]

    def _as_baseline(self, baseline: "Profile | Input | Sequence[Input]") -> "Profile":
        if isinstance(baseline, Profile):
            return baseline
        return Profile(load(baseline), self.query, chooses_part=True).where()

    def _viewing(self, data: ProfileData, query: Query) -> "Profile":
        return Profile(data, query, chooses_part=self.chooses_part, strict=self._strict)

    def _suited(self, needs: Needs) -> ProfileData:
        return suited(needs, self)[0].data

    def _unfiltered(self, question: str) -> ProfileData:
        if self.query.filters:
            raise QueryError(f"{question} follows the whole graph, so filters make no sense there")
        return self.data

    def __repr__(self) -> str:
        filters = "".join(f" {text}" for text in self.query.describe())
        return (
            f"<Profile {self.data.name!r}{filters}: {len(self.data.events):,} {self.kind} events>"
        )

    def _repr_html_(self) -> str:
        return self.view()._repr_html_()
