"""What people say of a result: their verdict, their agreement and their ranking."""

from collections.abc import Iterator

from pairwise.records.results.rankings import People, Ranking
from pairwise.report.outline import Cell, Figures, Paragraph, Section, Tone, paragraphs, table_of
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
    return f"{title} (the judge's, refuted by people)" if ranking.refuted else title


def agreement(people: People) -> str:
    """With the judge, and among people, which is about the most that a judge can reach."""
    text = f"the same answer on {_whole(people.agreement)} of {count(people.labels, 'random pair')}"
    if people.agreement_among_people is None:
        return f"{text}; agreement among people is not measured"
    among = f"{_whole(people.agreement_among_people)} of {people.labelled_twice:,}"
    return f"{text}; people agree with each other on {among}"


def section(people: People | None, *, detail: bool = False, figures: bool = True) -> Section:
    """`figures`: the agreement has not been given above."""
    rated = [line for line in people.ranking if line.tasks] if people else []
    if people is None or not rated:
        return Section("", [])
    groups = len({line.group for line in rated}) > 1
    table = table_of(
        {
            ">group": str(line.group) * groups,
            ">#": str(line.rank),
            "candidate": line.candidate,
            ">rating": f"{line.rating:.0f}",
            ">95% interval": "none" if line.low is None else f"{line.low:.0f} to {line.high:.0f}",
            ">labels: win-tie-loss": f"{line.wins}-{line.ties}-{line.losses}",
        }
        for line in rated
    )
    method = (
        "Estimated from the random labels. The judge's verdicts narrow the intervals only as far "
        "as they predict the labels."
    )
    agrees = [Figures({"judge and people": Cell(agreement(people))})] * figures
    blocks = [table, *paragraphs([method, *people.notes], "quiet"), *agrees]
    return Section("As people would rank", blocks, detail=detail, key="people")


def _whole(share: float | None) -> str:
    return percent(share and round(share, 2))
