"""The costs of a profile of samples, beside plain-Python ones."""

from collections import Counter


def costs(profile, by="function", metric=None):
    return {row.name: (row.self, row.total) for row in profile.top(metric, by, n=0).rows}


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
