"""Writes test cases as JUnit XML, which CI services display."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from proflens.report.document import printable

_ELEMENTS = {"failed": "failure", "error": "error", "skipped": "skipped"}
# XML cannot hold these even as references.
_NOT_XML = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}


class Case(NamedTuple):
    name: str
    status: str
    message: str
    details: str = ""


def to_junit(suite_name: str, cases: Sequence[Case]) -> str:
    counts = Counter(case.status for case in cases)
    totals = {"tests": len(cases), "failures": counts["failed"], "errors": counts["error"]}
    attributes = {name: str(count) for name, count in totals.items()}
    root = ElementTree.Element("testsuites", attributes, name="proflens")
    suite = ElementTree.SubElement(
        root, "testsuite", attributes, name=printable(suite_name), skipped=str(counts["skipped"])
    )
    for case in cases:
        names = {"name": printable(case.name), "classname": printable(suite_name)}
        element = ElementTree.SubElement(suite, "testcase", names)
        message = printable(case.message)
        if case.status in _ELEMENTS:
            finding = ElementTree.SubElement(element, _ELEMENTS[case.status], message=message)
            finding.text = "\n".join(filter(None, (message, case.details)))
        else:
            ElementTree.SubElement(element, "system-out").text = message
    ElementTree.indent(root)
    text = ElementTree.tostring(root, "unicode").translate(_NOT_XML)
    # References keep it right in a terminal or a file of any encoding.
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        + text.encode("ascii", "xmlcharrefreplace").decode()
    )
