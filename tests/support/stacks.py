"""Profiles of samples read from bytes, and their costs beside plain-Python ones."""

import io
from collections import Counter

import proflens


def read(data, **options):
    return proflens.open(io.BytesIO(data), **options)


def exported(profile, to, metric=None):
    profile.export(output := io.BytesIO(), to, metric)
    return output.getvalue()


def costs(profile, by="function", metric=None):
    return {row.name: (row.self, row.total) for row in profile.top(metric, by, n=0).rows}


def own_costs(profile, by="function", metric=None):
    return {name: own for name, (own, _) in costs(profile, by, metric).items() if own}


def replayed(samples):
    """`costs` of pairs of a list of names and a weight."""
    own, total = Counter(), Counter()
    for names, weight in samples:
        names = names or ["(no stack)"]
        own[names[-1]] += weight
        total.update(dict.fromkeys(names, weight))
    return {name: (own[name], total[name]) for name in total if total[name]}


def top_ten(amounts):
    return [list(row) for row in sorted(amounts.items(), key=lambda row: (-row[1], row[0]))[:10]]


def codes(profile):
    return [problem.code for problem in profile.problems]
