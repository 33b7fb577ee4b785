"""The command that opens the viewer."""

import sys
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

import proflens
from proflens.cli import options
from proflens.cli.options import ReportCommand, take_filters
from proflens.cli.serving import has_screen, serve, serving_options
from proflens.cli.session import Session
from proflens.model.background import Background
from proflens.model.errors import InputError
from proflens.model.query import Query

if TYPE_CHECKING:
    from proflens.model.profile import ProfileData

_DART_OPTIONS = ("trace", "obfuscation_map", "collapse_anonymous_closures")


@click.command(cls=ReportCommand)
@options.files_argument()
@click.option("--threads", is_flag=True, help="Two streams are threads, not an old and a new run.")
@options.combined(options.metric, options.series_file, options.source_roots)
@options.combined(serving_options, options.input_options)
def view(
    files: tuple[str, ...],
    threads: bool,
    metric: str | None,
    series_file: str | None,
    source_roots: tuple[str, ...],
    addr: str,
    port: int,
    opens: bool | None,
    **given: Any,
) -> None:
    """Look at it in the browser. Two files are compared.

    The first line printed is the URL. It holds a token, without which the server answers nothing.
    A recording, memtrace file, Memthol dump, Tharsis.prof stream or pipe is followed as it grows.

    \b
    Examples:
      proflens view run.proflens
      proflens view app.ctf --source-root .
      proflens view old.v8.json new.v8.json
      proflens view profile0.raw.prof profile1.raw.prof --threads
    """
    from proflens.api.live.pipe import is_pipe, standard_input
    from proflens.server.listening import Listener

    filters = take_filters(dict(given))
    input_format, is_strict, kind = given["input_format"], given["strict"], given["kind"]
    is_dart = any(given[name] for name in _DART_OPTIONS)
    # `record --live` has listened since before its program started.
    listener = click.get_current_context().find_object(Listener) or Listener(addr, port)
    session = Session(given)
    if files == ("-",) and is_pipe("-") and not is_dart:
        standard_input()
    # Reading leaves the interpreter free for much of its time.
    importing = Background(lambda: import_module("uvicorn"))

    from proflens.api.live.follower import Follower
    from proflens.api.live.opening import follow_files
    from proflens.api.parts import Needs, suited
    from proflens.api.viewer.opening import open_workbench
    from proflens.api.viewer.source_roots import SourceRoots
    from proflens.api.viewer.workbench import Workbench, state_of

    def opened(new: "proflens.Profile", old: "proflens.Profile | None" = None) -> Workbench:
        words = session.reading_words()
        if kind and new.data.parts:  # The page says which part it shows.
            del words[words.index("--kind") : words.index("--kind") + 2]
        workbench = open_workbench(new, old, metric, source_roots, words)
        if not series_file:
            return workbench
        from proflens.api.viewer.heap import with_series_file

        return with_series_file(workbench, series_file)

    def load() -> "ProfileData":
        profile = session.open(*files)
        open_workbench(profile, None, metric)  # Refuses filters that make no sense.
        return profile.whole().data

    def prepare(data: "ProfileData") -> Workbench:
        """A growing profile may lack, so far, what its filters name."""
        if is_strict and data.problems:
            raise InputError("; ".join(problem.message for problem in data.problems))
        profile, query = proflens.Profile(data, chooses_part=True), Query().where(filters)
        needs = Needs(metric, kinds=["heap"] if series_file else None, filters=query.filters)
        workbench = opened(*suited(needs, profile.part(kind) if kind else profile))
        start = [*state_of(query), *workbench.start]
        return replace(workbench, start=start, sources=sources)

    sources, notes = SourceRoots(source_roots), []
    if is_dart or (len(files) == 2 and not threads):
        inputs = [[file] for file in files] if len(files) == 2 and not threads else [files]
        *old, new = session.open_all(*inputs)
        follower = Follower(new.data.name, None, prepare, opened(new, *old))
        if old and new.format == "tharsis":
            notes.append("two streams are compared; if they are threads of one run, add --threads")
    else:
        follower = follow_files(files, input_format, load, prepare)
    importing.result()
    is_opened = sys.stdout.isatty() and has_screen() if opens is None else opens
    serve(listener, follower, is_opened, notes)
