"""Shortcuts for reading, writing and summing up a profile of any kind."""

import io

import proflens


def read(data, **options):
    return proflens.open(io.BytesIO(data), **options)


def exported(profile, to, metric=None, **options):
    profile.export(output := io.BytesIO(), to, metric, **options)
    return output.getvalue()


def own(profile, metric=None, by=None):
    return {row.name: row.self for row in profile.top(metric, by, n=0).rows if row.self}


def codes(profile):
    return [problem.code for problem in profile.problems]
