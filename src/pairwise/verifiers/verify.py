"""Apply a tournament's verifiers to one output."""

from collections.abc import Sequence
from functools import lru_cache

from pydantic import TypeAdapter

from pairwise.records.inputs.tasks import Output
from pairwise.records.settings.verifiers import CRASH, Finding, Status, Verifier
from pairwise.verifiers.command import run_verifier
from pairwise.verifiers.rules import PATTERN_SECONDS, Rule, Subject, build_rule
from pairwise.verifiers.text import EVIDENCE_CHARS, one_line

__all__ = ["run_verifier", "verify"]


def verify(output: Output, verifiers: Sequence[Verifier]) -> tuple[Finding, ...]:
    """The findings of a crash, of recorded checks, and of all verifiers but commands."""
    findings = []
    if output.crash is not None:
        findings.append(_finding(CRASH, "fail", output.crash))
    for name, passed in sorted(output.checks.items()):
        findings.append(_finding(name, "pass" if passed else "fail", ""))
    subject = Subject(output)
    for verifier in verifiers:
        if rule := _rule_for(verifier.model_dump_json()):
            findings.append(_finding(verifier.name, *_apply(rule, subject)))
    return tuple(findings)


@lru_cache(maxsize=256)
def _rule_for(verifier: str) -> Rule | None:
    """Keyed by content, since a worker gets a new copy of the verifiers with each call."""
    return build_rule(TypeAdapter(Verifier).validate_json(verifier))


def _apply(rule: Rule, subject: Subject) -> tuple[Status, str]:
    try:
        passed, evidence = rule(subject)
    except TimeoutError:
        return "error", f"a pattern ran for over {PATTERN_SECONDS:g} s; simplify it"
    except Exception as error:  # Users' schemas can break a library in many ways.
        return "error", f"{type(error).__name__}: {error}"
    return "pass" if passed else "fail", evidence


def _finding(name: str, status: Status, evidence: str) -> Finding:
    # JSON can spell half of a surrogate pair, which no store accepts.
    evidence = one_line(evidence, EVIDENCE_CHARS).encode(errors="replace").decode()
    return Finding(verifier=name, status=status, evidence=evidence)
