"""Sends each rule of a budget to the part of a profile that it is for."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

from proflens.analysis.budgets.judging import CheckValues, Outcome, Side, judge, unjudged
from proflens.analysis.pairing import comparable, default_metric
from proflens.analysis.summary import summarise
from proflens.api.parts import Needs, suited
from proflens.formats.budget_file import nearest_project, read_budget, rules_of
from proflens.model.background import Background
from proflens.model.budget import DURATIONS, LEAKS, Rule
from proflens.model.errors import InputError, QueryError
from proflens.model.problems import Problem
from proflens.model.profile import ProfileData

if TYPE_CHECKING:
    from proflens.api.profile import Profile

Budget = str | os.PathLike[str] | Sequence[Mapping[str, object]] | Sequence[Rule] | None

# Problems that lose nothing.
_HARMLESS = ("trailing-zeros",)
_RECORDED = ("heap", "samples", "zones")


def rules_in(budget: Budget) -> list[Rule]:
    if budget is None or isinstance(budget, str | os.PathLike):
        return read_budget(nearest_project() if budget is None else budget)
    rules = [each for each in budget if isinstance(each, Rule)]
    return rules if rules and len(rules) == len(budget) else rules_of(budget)


def check(
    new: "Profile", old: "Profile | None", rules: Sequence[Rule], allowed: Collection[str]
) -> CheckValues:
    allowed = (allowed,) if isinstance(allowed, str) else allowed
    kinds = new.parts if new.chooses_part else (new.kind,)
    # A recorder that was left off is a mistake, not another kind of file.
    expected = _RECORDED if new.chooses_part and new.data.parts else kinds
    own = [rule for rule in rules if rule.kind in (None, *expected)]
    if not own:
        raise QueryError(f"no rule is for a {' or '.join(kinds)} profile, as {new.data.name} is")
    sides = [new] if old is None else [new, old]
    used = {id(side.data): side.data for side in sides}
    _problems(used.values(), allowed)
    tests = sum(rule.max_growth is not None for rule in own)

    def outcome_of(rule: Rule) -> Outcome:
        try:
            parts = _parts(rule, sides if rule.max_growth is not None else sides[:1])
            used.update({id(part.data): part.data for part in parts})
            return _judged(rule, parts, tests, allowed)
        except QueryError as error:
            return unjudged(rule, error)

    # The first rule alone, as it builds what the others share.
    outcomes = [outcome_of(own[0])]
    middle = (len(own) + 1) // 2
    later = Background(lambda: list(map(outcome_of, own[middle:])))
    outcomes += [*map(outcome_of, own[1:middle]), *later.result()]
    return CheckValues(
        passed=all(outcome.passed for outcome in outcomes),
        profile=summarise(new.data),
        baseline=None if old is None else old.data.name,
        rules=tuple(outcomes),
        skipped=tuple(rule.name for rule in rules if rule.kind not in (None, *expected)),
        problems=_problems(used.values(), allowed),
    )


def _parts(rule: Rule, sides: "Sequence[Profile]") -> "list[Profile]":
    metric, by, at, filters = rule.query
    implied = "heap" if metric == LEAKS else "zones" if metric in DURATIONS else None
    if metric and not implied:
        _check_metric(metric, sides[0])
    kind = rule.kind or implied
    needs = Needs(None if implied else metric, by, at and at.texts[0], kind and [kind], filters)
    parts = suited(needs, *sides)
    if implied and parts[0].kind != implied:
        raise QueryError(
            f"{metric} is for a {implied} profile; to skip the rule for others, give it "
            f'kind = "{implied}"'
        )
    return parts


def _check_metric(name: str, profile: "Profile") -> None:
    known: list[str] = []
    for kind in profile.parts:
        known += (metric.name for metric in profile.data.part(kind).metrics)
        if name in known:
            return
        known += {"heap": (LEAKS,), "zones": DURATIONS}.get(kind, ()) * (not profile.data.merged)
    raise QueryError(f"this file has no metric {name!r}; use {', '.join(dict.fromkeys(known))}")


def _judged(
    rule: Rule, parts: "Sequence[Profile]", tests: int, allowed: Collection[str]
) -> Outcome:
    query, tables = rule.query, [part.data for part in parts]
    if len(parts) > 1:
        query = query._replace(metric=query.metric or default_metric(tables[1], tables[0]))
        tables = list(map(comparable, tables))
    new, *old = (
        Side(data, query._replace(filters=(*part.query.filters, *query.filters)))
        for data, part in zip(tables, parts, strict=True)
    )
    return judge(rule, new, old[0] if old else None, tests, allowed)


def _problems(profiles: Collection[ProfileData], allowed: Collection[str]) -> tuple[Problem, ...]:
    """Refuses those that are not allowed: what was lost could be what is over the budget."""
    found = []
    for profile in profiles:
        for problem in profile.problems:
            found.append(problem._replace(message=f"{profile.name}: {problem.message}"))
            if problem.code not in (*_HARMLESS, *allowed):
                raise InputError(
                    f"{found[-1].message}. A file that lost data cannot pass; to check what is "
                    f"left, add --allow {problem.code}"
                )
    return tuple(dict.fromkeys(found))
