"""The docs' examples run, their links resolve, and the reference is complete.

UPDATE_DOCS=1 rewrites the output that `console` blocks show.
"""

import inspect
import os
import re
import shlex
import sys
from itertools import takewhile
from pathlib import Path

import click
import pytest

import proflens
from proflens.cli.commands import cli
from proflens.model import limits
from proflens.model.filters import SPECS, flag_of

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CONSOLE = re.compile(r"```console\n\$ proflens (.*)\n((?s:.*?))```")
PYTHON = re.compile(r"```python\n(.*?)```", re.DOTALL)
SHELL = re.compile(r"```(?:sh|yaml)\n(.*?)```", re.DOTALL)
FENCED = re.compile(r"```.*?```", re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
GROUP = click.Context(cli, **cli.context_settings)
COMMANDS = {name: cli.get_command(GROUP, name) for name in cli.list_commands(GROUP)}
# As in `top FILE -m peak`, or the same with `proflens` in front.
INLINE = re.compile(rf"`(?:proflens )?((?:{'|'.join(COMMANDS)}) (?:FILE|OLD) [^`]*)`")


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


def commands_in(block):
    """The words after each `proflens`, up to any redirection."""
    for line in re.findall(r"(?:^|\| |run: ) *proflens (.*)", block, re.MULTILINE):
        yield list(takewhile(lambda word: word not in "<>|", shlex.split(line, comments=True)))


def parse(name, *words):
    COMMANDS[name].make_context(name, list(words), parent=GROUP)


@pages_with(SHELL)
def test_shell_examples_run(page, run, tmp_path, monkeypatch):
    """A block about the example files runs. Servers and other blocks are only parsed."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    for block in SHELL.findall(page.read_text()):
        can_run = "examples/" in block and (sys.platform == "linux" or " record " not in block)
        for words in commands_in(block):
            parse(*words)
            assert all(Path(word).exists() for word in words if word.startswith("examples/"))
            if can_run and words[0] not in ("view", "despiker") and "--live" not in words:
                run(*words)


@pages_with(INLINE)
def test_commands_in_the_text_parse(page):
    for command in INLINE.findall(page.read_text()):
        parse(*shlex.split(command))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "CHANGELOG.md", ROOT / "examples" / "README.md"],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_links_resolve(page):
    def resolves(name, anchor):
        target = page.parent / (name or page.name)
        return target.exists() and (not anchor or anchor in anchors_of(target))

    links = LINK.findall(FENCED.sub("", page.read_text()))
    assert [link for link in links if not resolves(*link)] == []


def test_the_readme_lists_every_page():
    readme, *pages = PAGES
    assert [page.name for page in pages if f"](docs/{page.name}) |" not in readme.read_text()] == []


def test_nothing_says_to_install_proflens_from_pypi():
    """That name is not ours there."""
    by_name = re.compile(r"""pip install ['"]?proflens(?!\S* @)""")
    files = [*PAGES, *(ROOT / "src").rglob("*.py")]
    assert [file.name for file in files if by_name.search(file.read_text())] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_in_the_reference(name):
    """An option is in its command's section, or in one that is about no command."""
    _, *sections = (ROOT / "docs" / "commands.md").read_text().split("\n## ")
    about = [(COMMANDS.keys() & re.findall(r"\w+", text.split("\n")[0]), text) for text in sections]
    assert any(name in names for names, _ in about)
    text = "".join(text for names, text in about if name in names or not names)
    documented = {word for span in re.findall(r"`([^`]+)`", text) for word in span.split()}
    options = [option for option in COMMANDS[name].params if isinstance(option, click.Option)]
    assert {flag for o in options for flag in (*o.opts, *o.secondary_opts)} - documented == set()


def as_documented(name, member):
    """Like `profile.leaks(by, n=)`, `profile.kind` or `Top`."""
    if inspect.isclass(member) or not callable(member):
        return name
    parameters = inspect.signature(member).parameters.values()
    forms = {"KEYWORD_ONLY": "{}=", "VAR_POSITIONAL": "*{}", "VAR_KEYWORD": "**{}"}
    words = [forms.get(p.kind.name, "{}").format(p.name) for p in parameters if p.name != "self"]
    return f"{name}({', '.join(words)})"


def test_every_public_name_is_in_the_reference():
    text = FENCED.sub("", (ROOT / "docs" / "python.md").read_text())
    spans = {span.removeprefix("proflens.") for span in re.findall(r"`([^`]+)`", text)}
    spans |= {span.partition("(")[0] for span in spans}
    members = {name: getattr(proflens, name) for name in proflens.__all__} | {
        f"profile.{name}": member
        for name, member in inspect.getmembers(proflens.Profile)
        if not name.startswith("_")
    }
    spellings = [as_documented(name, member) for name, member in members.items()]
    assert [spelling for spelling in spellings if spelling not in spans] == []


def test_every_filter_and_limit_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    names = [limit.variable for limit in vars(limits).values() if isinstance(limit, limits.Limit)]
    assert [name for name in (*map(flag_of, SPECS), *names) if f"`{name}" not in text] == []
