"""A quarantine: what the judge did, whether it matters, and what to do."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby

from pairwise.checks.registry import fault
from pairwise.records.review.quarantines import Checkpoint, JudgeTrouble, Provisional, Quarantine
from pairwise.report.outline import (
    Block,
    Cell,
    Heading,
    Outline,
    Paragraph,
    Row,
    Section,
    paragraphs,
    tables,
    warnings,
)
from pairwise.report.outlines.judge_checks import FIRST_WRONG, failure, wrong_answers
from pairwise.report.outlines.ranking import standings
from pairwise.report.outlines.versions import changes, decisions
from pairwise.report.wording import percent

_DIFF_LINES = 40
_KNOWN_ANSWERS = (
    "Known answers (`anchors`) are pairs in which the better output is beyond dispute. The judge "
    "is tested on them in every batch."
)


def quarantine_outline(
    view: Quarantine, options: str = "", *, provisional: bool = False, first: int = FIRST_WRONG
) -> Outline:
    """`provisional` says that the ranking was asked for. `first` wrong answers are no detail."""
    is_open = view.status == "quarantined"
    state = f"is quarantined{' again' * (view.number > 1)}, so it has no ranking"
    if not is_open:
        state = f"was quarantined, and is now {view.status}"
    steps = [Paragraph(step.advice, command=step.command + options) for step in view.next_steps]
    if is_open and any(step.action == "rejudge" for step in view.next_steps):
        steps.append(
            Paragraph("--tournament FILE judges again with that file's judge and checks.", "quiet")
        )
    on_anchors = any(fault(c.check).evidence == "anchors" for j in view.judges for c in j.checks)
    then = f"The counts below are those of {view.at:%Y-%m-%d %H:%M} UTC, when it was quarantined."
    return Outline(
        Paragraph(" ".join(map(summary, view.judges)), "bad" if is_open else ""),
        [
            Paragraph(f"Batch {view.batch} {state}.", "warn"),
            *paragraphs([_KNOWN_ANSWERS] * on_anchors, "quiet"),
            *decisions([each for each in view.decisions if each.kind != "cancel"]),
            *paragraphs([then] * (not is_open)),
        ],
        [
            Section("Whether it matters", paragraphs(view.impact), key="impact"),
            *(part for n, judge in enumerate(view.judges) for part in _judge(judge, n, first)),
            Section(
                "Provisional ranking",
                [*_provisional(view, provisional, options)],
                key="provisional",
            ),
            Section("What to do", steps, key="decide"),
        ],
    )


def summary(judge: JudgeTrouble) -> str:
    faults = ["is not the approved version"] * bool(judge.objection)
    faults += (fault(check.check).summary for check in judge.checks)
    return f"Judge {judge.name} {' and '.join(dict.fromkeys(faults))}."


def _judge(judge: JudgeTrouble, number: int, first: int) -> Iterator[Section]:
    yield Section(f"What {judge.name} did", [*_did(judge, first)])
    changed: list[Block] = [*paragraphs(judge.changes)]
    changed += changes(judge.diff, _DIFF_LINES) if judge.diff else ()
    yield Section("What changed in it", changed, key=f"changes-{number}")
    timeline = tables(_timeline(judge.onset.timeline) if judge.onset.noticed_after else ())
    began: list[Block] = [Paragraph(judge.onset.summary), *timeline]
    yield Section("When it began", began, key=f"onset-{number}")


def _did(judge: JudgeTrouble, first: int) -> Iterator[Block]:
    if judge.objection:
        # Approving is among the steps, with its command.
        yield Paragraph(judge.objection.partition("\n")[0].partition(" To accept it")[0])
    if not judge.checks:
        yield Paragraph("It passed every check: only its version is not approved.")
    for check in judge.checks:
        yield Paragraph(f"{failure(judge.name, check)} {check.pattern}".strip())
    yield from paragraphs(_known_answers(judge))
    for check in judge.checks:
        yield from wrong_answers(check.flips, first, real=fault(check.check).on_real_pairs)


def _known_answers(judge: JudgeTrouble) -> Iterator[str]:
    before = judge.baseline_anchors
    if any(check.check == "floor" for check in judge.checks):  # Its message has today's figure.
        yield from [f"In an earlier run it got {percent(before.accuracy)} right."] if before else ()
    elif now := judge.anchors:
        usual = f", against {percent(before.accuracy)} in an earlier run" if before else ""
        in_job = any(fault(check.check).in_job for check in judge.checks)
        who = "Asked live, it" if in_job else "It"
        yield f"{who} got {percent(now.accuracy)} of the known answers right{usual}."


def _timeline(timeline: Sequence[Checkpoint]) -> Iterator[Row]:
    """Mixed-in anchors that went alike, one after the other, share a row."""

    def alike(point: Checkpoint) -> object:
        return point.correct == point.calls if point.kind == "mixed_in" else [id(point)]

    for _, points in groupby(timeline, alike):
        run = list(points)
        correct, calls = sum(p.correct for p in run), sum(p.calls for p in run)
        yield {
            "after pairs": " to ".join(
                dict.fromkeys(f"{p.after_pairs:,}" for p in (run[0], run[-1]))
            ),
            "known answers": "all" if run[0].kind == "full" else "a few among the pairs",
            ">right": Cell(f"{correct:,} of {calls:,}", tone="" if correct == calls else "bad"),
        }


def _provisional(view: Quarantine, asked: bool, options: str) -> Iterator[Block]:
    if view.provisional:
        yield from _provisional_rankings(view.provisional)
    elif asked:
        yield Paragraph("There is none: too little was judged for one.")
    elif view.has_provisional and view.status != "released":
        withheld = (
            "It is withheld, since knowing who would win can sway a decision about the judge."
        )
        command = f"pairwise review show {shlex.quote(view.batch)} --provisional{options}"
        yield Paragraph(f"{withheld} To see it:", "quiet", command)


def _provisional_rankings(found: Provisional) -> Iterator[Block]:
    yield Paragraph(found.caution, "bad")
    for ranking in filter(None, (found.ranking, found.before_drift)):
        if ranking is found.before_drift:
            yield Heading("PROVISIONAL, without the pairs in doubt")
        yield Paragraph(ranking.summary)
        yield from warnings(caveat.text for caveat in ranking.warnings)
        yield from standings(ranking)
    yield Paragraph("End of the provisional ranking.", "bad")
