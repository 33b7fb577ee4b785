"""The command that holds a profile to a budget."""

from pathlib import Path
from typing import Any

import click

from proflens.cli import options
from proflens.cli.options import ReportCommand
from proflens.cli.session import Session, tell, writing_output
from proflens.model.errors import QueryError

_OVER_BUDGET, _NOT_JUDGED = 1, 2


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
    budgets = budget or (str(nearest_project()),)
    rules = [rule for path in budgets for rule in read_budget(path)]
    session = Session(given)
    *old, new = session.open_all(*filter(None, (baseline, files)))
    result = new.check(rules, old[0] if old else None, allow=allow)
    if junit == "-":
        with writing_output(result.problems):
            print(result.to_junit())
    else:
        if junit:
            inputs = [*budgets, *(name for side in (new, *old) for name in side.data.inputs)]
            write_atomically(Path(junit), f"{result.to_junit()}\n".encode(), inputs)
        session.show(result)
    errors = [rule for rule in result.rules if rule.status == "error"]
    for rule in errors:
        tell("error", f"rule {rule.name!r}: {rule.message}")
    if not result.passed:
        raise click.exceptions.Exit(_NOT_JUDGED if errors else _OVER_BUDGET)
