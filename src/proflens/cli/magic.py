"""`%%proflens` and `%proflens`, for IPython and Jupyter."""

import ast
import io
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import CodeType
from typing import Any

import click
import numpy as np
from IPython.core.error import UsageError
from IPython.core.magic import (
    Magics,
    line_cell_magic,
    magics_class,
    needs_local_scope,
    no_var_expand,
)
from IPython.display import display

import proflens
from proflens.analysis.rerooting import without_host
from proflens.cli.record import flags_with_values, recording_options
from proflens.cli.session import tell
from proflens.model.errors import ProflensError
from proflens.model.profile import ProfileData

_VARIABLE = "_profile"
_HOST_FILE = re.compile(r"/(IPython|ipykernel)/")


@click.command("%%proflens", context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-o", "--output", metavar="FILE", help="Keep the recording. May hold {pid} and {time}."
)
@click.option("--kind", type=click.Choice(["samples", "heap", "zones"]), help="The part to show.")
@recording_options
def _options(**_: Any) -> None:
    """Record a cell, or with %proflens one statement, and show its profile.

    The profile is left in the variable _profile. All three recorders run unless some are named.

    \b
    Examples:
      %%proflens --heap -o load.proflens
      %proflens --period 1ms solve(puzzle)
    """


@magics_class
class ProflensMagics(Magics):
    @no_var_expand
    @needs_local_scope
    @line_cell_magic
    def proflens(self, line: str, cell: str | None = None, local_ns: Any = None) -> object:
        """Record a cell or a statement, and show its profile. For more: %proflens --help"""
        __tracebackhide__ = True
        shell: Any = self.shell
        with _as_usage_errors():
            words, source = _split(line) if cell is None else (shlex.split(line), cell)
            try:
                given = _options.make_context("%%proflens", words).params
            except click.exceptions.Exit:
                return None
        if not source.strip():
            raise UsageError("give a statement to record, or use %%proflens at the top of a cell")
        codes = _compile(shell, source)
        output, kind = given.pop("output"), given.pop("kind")
        with ExitStack() as afterwards:
            folder = None if output else afterwards.enter_context(TemporaryDirectory())
            recording = proflens.record(output or f"{folder}/cell.proflens", **given)
            with _as_usage_errors():
                recording.start()
            afterwards.callback(_show, shell, recording, kind, is_kept=bool(output))
            afterwards.callback(recording.stop)
            return _run(codes, shell.user_global_ns, shell.user_ns if cell else local_ns)


def register(shell: Any) -> None:
    shell.register_magics(ProflensMagics)


@contextmanager
def _as_usage_errors() -> Iterator[None]:
    """IPython shows those without a traceback."""
    try:
        yield
    except click.ClickException as error:
        raise UsageError(error.format_message()) from None
    except (ProflensError, ValueError) as error:
        raise UsageError(str(error)) from None


def _split(line: str) -> tuple[list[str], str]:
    """The options, which are quoted as in a shell, and the statement after them, which is not."""
    words: list[str] = []
    rest, with_values = line.strip(), flags_with_values(_options)
    while re.match(r"-[-a-zA-Z]", rest) or (words and words[-1] in with_values and rest):
        unread = io.StringIO(rest)
        lexer = shlex.shlex(unread, posix=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        words.append(lexer.get_token() or "")
        rest = unread.read().lstrip()
        if words[-1] == "--":
            break
    return words, rest


def _compile(shell: Any, source: str) -> list[CodeType]:
    """The statements, and apart from them a last expression, whose value is the cell's."""
    __tracebackhide__ = True
    python = shell.transform_cell(source)
    # This is how tracebacks and the viewer find the lines. Jupyter names the file by its text.
    file = shell.compile.cache(python, shell.execution_count, raw_code=source)
    tree = shell.transform_ast(shell.compile.ast_parse(python, file))
    if not (tree.body and isinstance(tree.body[-1], ast.Expr)):
        return [shell.compile(tree, file, "exec")]
    last = ast.Expression(tree.body.pop().value)
    return [shell.compile(tree, file, "exec"), shell.compile(last, file, "eval")]


def _run(codes: list[CodeType], globals_: dict[str, Any], locals_: Any) -> object:
    __tracebackhide__ = True
    value = None
    for code in codes:
        value = eval(code, globals_, locals_)
    return value


def _show(shell: Any, recording: "proflens.Recording", kind: str | None, is_kept: bool) -> None:
    """It raises nothing of its own, which would take the place of the cell's exception."""
    try:
        source = recording.path if is_kept else io.BytesIO(Path(recording.path).read_bytes())
        data = proflens.open(source).data.amended(_without_ipython)
        if not is_kept:
            data = data.amended(partial(replace, name="cell"))
        shell.user_ns[_VARIABLE] = profile = proflens.Profile(data, chooses_part=True)
        if kind:
            shell.user_ns[_VARIABLE] = profile = profile.part(kind)
        shown = profile.view() if hasattr(shell, "kernel") else profile.top()
        display(shown)  # type: ignore[no-untyped-call]
    except (ProflensError, OSError) as error:
        tell("warning", f"the profile cannot be shown: {error}")
        return
    if is_kept:
        print(f"proflens: the recording is in {recording.path}", file=sys.stderr)


def _without_ipython(part: ProfileData) -> ProfileData:
    if part.kind == "zones":
        return part
    name, file = part.locations.name, part.locations.file
    is_host = np.array([bool(_HOST_FILE.search(text)) for text in file.names])[file.codes]
    return without_host(part, file.is_any(__file__) & name.is_any(_run.__name__), is_host)
