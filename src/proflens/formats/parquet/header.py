"""The JSON in a file's metadata, which says where in its rows each column of a profile is.

This is a stored format. A change that version 1's reader would misread needs a new `VERSION`.
"""

from typing import Annotated, Any

from msgspec import Meta, Struct

from proflens.model.filters import make_filter
from proflens.model.merged import Merged
from proflens.model.profile import Noise
from proflens.model.zones import LATEST_TIME

VERSION = 1
VERSION_KEY, HEADER_KEY, CHECKSUM_KEY = b"proflens.version", b"proflens.header", b"proflens.crc32"
TEXT_COLUMN = "_text"
STABLE_NAMES = {"dart": "proflens.formats.dart.names", "folded": "proflens.formats.folded.frames"}
FILTERS = {
    "peak": make_filter("live_at", "peak"),
    "live": make_filter("live_at", "end"),
    "promoted": make_filter("promoted", True),
}
"""What a metric can be limited to."""

Count = Annotated[int, Meta(ge=0, le=LATEST_TIME)]
Integer = Annotated[int, Meta(ge=-(1 << 63), le=(1 << 63) - 1)]
Factor = Annotated[int, Meta(gt=0, le=LATEST_TIME)] | Annotated[float, Meta(ge=1e-30, le=1e30)]


class Span(Struct, frozen=True):
    """Some rows of one column. With no column, they all hold `fill`."""

    first: Count
    rows: Count
    column: str | None
    fill: Integer | None = None
    """What NULL stands for."""


class Category(Struct, frozen=True):
    codes: Span
    names: Span


class Locations(Struct):
    name: Category
    file: Category
    line: Span
    column: Span
    end_column: Span
    tag: Span
    is_library: Span
    owners: dict[str, Category]
    unit_names: Span | None
    search_text: Category | None
    end_line: Span | None
    function_line: Span | None
    characters: tuple[Span, Span] | None


class Stacks(Struct):
    parent: Span
    location: Span


class Labels(Struct):
    codes: Span
    lengths: Span
    texts: Span


class Events(Struct):
    stack: Span
    weights: dict[str, Span]
    source: Span
    start: Span | None
    end: Span | None
    end_order: Span | None
    labels: Labels | None
    categories: dict[str, Category]
    quantities: dict[str, Span]
    milestones: dict[str, tuple[Span, Span]]
    """Rows and times."""


class Source(Struct):
    label: str
    scale: Factor
    sample_rate: Annotated[float, Meta(ge=0, le=1)] | None
    start: Count
    end: Count | None
    resident: tuple[Span, Span] | None
    program: str


class Metric(Struct):
    name: str
    unit: str
    noise: Noise
    weight: str
    scaled: bool
    only: str | None
    in_headline: bool
    groupings: tuple[str, ...] | None
    is_inherited: bool
    quantum: Factor
    is_floor: bool
    variance: tuple[str, str] | None = None


class Threads(Struct):
    """Their zones and their marks are each joined end to end."""

    names: Span
    zones: Span
    open_zones: Span
    marks: Span
    last_time: Span
    source: Span


class Marks(Struct):
    step: Span
    time: Span
    name: Span
    bits: Span
    entered: Span
    depth: Span


class Zones(Struct):
    duration: Span
    tick: Annotated[int, Meta(gt=0, le=LATEST_TIME)]
    threads: Threads
    marks: Marks
    zone_names: Span
    variable_names: Span


class Graph(Struct):
    first_edge: Span
    target: Span
    name: Category
    type: Category
    tree: tuple[Locations, Stacks] | None
    """None if it is the profile's."""
    stack: Span
    is_definition: Span
    size: Span
    edge_name: Category | None
    ids: Span | None
    has_dominators: bool


class Details(Struct):
    """Those of a part's details that anything computes with. The rest are only shown."""

    coverage: Annotated[float, Meta(ge=0, le=1)] | None = None
    period: Annotated[float, Meta(ge=-1e30, le=1e30)] | None = None
    sample_rate: Annotated[float, Meta(ge=1e-30, le=1)] | None = None
    sample_every: Integer | None = None
    word_size: Annotated[int, Meta(ge=8, le=2040)] = 64
    pid: Annotated[int, Meta(ge=0)] = 0
    executable: str = ""
    runtime_parameters: str = ""
    context: str | None = None


class Part(Struct):
    original_format: str
    kind: Annotated[str, Meta(pattern=r"\A(heap|size|samples|zones)\Z")]
    locations: Locations
    stacks: Stacks
    events: Events
    sources: Annotated[list[Source], Meta(min_length=1)]
    metrics: Annotated[list[Metric], Meta(min_length=1)]
    duration: Count | None
    clock_origin: Integer | None
    details: dict[str, Any]
    problems: list[tuple[str, str, Integer | None, Count]]
    objects: Graph | None
    calls: Graph | None
    zones: Zones | None
    timed_events: Events | None
    tier_totals: Events | None
    measures: str | None
    stable_names: str | None
    for_diff: "Part | None"
    is_python: bool
    merged: Merged | None = None


class Header(Struct):
    rows: Count
    parts: Annotated[list[Part], Meta(min_length=1)]
    is_recording: bool
