"""The pytest plugin. Every run of pytest loads this file, and only a marked test loads the rest."""

import pytest

MARKER = "proflens"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("proflens", "limits of memory and zone time")
    group.addoption(
        "--proflens-report", action="store_true", help="Print what each marked test measured."
    )
    group.addoption(
        "--proflens-off", action="store_true", help="Run marked tests once, with no limits."
    )
    group.addoption(
        "--proflens-dir",
        metavar="FOLDER",
        help="Where the recordings of failures go. Default: proflens-failures in the rootdir.",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"{MARKER}(peak=, allocated=, leak=, zones=, repeat=, warmup=): "
        "hold the test to limits of memory and zone time.",
    )


# This late, it also sees the marks that fixtures add.
@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    if item.get_closest_marker(MARKER) and not item.config.getoption("proflens_off"):
        from proflens.cli.pytest_plugin.gate import Gate

        Gate(item).install()


def pytest_terminal_summary(
    terminalreporter: "pytest.TerminalReporter", config: pytest.Config
) -> None:
    if not config.getoption("proflens_report"):
        return
    terminalreporter.section("proflens")
    reports = [report for each in terminalreporter.stats.values() for report in each]
    measured = sorted((r.nodeid, r.proflens_lines) for r in reports if hasattr(r, "proflens_lines"))
    for test, lines in measured:
        terminalreporter.line("\n  ".join((test, *lines)))
    if not measured:
        terminalreporter.line("No test was measured.")
