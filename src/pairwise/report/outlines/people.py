"""What people say of a result: their verdict, their agreement and their ranking."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from pairwise.records.results.rankings import People, Ranking
from pairwise.records.review.audits import Confirmation
from pairwise.report.outline import (
    Block,
    Cell,
    Figures,
    Outline,
    Paragraph,
    Section,
    Tone,
    paragraphs,
    tables,
)
from pairwise.report.wording import count, percent

TONES: dict[str, Tone] = {"confirmed": "good", "refuted": "bad", "undecided": "warn"}


def verdict(people: People) -> Iterator[Paragraph]:
    yield Paragraph(people.summary, TONES[people.verdict])
    if people.skipped:
        yield Paragraph(
            f"Skipped: {count(people.skipped, 'random pair')}. Skipping is not random, so the "
            "verdict holds only if those are like the rest.",
            "warn",
        )


def titled(title: str, ranking: Ranking) -> str:
    """The title of a table that rests on the judge's verdicts."""
    return f"{title} (by the judge, refuted by people)" if ranking.refuted else title


def ranking_title(ranking: Ranking) -> str:
    """Below people's ranking, the judge's says whose it is."""
    beside_peoples = ranking.people and not ranking.refuted
    return "Ranking (by the judge)" if beside_peoples else titled("Ranking", ranking)


def agreement(people: People) -> str:
    """With the judge, and among people, which is about the most that a judge can reach."""
    text = f"the same answer on {_whole(people.agreement)} of {count(people.labels, 'random pair')}"
    if people.agreement_among_people is None:
        return f"{text}; agreement among people is not measured"
    among = f"{_whole(people.agreement_among_people)} of {people.labelled_twice:,}"
    return f"{text}; people agree with each other on {among}"


def section(people: People | None, *, detail: bool = False, figures: bool = True) -> Section:
    """`figures`: the agreement has not been given above."""
    if people is None or not people.labels:
        return Section("", [])
    rated = [line for line in people.ranking if line.low is not None]
    groups = len({line.group for line in rated}) > 1
    table = tables(
        {
            ">group": str(line.group) * groups,
            ">#": str(line.rank),
            "candidate": line.candidate,
            ">rating": f"{line.rating:.0f}",
            ">95% interval": f"{line.low:.0f} to {line.high:.0f}",
            ">labels: win-tie-loss": f"{line.wins}-{line.ties}-{line.losses}",
        }
        for line in rated
    )
    method = (
        "Estimated from the random labels. The judge's verdicts narrow the intervals only as far "
        "as they predict the labels."
    )
    agrees = [Figures({"judge and people": Cell(agreement(people))})] * figures
    blocks: list[Block] = [
        *table,
        *paragraphs([method] * bool(table) + [*people.notes], "quiet"),
        *agrees,
    ]
    return Section("As people would rank", blocks, detail=detail, key="people")


def _whole(share: float | None) -> str:
    return percent(share and round(share, 2))


def confirm_outline(
    found: Confirmation, options: str = "", sheet: Path | None = None, read: Path | None = None
) -> Outline:
    """After labelling, or after `sheet` was written or `read` taken in."""
    people, batch = found.people, shlex.quote(found.batch)
    if sheet and found.items:
        return Outline(
            Paragraph(f"Wrote {count(len(found.items), 'pair')} to {sheet}."),
            [Paragraph("Write A, B or tie under `winner`, from the top row down, without gaps.")],
            ending=[
                Paragraph(
                    "Then take the answers in:",
                    command=f"pairwise confirm {batch} --read {shlex.quote(str(sheet))}{options}",
                )
            ],
        )
    first, *beside = verdict(people)
    if read:
        beside.append(Paragraph(f"{read} added {count(found.added, 'new label')}."))
        beside += [Paragraph(note, "warn") for note in found.notes]
    if sheet:
        beside.append(Paragraph("No pair is left to label, so no sheet was written."))
    step = Paragraph("The whole result:", command=f"pairwise show {batch}{options}")
    if people.verdict == "undecided":
        step = Paragraph("Go on with:", command=f"pairwise confirm {batch}{options}")
        if not (found.items or read):
            step = Paragraph("No pair is left that can help. Run a batch with more tasks.")
    elif "--tournament" in options:
        step = Paragraph("Apply the gates:", command=f"pairwise gate {batch}{options}")
    return Outline(first, beside, [section(people)], [step])
