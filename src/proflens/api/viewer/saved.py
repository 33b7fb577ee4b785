"""The viewer as one file: the same page, with its answers worked out in advance."""

import gzip
import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from proflens.analysis.grouping import grouping_names
from proflens.api.viewer.page import page
from proflens.api.viewer.questions import plain_answer
from proflens.api.viewer.workbench import Pairs, Workbench
from proflens.model.errors import QueryError
from proflens.model.filters import SPECS, flag_of
from proflens.report import units

MOST_BYTES = 10_000_000

_MOST_METRICS = 8
_MOST_NODES, _FEWEST_NODES = 100_000, 200
_BYTES_PER_NODE = 6
_LONGEST_NAME = 1000
_MOST_DETAILS = 40
# Details are a pass over every stack each, so a large profile gets fewer.
_DETAIL_WORK = 10_000_000
_NOTES_BYTES = 20_000
# Higher levels take several times as long to save a few percent.
_LEVEL = 5


def saved_page(workbench: Workbench, most_bytes: int = MOST_BYTES) -> str:
    # Base 64 takes four bytes for three.
    saving = _Saving(workbench, (most_bytes - len(page(b"").encode())) * 3 // 4 - _NOTES_BYTES)
    about = saving.add("about", [])
    if about is None:
        raise QueryError("the names of this profile's files and metrics alone are too long to save")
    if workbench.parts:
        _add_recording(saving, workbench)
    else:
        _add_profile(saving, workbench, dict(workbench.start).get("metric"))
    for part in (about, *about["parts"]):
        words = _filter_words(workbench.part(part["kind"]))
        part["saved"] = {"filters": words, "notes": [*saving.notes]}
    return page(gzip.compress(_encoded([*saving.answers.values()]), _LEVEL, mtime=0))


def _add_recording(saving: "_Saving", workbench: Workbench) -> None:
    """The timeline and each part get an equal share of the room, and pass on what they leave."""
    from proflens.api.viewer import recording

    shares = len(workbench.parts) + 1
    with saving.share(shares):
        for question, params in recording.saved_questions(workbench):
            saving.add(question, params)
    for index, kind in enumerate(workbench.parts, 1):
        chosen = dict(workbench.start).get("metric") if kind == workbench.new.kind else None
        with saving.share(shares - index, kind):
            _add_profile(saving, workbench.part(kind), chosen)


def _add_profile(saving: "_Saving", workbench: Workbench, chosen: str | None) -> None:
    names = [metric.name for metric in workbench.metrics]
    metrics = [[("metric", name)] if name != workbench.implied_metric else [] for name in names]
    metrics.sort(key=lambda params: params != [("metric", chosen)])
    first_metric = workbench.metrics[names.index(chosen) if chosen else 0]
    if len(metrics) > _MOST_METRICS:
        saving.notes[f"Only {_MOST_METRICS} of the {len(metrics)} metrics were saved."] = None
    sides: list[Pairs] = [[("side", "old")], [("side", "new")]] if workbench.old else []
    selections = [[*side, *metric] for side in ([], *sides) for metric in metrics[:_MOST_METRICS]]
    # What matters most comes first, since what no longer fits is left out.
    for side in ([], *sides):
        saving.add("totals" if side or not sides else "total-changes", side)
        saving.add("timeline", side)
    shapes: list[Pairs] = [[]] if workbench.new.kind == "size" else [[], [("invert", "true")]]
    trees = [[*selection, *shape] for selection in selections for shape in shapes]
    if workbench.new.kind != "size":
        trees += [[*selections[0], ("collapse", "true"), *shape] for shape in shapes]
    for selection in selections:
        saving.add_tables(selection)
    for index, params in enumerate(trees):
        saving.add_tree(params, saving.room * 0.7 / (len(trees) - index))
    for by in grouping_names(workbench.new.data, first_metric)[1:]:
        saving.add_tables([*selections[0], ("by", by)])
    own = import_module(f"{__package__}.{workbench.new.kind}")
    for selection in (each for each in selections if not sides or "side" in dict(each)):
        side, metric = ([p for p in selection if p[0] == key] for key in ("side", "metric"))
        for question, asked in own.saved_questions(workbench, metric):
            saving.add(question, [*side, *asked])
    _add_details(saving, workbench, selections[0])


class _Saving:
    def __init__(self, workbench: Workbench, room: int) -> None:
        self._workbench, self.room = workbench, room
        self.answers: dict[object, dict[str, Any]] = {}
        self.notes: dict[str, None] = {}
        self.first_rows: list[dict[str, Any]] = []
        self._has_told_of_trees = False
        self._part: Pairs = ()

    @contextmanager
    def share(self, shares: int, kind: str | None = None) -> Iterator[None]:
        """Meanwhile, there is one share of the room, and questions are about that kind of part."""
        kept = self.room - self.room // shares
        self.room -= kept
        self._part, self.first_rows = [("kind", kind)] if kind else [], []
        yield
        self.room += kept

    def add(
        self, question: str, params: Pairs, unsaid: Pairs = (), most: float | None = None
    ) -> Any:
        """Gives the answer, or None if there is none or it does not fit. The page leaves out
        the parameters that are `unsaid`."""
        params = [*params, *self._part]
        key = question, *sorted(params)
        if key in self.answers:
            return self.answers[key]["answer"]
        try:
            answer = self._shortened(plain_answer(self._workbench, question, [*params, *unsaid]))
        except QueryError as error:
            answer = {"error": self._shortened(str(error))}
        entry = {"question": question, "params": params, "answer": answer}
        # Together they compress better than apart, so the sum errs on the safe side.
        size = len(gzip.compress(_encoded(entry), 1))
        if size > min(self.room, most or self.room):
            if most is None:
                self.notes["Some views were left out to keep the file small."] = None
            return None
        self.room -= size
        self.answers[key] = entry
        return answer

    def add_tables(self, selection: Pairs) -> None:
        is_diff = self._workbench.old is not None and "side" not in dict(selection)
        for order in ([], [("sort", "total")]):
            table = self.add("diff" if is_diff else "top", [*selection, *order]) or {}
            self.first_rows = self.first_rows or table.get("rows", [])
            if table.get("rest", {}).get("rows") or table.get("changed_rows", 0) > len(
                table.get("rows", ())
            ):
                self.notes[f"Tables hold their {len(table['rows']):,} largest rows."] = None

    def add_tree(self, params: Pairs, most: float) -> None:
        nodes = max(_FEWEST_NODES, min(_MOST_NODES, int(most / _BYTES_PER_NODE)))
        while not (tree := self.add("flame", params, [("nodes", str(nodes))], most)):
            if nodes <= _FEWEST_NODES:
                self.notes["Some views were left out to keep the file small."] = None
                return
            nodes = max(_FEWEST_NODES, nodes // 3)
        merged = sum(key < 0 for key in tree.get("key", ()))
        if merged and not self._has_told_of_trees:
            self._has_told_of_trees = True
            self.notes[
                f"To fit, a tree keeps its {nodes:,} largest nodes at most. The rest are merged "
                f"into boxes such as “(3 smaller)”: {units.count(merged, 'place')} in one."
            ] = None

    def _shortened(self, value: Any) -> Any:
        if isinstance(value, str) and len(value) > _LONGEST_NAME:
            self.notes[f"Names and lines were cut to {_LONGEST_NAME:,} characters."] = None
            return value[:_LONGEST_NAME] + "…"
        if isinstance(value, dict):
            return {key: self._shortened(item) for key, item in value.items()}
        if isinstance(value, list) and value and not isinstance(value[0], int | float):
            return list(map(self._shortened, value))
        return value


def _add_details(saving: _Saving, workbench: Workbench, selection: Pairs) -> None:
    """What a click on one of the costliest rows asks, or on any that has a saved card."""
    data = workbench.new.data
    work = len(data.stacks) + len(data.events)
    costliest = [row["name"] for row in saving.first_rows]
    explained = costliest[: min(_MOST_DETAILS, _DETAIL_WORK // work // 4)]
    asked = [dict(each["params"]) for each in saving.answers.values()]
    with_cards = [each.get("name") for each in asked if each.get("kind", data.kind) == data.kind]
    for name in dict.fromkeys(filter(None, [*costliest[:_MOST_DETAILS], *with_cards])):
        row = saving.add("row", [("name", name)]) or {}
        side: Pairs = [("side", row["side"])] if row.get("side") else []
        if name in explained and data.kind == "size":
            saving.add("size.why", [*side, ("name", name)])
        elif name in explained and row.get("is_location"):
            for way in ("callers", "callees"):
                saving.add(way, [*side, *selection, ("name", name)])
    files = dict.fromkeys(row["file"] for row in saving.first_rows if row["file"])
    for file in list(files)[:_MOST_DETAILS] if workbench.sources else ():
        side = [("side", "new")] if workbench.old else []
        saving.add("source", [*side, *selection, ("file", file)])


def _filter_words(workbench: Workbench) -> list[str]:
    return [
        word
        for chosen in workbench.new.query.filters
        for text in chosen.texts
        for word in (
            (flag_of(chosen.name), text) if SPECS[chosen.name].syntax.placeholder else [str(chosen)]
        )
    ]


def _encoded(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()
