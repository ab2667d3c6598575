"""The packet for a judge behind an API: rubric first, outputs last, each in a fence."""

import hashlib

from pairwise.judges import default_rubric
from pairwise.judges.replies import grade_schema, verdict_schema
from pairwise.providers.templates import compile_template
from pairwise.records.judging.pairs import Pair, Side
from pairwise.records.settings.judges import Criterion, Judge
from pairwise.records.settings.models import Prompt

_VARIABLES = ("rubric", "dimensions", "examples", "task", "reference", "output_a", "output_b")


class HostedPackets:
    """Everything that is the same for all pairs is built once, as a prefix that servers cache."""

    def __init__(self, judge: Judge) -> None:
        # The default dimensions are the default rubric's, and would not fit another.
        default = {} if judge.rubric or judge.prompt else default_rubric.DIMENSIONS
        self.dimensions = default if judge.dimensions is None else judge.dimensions
        self._structured = judge.structured_output
        self._fixed = {
            "rubric": judge.rubric or default_rubric.RUBRIC,
            "dimensions": "\n".join(f"- {name}: {text}" for name, text in self.dimensions.items()),
            "examples": _joined(
                *(
                    _example(
                        _joined(*_blocks(shot.pair).values()), shot.expected_winner, shot.reason
                    )
                    for shot in judge.examples
                )
            ),
        }
        names = ", ".join(self.dimensions)
        form = default_rubric.VERDICT_FORM.format(
            dimensions=names and default_rubric.DIMENSIONS_FORM.format(names=names)
        )
        self._template = None
        if judge.prompt:
            self._template = compile_template(
                judge.prompt,
                "The judge's `prompt`",
                dict.fromkeys(_VARIABLES, "text"),
                required=("output_a", "output_b"),
            )
            system = _joined(default_rubric.FENCES, form)
        else:
            fixed = self._fixed
            dimensions = names and f"Dimensions:\n{fixed['dimensions']}"
            system = _joined(
                fixed["rubric"], dimensions, default_rubric.FENCES, form, fixed["examples"]
            )
        schema = verdict_schema(self.dimensions) if self._structured else None
        self._prefix = Prompt(system=system, user="", reply_schema=schema)

    def pair(self, shown: Pair) -> Prompt:
        blocks, template = _blocks(shown), self._template
        user = template(self._fixed | blocks) if template else _joined(*blocks.values())
        return self._prefix.model_copy(update={"user": user})  # The schema is validated only once.

    def criterion(
        self, criterion: Criterion, task: str, reference: str | None, output: str
    ) -> Prompt:
        system = _joined(
            "Decide whether an output passes this test.",
            criterion.rubric or default_rubric.STEP_RUBRIC,
            default_rubric.FENCES,
            default_rubric.GRADE_FORM,
            *(
                _example(_single(shot.task, shot.reference, shot.output), shot.label, shot.reason)
                for shot in criterion.examples
            ),
        )
        schema = grade_schema() if self._structured else None
        return Prompt(system=system, user=_single(task, reference, output), reply_schema=schema)


def _blocks(pair: Pair) -> dict[str, str]:
    a, b = _parts(pair.a), _parts(pair.b)
    mark = mark_of(pair.task, pair.reference or "", *a.values(), *b.values())
    return {
        "task": fence("task", mark, pair.task),
        "reference": fence("reference", mark, pair.reference) if pair.reference else "",
        "output_a": "\n".join(fence(f"{part}_A", mark, text) for part, text in a.items()),
        "output_b": "\n".join(fence(f"{part}_B", mark, text) for part, text in b.items()),
    }


def _parts(side: Side) -> dict[str, str]:
    extras = {
        "diff_statistics": side.diff_summary,
        "diff": side.diff,
        "trajectory": side.trajectory,
        "verifier_evidence": "\n".join(side.evidence),
    }
    return {"output": side.text} | {part: text for part, text in extras.items() if text}


def _single(task: str, reference: str | None, output: str) -> str:
    mark = mark_of(task, reference or "", output)
    known = fence("reference", mark, reference) if reference else ""
    return _joined(fence("task", mark, task), known, fence("output", mark, output))


def mark_of(*texts: str) -> str:
    """The fences' ID. It is a hash of what they hold, so no output can contain it."""
    return hashlib.sha256("\0".join(sorted(texts)).encode()).hexdigest()[:12]


def fence(name: str, mark: str, text: str) -> str:
    return f"<{name}-{mark}>\n{text}\n</{name}-{mark}>"


def _example(case: str, answer: str, reason: str) -> str:
    return f"A worked example:\n{case}\nThe right answer: {answer}. {reason}".rstrip()


def _joined(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))
