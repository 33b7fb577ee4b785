"""The command that holds a profile to a budget."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from proflens.cli import options
from proflens.cli.options import ReportCommand
from proflens.cli.session import Session, tell, writing_output
from proflens.model.errors import ProflensError, QueryError

_OVER_BUDGET, _NOT_JUDGED = 1, 2
_XML = b"<?xml"


@click.command(cls=ReportCommand)
@options.files_argument()
@click.option(
    "--budget", metavar="TOML", multiple=True, help="Default: the nearest pyproject.toml."
)
@click.option("--baseline", metavar="FILE", multiple=True, help="What max_growth is measured from.")
@click.option(
    "--junit", "--junit-xml", metavar="FILE", help="Also write JUnit XML; - prints only that."
)
@click.option("--allow", metavar="PROBLEM", multiple=True, help="Accept this kind of damage.")
@options.input_and_output
def check(
    files: tuple[str, ...],
    budget: tuple[str, ...],
    baseline: tuple[str, ...],
    junit: str | None,
    allow: tuple[str, ...],
    **given: Any,
) -> None:
    """Is it within budget?

    Exits with 1 if a rule fails, and 2 if one cannot be judged.

    \b
    A budget is a list of rules. Each has options of `top` as keys, and a limit:
      [[rule]]
      name = "sass stays small"
      where = "package:sass"
      max = "2 MiB"
      max_growth = "2%"

    \b
    Examples:
      proflens check app.ctf --budget budgets.toml
      proflens check new.v8.json --baseline old.v8.json --markdown --junit budget.xml
    """
    from proflens.formats.budget_file import nearest_project, read_budget
    from proflens.formats.output import write_atomically

    if junit == "-" and (given["json"] or given["csv"] or given["markdown"]):
        raise QueryError("standard output holds one report; give --junit a file")
    if "" in (*files, *budget, *baseline, junit):
        raise QueryError("the name of a file is empty; is a variable unset?")
    inputs = [*files, *baseline, *budget]
    try:
        budgets = budget or (str(nearest_project()),)
        inputs += budgets
        rules = [rule for path in budgets for rule in read_budget(path)]
        session = Session(given)
        *old, new = session.open_all(*filter(None, (baseline, files)))
        inputs += (name for side in (new, *old) for name in side.data.inputs)
        result = new.check(rules, old[0] if old else None, allow=allow)
    except ProflensError as error:
        if junit and junit != "-":
            _write_refusal(Path(junit), error, inputs)
        raise
    if junit == "-":
        with writing_output(result.problems):
            print(result.to_junit())
    else:
        if junit:
            write_atomically(Path(junit), f"{result.to_junit()}\n".encode(), inputs)
        session.show(result)
    errors = [rule for rule in result.rules if rule.status == "error"]
    for rule in errors:
        tell("error", f"rule {rule.name!r}: {rule.message}")
    if not result.passed:
        raise click.exceptions.Exit(_NOT_JUDGED if errors else _OVER_BUDGET)


def _write_refusal(path: Path, error: ProflensError, inputs: list[str]) -> None:
    """Or CI would show an earlier report. Any other file there may be an input not yet read."""
    from proflens.formats.output import write_atomically
    from proflens.report.junit import Case, to_junit

    with suppress(ProflensError, OSError):
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as file:
                if file.read(len(_XML)) != _XML:
                    return
        report = to_junit("proflens check", [Case("budget", "error", str(error))])
        write_atomically(path, f"{report}\n".encode(), inputs)
