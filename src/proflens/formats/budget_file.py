"""A budget in TOML: a file of its own, or `[tool.proflens]` in `pyproject.toml`."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

from proflens.formats.small_file import read_small
from proflens.model.budget import Rule, rule_of
from proflens.model.errors import QueryError

_PROJECT = "pyproject.toml"


def nearest_project() -> Path:
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / _PROJECT).is_file():
            return Path(os.path.relpath(folder / _PROJECT))
    raise QueryError(f"name a budget with --budget, or put [[tool.proflens.rule]] in {_PROJECT}")


def read_budget(path: str | os.PathLike[str]) -> list[Rule]:
    content = read_small(path, f"{path}: it is larger than 1 MiB, so it is no budget")
    try:
        return _rules_in(tomllib.loads(content.decode("utf-8-sig")), Path(path).name == _PROJECT)
    except UnicodeDecodeError:
        raise QueryError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except QueryError as error:
        raise QueryError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        hint = 'a pattern or an amount needs straight quotes, as in max = "2 MiB"'
        raise QueryError(f"{path} is not valid TOML: {error}; {hint}") from None


def rules_of(tables: Sequence[object]) -> list[Rule]:
    rules = []
    for number, table in enumerate(tables, 1):
        if not isinstance(table, Mapping):
            raise QueryError(f"rule {number} is not a table of keys")
        try:
            rules.append(rule_of(table))
        except QueryError as error:
            name = f" ({table['name']!r})" if "name" in table else ""
            raise QueryError(f"rule {number}{name}: {error}") from None
    if not rules:
        raise QueryError("the budget has no rules")
    return rules


def _rules_in(document: dict[str, object], is_project: bool) -> list[Rule]:
    heading, tools = "[[rule]]", document.get("tool")
    if is_project or (isinstance(tools, dict) and "proflens" in tools):
        heading = "[[tool.proflens.rule]]"
        if "rule" in document:
            raise QueryError(f"here each rule must start with {heading}")
        own = tools.get("proflens") if isinstance(tools, dict) else None
        document = own if isinstance(own, dict) else {}
    if unknown := next((key for key in document if key != "rule"), None):
        raise QueryError(f"there is no key {unknown!r} outside a rule; each starts with {heading}")
    tables = document.get("rule")
    if not tables:
        raise QueryError(f"it has no rules; each starts with {heading}")
    return rules_of(tables if isinstance(tables, list) else [tables])
