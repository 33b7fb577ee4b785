"""Whether a profile keeps to a rule."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

from proflens.analysis.budgets.amounts import Amount
from proflens.analysis.budgets.gauge import Blamed, Gauge
from proflens.analysis.summary import Summary
from proflens.model.amounts import Share
from proflens.model.budget import DURATIONS, LEAKS, Rule, parse_limit
from proflens.model.errors import QueryError
from proflens.model.problems import Problem
from proflens.model.profile import ProfileData
from proflens.model.query import Query

Status = Literal["passed", "failed", "error"]
# A limit such as 10% of 1,000 must not be missed by the last bit of a float.
_ROUNDING = 1 + 1e-12
_UNKNOWN_NOISE, _UNEQUAL_SUMS = "unknown-noise", "unequal-sums"
_AS_THEY_ARE = "the noise is unknown, so the two runs were compared as they are"


class Outcome(NamedTuple):
    name: str
    value: float | None
    limit: float | None
    """In the unit of the value. Of two, the one that was broken, or else the lower."""
    passed: bool
    status: Status
    kind: str | None = None
    metric: str | None = None
    unit: str | None = None
    error: float | None = None
    """One standard error of sampling."""
    whole: float | None = None
    """If the limit is a share: of this."""
    baseline: float | None = None
    """For a run of this length, if the two are compared by frame or normalised."""
    within_noise: bool = False
    """Whether it passed although its value is over the limit of growth."""
    message: str | None = None
    """Why it could not be judged, or what the verdict leaves open."""
    rows: tuple[Blamed, ...] = ()
    """Those most to blame, if it is over its limit."""


@dataclass(frozen=True, repr=False)
class CheckValues:
    passed: bool
    profile: Summary
    baseline: str | None
    rules: tuple[Outcome, ...]
    skipped: tuple[str, ...]
    """The names of the rules for other kinds of profile."""
    problems: tuple[Problem, ...]


def unjudged(rule: Rule, reason: object) -> Outcome:
    return Outcome(rule.name, None, None, False, "error", rule.kind, message=str(reason))


class Side(NamedTuple):
    """A profile, and the rule's query with any filters of its own."""

    profile: ProfileData
    query: Query


def judge(
    rule: Rule, new: Side, old: Side | None, tests: int, allowed: Collection[str] = ()
) -> Outcome:
    """`tests` is how many rules compare with the baseline, and so could raise a false alarm."""
    gauge = _gauge(*new)
    if reason := gauge.unmatched():
        raise QueryError(f"{reason} in {new.profile.name}")
    facts = Outcome(
        rule.name,
        gauge.value,
        None,
        True,
        "passed",
        new.profile.kind,
        gauge.metric,
        gauge.unit,
        gauge.error,
    )
    outcomes = []
    if rule.max is not None:
        outcomes.append(_against_max(rule.max, gauge, facts))
    if rule.max_growth is not None:
        if old is None:
            raise QueryError("max_growth needs --baseline")
        before = _gauge(*old)
        if not (rule.normalise or _UNEQUAL_SUMS in allowed):
            _check_runs(new.profile, old.profile)
        outcomes.append(_against_baseline(rule, gauge, before, facts, tests, allowed))
    chosen = min(outcomes, key=lambda each: (each.passed, each.status == "error", each.limit))
    if chosen.passed:
        chosen = chosen._replace(message=outcomes[-1].message)
    return chosen._replace(baseline=outcomes[-1].baseline)


def _check_runs(new: ProfileData, old: ProfileData) -> None:
    """A sum of fewer runs would pass, and one of more would fail, whatever the program did."""
    now, before = (side.merged.inputs if side.merged else 1 for side in (new, old))
    if now != before:
        raise QueryError(
            f"sums of {now:,} and of {before:,} profiles cannot be compared as they are; limit a "
            "share with normalise = true or, if both did the same work, add "
            f"--allow {_UNEQUAL_SUMS}"
        )


def _gauge(profile: ProfileData, query: Query) -> Gauge:
    if query.only("from_", "until").filters:
        profile = profile.with_times()
    if query.metric == LEAKS:
        from proflens.analysis.budgets.leaked import Leaked

        return Leaked(profile, query)
    if query.metric in DURATIONS and profile.zones:
        from proflens.analysis.budgets.durations import FrameDurations, ZoneDurations

        return (ZoneDurations if query.values_of("where") else FrameDurations)(profile, query)
    return Amount(profile, query)


def _against_max(text: str, gauge: Gauge, facts: Outcome) -> Outcome:
    allowed = parse_limit("max", text, gauge.unit, gauge.metric in DURATIONS)
    if isinstance(allowed, Share):
        whole = gauge.whole()
        facts = facts._replace(limit=allowed.fraction * whole, whole=whole)
    else:
        facts = facts._replace(limit=allowed)
    limit = facts.limit or 0
    if gauge.value > limit * _ROUNDING:
        return facts._replace(passed=False, status="failed", rows=tuple(gauge.blamed(limit)))
    gauge.check_resolves(limit)
    return facts


def _against_baseline(
    rule: Rule, new: Gauge, old: Gauge, facts: Outcome, tests: int, allowed: Collection[str]
) -> Outcome:
    growth = parse_limit("max_growth", rule.max_growth or "", new.unit)
    before = new.as_of(old, rule.normalise)
    limit = before * (1 + growth.fraction) if isinstance(growth, Share) else before + growth
    is_known = new.knows_noise(old)
    facts = facts._replace(limit=limit, baseline=before, message=None if is_known else _AS_THEY_ARE)
    if new.value <= limit * _ROUNDING:
        return facts
    if not new.exceeds(old, limit, rule.normalise, tests):
        return facts._replace(within_noise=True)
    facts = facts._replace(passed=False, rows=tuple(new.blamed_since(old, limit, rule.normalise)))
    if is_known or _UNKNOWN_NOISE in allowed:
        return facts._replace(status="failed")
    return facts._replace(
        status="error",
        message=f"the noise of {new.metric} is unknown here, so its growth may be chance; "
        f"allow for that in max_growth, and add --allow {_UNKNOWN_NOISE} to fail beyond it",
    )
