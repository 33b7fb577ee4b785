"""Runs small programs under the recorder."""

import os
import subprocess
import sys
import textwrap

import pytest

import proflens

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="recording needs Linux")


class Recorder:
    def __init__(self, folder):
        self.folder, self.path = folder, folder / "run.proflens"

    def write(self, source, name="program.py"):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(textwrap.dedent(source))
        return name

    def command(self, *words):
        return [
            sys.executable,
            "-P",
            "-m",
            "proflens",
            "record",
            "-o",
            str(self.path),
            *map(str, words),
        ]

    def start(self, source, *options, **popen):
        command = self.command(*options, self.write(source))
        return subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.PIPE, text=True, **popen
        )

    def call(self, command, status=0, **variables):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert status is None or done.returncode == status, done.stderr
        return done

    def run(self, source, *options, status=0, **variables):
        return self.call(self.command(*options, self.write(source)), status, **variables)

    def open(self, kind):
        return proflens.open(self.path, kind=kind)


def totals(profile, metric=None, by=None):
    """Of namesakes, the largest."""
    return {row.name: row.total for row in profile.top(metric, by, sort="total", n=0).rows[::-1]}


def paths(profile, metric="count"):
    """The weight of each stack, outermost first, leaving out garbage collections."""
    found = {}
    for trace in profile.stack_traces(metric):
        path = tuple(entry.root_name for entry in reversed(trace.entries))
        if not any(name.startswith("garbage collection") for name in path):
            found[path] = found.get(path, 0) + trace.weight
    return found
