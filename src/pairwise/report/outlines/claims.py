"""The three claims about a judge, each with its evidence or "not tested"."""

from collections.abc import Iterator

from pairwise.records.judging.checks import CheckStatus, Claim, JudgeHealth
from pairwise.records.results.batch import JudgeResult, Result
from pairwise.report.outline import Block, Cell, Figures, Heading, Tone
from pairwise.report.outlines.people import TONES, agreement
from pairwise.report.wording import count

_STATUSES: dict[CheckStatus, tuple[str, Tone]] = {
    "passed": ("", "good"),
    "failed": ("no: ", "bad"),
    "waived": ("no, but released: ", "warn"),
    "not_tested": ("not tested: ", "warn"),
}


def claims(result: Result) -> Iterator[Block]:
    for judge in result.judges:
        yield Heading(f"The judge{f' {judge.name}' if result.panel else ''}, {judge.model}")
        yield Figures(
            {
                "is unchanged": _unchanged(judge, result),
                "reads these outputs": _checked(judge.health, "reads_outputs"),
                "agrees with people": _agrees_with_people(judge, result),
            }
        )


def _unchanged(judge: JudgeResult, result: Result) -> Cell:
    claim = _checked(judge.health, "unchanged")
    alarms = any(each.health and each.health.alarms for each in result.judges)
    # Only a change of settings quarantines a batch in which no check failed.
    if result.status in ("quarantined", "rejected") and not (alarms or judge.approved):
        return Cell("no: these are not its approved settings", tone="bad")
    if claim.tone == "good" and judge.health and judge.health.unfinished:
        return Cell(f"until the batch stopped: {claim.text}", tone="warn")
    return claim


def _checked(health: JudgeHealth | None, claim: Claim) -> Cell:
    if health is None:
        return Cell("not tested", tone="warn")
    found = health.claim(claim)
    prefix, tone = _STATUSES[found.status]
    return Cell(prefix + found.evidence, tone=tone)


def _agrees_with_people(judge: JudgeResult, result: Result) -> Cell:
    if people := result.people:
        # What they confirm may be less than the headline, such as a gate's threshold.
        answer = {"confirmed": f"yes, that {people.claim}", "refuted": "no"}
        panel = " (the panel as a whole)" * bool(result.panel)
        text = f"{answer.get(people.verdict, people.verdict)}{panel}: {agreement(people)}"
        return Cell(text, tone=TONES[people.verdict])
    if (mark := judge.calibration) is None:
        remedy = ": run `pairwise confirm`" * bool(result.rankings)
        return Cell(f"not tested{remedy}", tone="warn")
    examples = f"{count(mark.rows, 'labelled example')} on {mark.at:%Y-%m-%d}"
    if mark.verdict == "ship":
        return Cell(f"not tested on these outputs; it passed on {examples}")
    return Cell(f"no: it agreed too little on {examples}", tone="bad")
