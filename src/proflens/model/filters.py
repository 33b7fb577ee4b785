"""Every filter, declared once for the command line and Python alike."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Annotated, Any, NamedTuple, TypedDict

from proflens.model import amounts
from proflens.model.amounts import SizeText, TimeText
from proflens.model.errors import QueryError
from proflens.model.patterns import parse_pattern, parse_sequence

Texts = str | list[str] | tuple[str, ...]
Names = str | int | list[str | int] | tuple[str | int, ...]
TimeRange = TimeText | tuple[TimeText | None, TimeText | None]
SizeRange = SizeText | tuple[SizeText | None, SizeText | None]
NumberRange = str | int | tuple[int | None, int | None]


class Syntax(NamedTuple):
    """How a filter's value is written."""

    placeholder: str | None
    """For help texts. None for a switch."""
    parse: Callable[[Any], object]
    repeats: bool = False
    """Whether it takes several values; the parsed value is then a tuple."""


class Spec(NamedTuple):
    syntax: Syntax
    help: str
    aliases: tuple[str, ...] = ()
    """Further flags. One without a leading dash is the flag that turns a switch around."""


def _parse_switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise QueryError(f"expected true or false, not {value!r}")
    return value


def _parse_names(value: object) -> tuple[str, ...]:
    return tuple(name.strip().lower() for name in str(value).split(","))


def _parse_id(value: object) -> object:
    """A bare number stands for itself: thread 1 is not thread 12."""
    text = str(value).strip()
    return parse_pattern(rf"re:\b{text}\b" if text.isdecimal() else value)


def _range_of(parse_bound: Callable[[object], object]) -> Syntax:
    return Syntax("RANGE", partial(amounts.parse_range, parse_bound=parse_bound))


_SWITCH = Syntax(None, _parse_switch)
_PATTERNS = Syntax("PATTERN", parse_pattern, repeats=True)
_SEQUENCES = Syntax("SEQUENCE", parse_sequence, repeats=True)
_LABELS = Syntax("PATTERN", parse_sequence, repeats=True)
_IDS = Syntax("ID", _parse_id, repeats=True)
_HEAPS = Syntax("HEAPS", _parse_names, repeats=True)
_TIERS = Syntax("TIERS", _parse_names, repeats=True)
_MOMENT = Syntax("TIME", amounts.parse_moment)
_PERIOD = _range_of(amounts.parse_moment)
_SIZES = _range_of(amounts.parse_size)
_DURATIONS = _range_of(amounts.parse_duration)
_PATTERN = Syntax("NAME", parse_pattern)
_COUNT = Syntax("N", amounts.parse_count)
_NUMBERS = _range_of(amounts.parse_count)


