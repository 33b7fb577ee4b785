"""The CPU tracer's exact counts of how often each function or statement ran."""

from proflens.formats.truffle.document import Document
from proflens.formats.truffle.fields import Field, Role
from proflens.formats.truffle.tiers import STATES, split_by_tier
from proflens.model.arrays import constant
from proflens.model.problems import ProblemLog
from proflens.model.profile import Metric, Noise, ProfileData
from proflens.model.samples import UNKNOWN_TIER
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import Category, Events, Source

_COUNT = Metric(
    "count", "count", Noise.EXACT, "count", scaled=False, in_headline=True, is_inherited=False
)


def profile_of(document: Document, problems: ProblemLog) -> ProfileData:
    is_element = (document.role == Role.THREAD) & document.is_whole
    locations, location = document.locations(is_element)
    states = document.by_state(Field.INTERPRETED_COUNT, Field.COMPILED_COUNT)
    counts = document.column(Field.COUNT) * is_element
    parts = split_by_tier(counts, states, len(STATES), problems)
    tiers = [*STATES, UNKNOWN_TIER] if len(STATES) in parts.tier else list(STATES)
    zeros = constant(0, len(parts.row))
    builder = StackBuilder(len(locations))
    stack = builder.add_children(zeros, location[parts.row])
    return ProfileData(
        "truffle",
        "samples",
        locations,
        builder.stacks(stack),
        Events(
            stack, {"count": parts.value}, zeros, categories={"tier": Category(parts.tier, tiers)}
        ),
        (Source("cputracer"),),
        (_COUNT,),
        details={"tool": "cputracer", "version": document.values(Field.VERSION, [0])[0]},
    )
