"""The examples in the docs run, and show what the commands print. UPDATE_DOCS=1 rewrites them."""

import os
import re
import shlex
from pathlib import Path

import pytest

from proflens.model import limits
from proflens.model.filters import SPECS, flag_of

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CONSOLE = re.compile(r"```console\n\$ proflens (.*)\n((?s:.*?))```")
PYTHON = re.compile(r"```python\n(.*?)```", re.DOTALL)


def pages_with(pattern):
    pages = [page for page in PAGES if pattern.search(page.read_text())]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with(CONSOLE)
def test_console_examples_are_current(page, run, monkeypatch):
    def rerun(found):
        status = int(found[1].startswith("check"))
        output = run(*shlex.split(found[1]), status=status, COLUMNS="88").stdout
        return f"```console\n$ proflens {found[1]}\n{output}```"

    monkeypatch.chdir(ROOT)
    current = CONSOLE.sub(rerun, page.read_text())
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(current)
    assert page.read_text() == current


@pages_with(PYTHON)
def test_python_examples_run(page, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    for code in PYTHON.findall(page.read_text()):
        exec(code, {})
        assert capsys.readouterr().out


def test_every_filter_and_limit_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    names = [limit.variable for limit in vars(limits).values() if isinstance(limit, limits.Limit)]
    assert [name for name in (*map(flag_of, SPECS), *names) if f"`{name}" not in text] == []
