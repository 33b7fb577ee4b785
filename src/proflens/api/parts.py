"""Sends a question to the part of a recording that suits it."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from proflens.model.errors import InputError, QueryError
from proflens.model.filters import Filter, flag_of
from proflens.model.problems import Problem
from proflens.model.profile import ProfileData

if TYPE_CHECKING:
    from proflens.api.profile import Profile


class Needs(NamedTuple):
    """What a question asks of a part, beside the filters of its profile."""

    metric: str | None = None
    by: str | None = None
    at: object = None
    kinds: Sequence[str] | None = None
    """If only these can answer it."""
    filters: Sequence[Filter] = ()


class _Lack(NamedTuple):
    aspect: int
    """An index into `_ASPECTS`. The later it is, the nearer the part came."""
    name: str
    part: ProfileData


_ASPECTS = ("metric", "grouping", "filter")


def suited(needs: Needs, *profiles: "Profile") -> "list[Profile]":
    """The first kind of part that suits them all. Other files are left to refuse for themselves."""
    if not any(profile.data.parts for profile in profiles):
        return list(profiles)
    lacks = []
    for kind in _candidates(needs, profiles):
        if lack := next(filter(None, (_lack(p, kind, needs) for p in profiles)), None):
            lacks.append(lack)
        else:
            return [profile.part(kind) for profile in profiles]
    raise QueryError(_explained(max(lacks, key=lambda lack: lack.aspect)))


def refuse_damage(data: ProfileData, problems: Iterable[Problem]) -> None:
    if messages := [problem.message for problem in problems]:
        raise InputError(f"{data.name}: " + "; ".join(messages))


def shared_problems(data: ProfileData) -> list[Problem]:
    """Those that any question would meet."""
    kinds = list(data.parts or ())
    return [p for p in data.problems if all(p in data.part(kind).problems for kind in kinds)]


def _candidates(needs: Needs, profiles: "Sequence[Profile]") -> list[str]:
    offers = [p.parts if p.chooses_part else (p.kind,) for p in profiles]
    kinds = [kind for kind in offers[0] if all(kind in offer for offer in offers)]
    if not kinds:
        sides = (f"{p.data.name} ({', '.join(o)})" for p, o in zip(profiles, offers, strict=True))
        raise QueryError(f"there is no kind of profile in both {' and '.join(sides)}")
    if needs.kinds is None or (fitting := [kind for kind in kinds if kind in needs.kinds]):
        return kinds if needs.kinds is None else fitting
    wanted, held = " or ".join(needs.kinds), profiles[0].parts
    if any(kind in held for kind in needs.kinds):
        raise QueryError(f"that needs the {wanted} part, not {' or '.join(kinds)}")
    raise QueryError(f"that needs a {wanted} profile, and this file holds {', '.join(held)}")


def _lack(profile: "Profile", kind: str, needs: Needs) -> _Lack | None:
    part, query = profile.data.part(kind), profile.query.measuring(needs.metric, needs.by, needs.at)
    asked: tuple[Sequence[str | None], ...] = (
        [query.metric or ("live" if query.at else None)],
        [query.by],
        [flag_of(chosen.name) for chosen in (*query.filters, *needs.filters)],
    )
    for aspect, names in enumerate(asked):
        for name in filter(None, names):
            if name not in _offered(part, aspect):
                return _Lack(aspect, name, part)
    return None


def _offered(part: ProfileData, aspect: int) -> list[str]:
    from proflens.analysis.filtering import usable_filters
    from proflens.analysis.grouping import grouping_names

    if _ASPECTS[aspect] == "metric":
        return [metric.name for metric in part.metrics]
    if _ASPECTS[aspect] == "grouping":
        return list(dict.fromkeys(n for m in part.metrics for n in grouping_names(part, m)))
    return list(map(flag_of, usable_filters(part)))


def _explained(lack: _Lack) -> str:
    aspect, name, part = lack
    subject = f"the {part.kind} part" if part.parts else part.name
    offers = {kind: _offered(each, aspect) for kind, each in (part.parts or {}).items()}
    offers.pop(part.kind, None)
    if _ASPECTS[aspect] == "filter":
        takers = [kind for kind, offer in offers.items() if name in offer]
        rest = f"it is for --kind {' or '.join(takers)}" if takers else ""
        rest = rest or f"its filters are {', '.join(_offered(part, aspect))}"
        return f"{name} makes no sense for {subject}; {rest}"
    others = "".join(f"; --kind {kind} has {', '.join(offer)}" for kind, offer in offers.items())
    own = ", ".join(_offered(part, aspect))
    return f"{subject} has no {_ASPECTS[aspect]} {name!r}; use {own}{others}"
