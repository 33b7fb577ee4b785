from collections import Counter

from proflens.analysis.budgets.gauge import Blamed
from proflens.analysis.budgets.judging import CheckValues, Outcome
from proflens.report import terminal, units
from proflens.report.document import Block, Column, Document, Line, Style, Table, Text
from proflens.report.machine import Data
from proflens.report.result import Result
from proflens.report.views.common import note, place, place_column, shown_name

_MARKS: dict[str, tuple[str, Style]] = {
    "passed": ("pass", "better"),
    "failed": ("FAIL", "worse"),
    "error": ("ERROR", "warning"),
}


class Check(CheckValues, Result):
    """Whether a profile is within its budget. It is true if every rule passed."""

    def __bool__(self) -> bool:
        return self.passed

    def to_junit(self) -> str:
        """JUnit XML, with a test case for each rule."""
        from proflens.report.junit import Case, to_junit

        cases = [
            Case(rule.name, rule.status, _finding(rule), terminal.render(_blame(rule), None, False))
            for rule in self.rules
        ]
        cases += [Case(name, "skipped", "for another kind of profile") for name in self.skipped]
        return to_junit(self.profile.name, cases)

    def _document(self) -> Document:
        return _lay_out(self)

    def _data(self) -> Data:
        fields = Outcome._fields[: Outcome._fields.index("rows")]
        return Data(fields, [rule[: len(fields)] for rule in self.rules])


def _lay_out(check: Check) -> Document:
    counts = Counter(rule.status for rule in check.rules)
    all_rules = units.count(len(check.rules), "rule")
    verdict = Text(f"Within budget: {all_rules} passed.", "better")
    if counts["failed"]:
        verdict = Text(f"Over budget: {counts['failed']} of {all_rules} failed.", "worse")
    elif counts["error"]:
        verdict = Text(f"{counts['error']} of {all_rules} could not be judged.", "warning")
    against = f"  against {check.baseline}" if check.baseline else ""
    columns = [Column("", "name"), Column("Value"), Column("Error", expendable=2), Column("Limit")]
    columns += [Column("Baseline", expendable=1), Column("Change"), Column("Rule", "name")]
    blocks: list[Block] = [
        Line([Text(check.profile.name, "strong"), Text(against, "dim")]),
        Line([verdict]),
        Line(),
        Table(columns, [_row(rule) for rule in check.rules]),
    ]
    if any(rule.within_noise for rule in check.rules):
        blocks.append(note("~ is over its limit by no more than noise, and passes."))
    for remark in dict.fromkeys(rule.message for rule in check.rules if rule.passed):
        if remark:
            names = (rule.name for rule in check.rules if rule.passed and rule.message == remark)
            blocks.append(note(f"For {'; '.join(names)}: {remark}."))
    if check.skipped:
        blocks.append(note(f"Skipped, as for another kind of profile: {'; '.join(check.skipped)}."))
    for rule in check.rules:
        if not rule.passed:
            heading = [Text(rule.name, "strong"), Text(f": {_finding(rule)}")]
            blocks += [Line(), Line(heading), *_blame(rule)]
    return blocks


def _row(rule: Outcome) -> list[Text]:
    mark = Text(*_MARKS[rule.status])
    if rule.value is None:
        return [mark, *[Text("")] * 5, Text(rule.name)]
    change = "" if rule.baseline is None else units.relative_change(rule.baseline, rule.value)
    return [
        mark,
        Text(_amount(rule, rule.value)),
        Text(units.error(rule.error, rule.value), "dim"),
        Text(_amount(rule, rule.limit)),
        Text(_amount(rule, rule.baseline)),
        Text("~" * rule.within_noise + change),
        Text(rule.name),
    ]


def _amount(rule: Outcome, value: float | None) -> str:
    if value is None:
        return ""
    return units.percent(value, rule.whole) if rule.whole else units.amount(value, rule.unit or "")


def _finding(rule: Outcome) -> str:
    if rule.value is None or rule.limit is None:
        return rule.message or ""
    value, limit = _amount(rule, rule.value), _amount(rule, rule.limit)
    remark = f"; {rule.message}" if rule.message else ""
    if rule.passed:
        return f"{value}, against a limit of {limit}{remark}"
    excess = units.amount(rule.value - rule.limit, rule.unit or "")
    return f"{value} is over the limit of {limit}" + f", by {excess}" * bool(rule.limit) + remark


def _blame(rule: Outcome) -> Document:
    if not rule.rows:
        return []
    columns = [Column("Growth"), Column("Value"), Column("At"), Column("Most to blame", "name")]
    columns += [place_column(rule.rows), Column("Note", "name")]
    return [Table(columns, [_blamed(row, rule.unit or "") for row in rule.rows])]


def _blamed(row: Blamed, unit: str) -> list[Text]:
    growth = "" if row.baseline is None else units.change(row.value - row.baseline, unit)
    amounts = [Text(growth, "worse"), Text(units.amount(row.value, unit))]
    amounts.append(Text("" if row.start is None else units.duration(row.start), "dim"))
    return [*amounts, Text(shown_name(row.name)), place(row), Text(row.note, "dim")]
