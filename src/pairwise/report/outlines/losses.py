"""A candidate's losses, each with its task, both outputs and why."""

from pairwise.records.results.scorecards import Losses
from pairwise.report.outline import Outline, Paragraph, paragraphs
from pairwise.report.outlines.examples import case_of
from pairwise.report.wording import count


def losses_outline(found: Losses) -> Outline:
    against = f" with {found.opponent}" if found.opponent else ""
    where = f" on {found.tag}" if found.tag else ""
    answer = f"{found.candidate} lost {found.lost:,} of {count(found.pairs, 'comparison')}"
    end = found.offset + len(found.losses)
    ending = []
    if len(found.losses) < found.lost:
        part = f"{found.offset + 1:,} to {end:,}" if found.losses else "none"
        more = f" For the next, add --offset {end}." * (end < found.lost)
        ending.append(f"Shown, the clearest first: {part} of {found.lost:,}.{more}")
    return Outline(
        Paragraph(f"{answer}{against}{where}."),
        [*paragraphs(found.notices, "warn"), *map(case_of, found.losses)],
        ending=paragraphs([*ending, f"Batch {found.batch}."], "quiet"),
    )