class Filters(TypedDict, total=False):
    """The keywords of `Profile.where`. On the command line, `live_at` is `--live-at`."""

    where: Annotated[
        Texts, Spec(_PATTERNS, "Keep stacks whose innermost location matches.", ("-w",))
    ]
    focus: Annotated[Texts, Spec(_PATTERNS, "Keep stacks with a match; repeat to need each.")]
    ignore: Annotated[Texts, Spec(_PATTERNS, "Drop stacks with a match.")]
    hide: Annotated[Texts, Spec(_PATTERNS, "Charge matching locations to their callers.")]
    mine: Annotated[bool, Spec(_SWITCH, "Hide the standard library, dependencies and tracer.")]
    own: Annotated[Texts, Spec(_PATTERNS, "Like --mine, but say which code is yours.")]
    group: Annotated[Texts, Spec(_PATTERNS, "Make one row of the names that match: 'batch *'.")]
    stack: Annotated[Texts, Spec(_SEQUENCES, "Keep stacks like 'main ... load > io.ml:10-20'.")]
    ignore_stack: Annotated[Texts, Spec(_SEQUENCES, "Drop stacks like that.")]
    thread: Annotated[Names, Spec(_IDS, "Keep this thread or OCaml domain.", ("--domain",))]
    process: Annotated[Names, Spec(_IDS, "Keep this process.")]
    zone: Annotated[Texts, Spec(_PATTERNS, "Keep what happened inside this zone, at any depth.")]
    label: Annotated[Texts, Spec(_LABELS, "Keep events with this label, or sequence of labels.")]
    ignore_label: Annotated[Texts, Spec(_LABELS, "Drop events with this label.")]
    from_: Annotated[TimeText, Spec(_MOMENT, "Look from this time on.")]
    until: Annotated[TimeText, Spec(_MOMENT, "Look up to this time.")]
    allocated: Annotated[TimeRange, Spec(_PERIOD, "Keep blocks allocated in this period.")]
    collected: Annotated[TimeRange, Spec(_PERIOD, "Keep blocks collected in this period.")]
    live_at: Annotated[TimeText, Spec(_MOMENT, "Keep blocks live at a time, 'peak' or 'end'.")]
    live_throughout: Annotated[TimeRange, Spec(_PERIOD, "Keep blocks live for all of a period.")]
    live_during: Annotated[TimeRange, Spec(_PERIOD, "Keep blocks live for any of a period.")]
    size: Annotated[SizeRange, Spec(_SIZES, "Keep blocks of this size.")]
    lifetime: Annotated[TimeRange, Spec(_DURATIONS, "Keep blocks that lived this long.")]
    heap: Annotated[
        Texts, Spec(_HEAPS, "Keep any of: minor, major, external, promoted; python, numpy.")
    ]
    promoted: Annotated[
        bool, Spec(_SWITCH, "Keep blocks that left the minor heap, or not.", ("not-promoted",))
    ]
    tier: Annotated[Names, Spec(_TIERS, "Keep any of: 0, 1, 2, interpreted, compiled, unknown.")]
    idle: Annotated[
        bool, Spec(_SWITCH, "Keep only known sleeps and waits, or drop them.", ("no-idle",))
    ]
    frames: Annotated[
        NumberRange, Spec(_NUMBERS, "Keep these frames, counted from 0.", ("--frame",))
    ]
    skip: Annotated[int, Spec(_COUNT, "Leave out the first N frames.", ("--warmup",))]
    frame_zone: Annotated[str, Spec(_PATTERN, "The zone that is a frame. Default: frame.")]
    frame_level: Annotated[int, Spec(_COUNT, "How deep frames are: 1 is outermost, 0 any.")]


SPECS: Mapping[str, Spec] = {
    name: annotation.__metadata__[0] for name, annotation in Filters.__annotations__.items()
}


class Filter(NamedTuple):
    name: str
    value: Any
    """Parsed by the filter's syntax."""
    texts: tuple[str, ...] = ()
    """The values as they were typed."""

    def __str__(self) -> str:
        if SPECS[self.name].syntax is _SWITCH:
            return flag_of(self.name) if self.value else f"--{SPECS[self.name].aliases[0]}"
        return " ".join(f"{flag_of(self.name)} {text}" for text in self.texts)


def flag_of(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")


def make_filter(name: str, value: object, flag: str | None = None) -> Filter:
    """`flag` is what an error calls it, if not by its own name."""
    if name not in SPECS:
        raise QueryError(f"there is no filter {name!r}; the filters are {', '.join(SPECS)}")
    syntax = SPECS[name].syntax
    values = tuple(value) if syntax.repeats and isinstance(value, list | tuple) else (value,)
    try:
        parsed = tuple(map(syntax.parse, values))
    except QueryError as error:
        raise QueryError(f"{flag or flag_of(name)}: {error}") from None
    return Filter(name, parsed if syntax.repeats else parsed[0], tuple(map(str, values)))


def make_filters(values: Mapping[str, object]) -> Iterable[Filter]:
    """Leaves out the values that ask for nothing: None, an empty list, and `mine=False`."""
    for name, value in values.items():
        is_unset = value is None or (isinstance(value, list | tuple) and not value)
        if name not in SPECS or not (is_unset or (name == "mine" and value is False)):
            yield make_filter(name, value)
