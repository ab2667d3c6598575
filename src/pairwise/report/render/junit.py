"""A gate's result as JUnit XML: one test case for each condition."""

from xml.etree import ElementTree

from pairwise.records.settings.gates import Condition, GateResult
from pairwise.report.wording import ANSWERS, visible


def junit_xml(result: GateResult, *, inconclusive_passes: bool = False) -> str:
    """What stops a release is a failure or an error; whatever else did not pass is skipped."""
    suites = ElementTree.Element("testsuites")
    suite = _add(suites, "testsuite", name=f"pairwise gate {result.batch}")
    batch = _add(suite, "testcase", classname="batch", name="is trusted or released")
    if result.verdict == "blocked":
        reasons = "\n".join(result.reasons)
        _add(batch, "error", reasons, type=result.status, message=result.summary)
    for condition in result.conditions:
        name = condition.name + " (informs only)" * condition.inform
        case = _add(suite, "testcase", classname=condition.subject, name=name)
        if tag := _tag(condition, inconclusive_passes):
            message = f"{ANSWERS[condition.verdict].capitalize()}: {condition.detail}"
            _add(case, tag, message=message)
        _add(case, "system-out", condition.detail)
    _add(suite, "system-out", "\n".join((result.summary, *result.notes)))

    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for attribute, tag in tags.items():
        suite.set(attribute, str(len(suite.findall(f".//{tag}"))))
    ElementTree.indent(suites)
    document: bytes = ElementTree.tostring(suites, encoding="utf-8", xml_declaration=True)
    return document.decode() + "\n"


def _tag(condition: Condition, inconclusive_passes: bool) -> str | None:
    if condition.verdict == "pass":
        return None
    if condition.inform or (condition.verdict == "inconclusive" and inconclusive_passes):
        return "skipped"
    return "failure" if condition.verdict == "fail" else "error"


def _add(
    parent: ElementTree.Element, tag: str, text: str = "", /, **attributes: str
) -> ElementTree.Element:
    child = ElementTree.SubElement(parent, tag, {k: visible(v) for k, v in attributes.items()})
    child.text = visible(text)
    return child
