"""Where a candidate is worse: the headline's lines, and the table of every tag."""

import shlex
from collections.abc import Iterator, Sequence

from pairwise.records.results.batch import Result
from pairwise.records.results.pair_search import PairFilter
from pairwise.records.results.tags import TagComparison, TagResult, TagVerdict
from pairwise.report.outline import Block, Cell, Paragraph, Tone, tables, win_tie_loss
from pairwise.report.wording import count, listed, percent, span

_MOST_CANDIDATES = 3
_MOST_IN_FULL = 2
_MOST_ROWS = 100
_VERDICTS: dict[TagVerdict, Tone] = {
    "worse": "bad",
    "better": "good",
    "no_clear_difference": "",
    "too_few_to_tell": "warn",
}


def where_worse(result: Result) -> Iterator[Paragraph]:
    """The leader first, then the others in the order of the ranking."""
    if (found := result.tag_comparison) is None:
        if result.rankings and result.rankings.by_tag and result.rankings.overall.leader:
            yield Paragraph("This batch was stored without a test of its tags.", "quiet")
        return
    by_candidate: dict[str, list[TagResult]] = {}
    for each in result.worse_on_tags:
        by_candidate.setdefault(each.candidate, []).append(each)
    leader = result.rankings and result.rankings.overall.leader
    for name, own in list(by_candidate.items())[:_MOST_CANDIDATES]:
        but = "But " if leader and name == leader.candidate else ""
        for number, line in enumerate(_lines(own)):
            yield Paragraph(but * (number == 0) + line, "warn", pairs=_pairs(own[number]))
    if rest := list(by_candidate)[_MOST_CANDIDATES:]:
        yield Paragraph(f"Also worse than {found.against} on some tag: {listed(rest)}.", "warn")
    if by_candidate and result.rankings and (control := result.rankings.overall.control):
        yield Paragraph(f"Tags are compared as judged, without the {control} control.", "quiet")
    if found.small_tags:
        yield Paragraph(too_few(found), "quiet")


def _pairs(each: TagResult) -> PairFilter:
    return PairFilter(each.candidate, each.against, tag=each.tag)


def _lines(own: Sequence[TagResult]) -> Iterator[str]:
    worst = own[0]
    if len(own) <= _MOST_IN_FULL:
        for each in own:
            yield f"{each.candidate} is worse than {each.against} on {each.tag}: it {record(each)}."
    else:
        rivals = listed(list(dict.fromkeys(each.against for each in own)))
        tags = list(dict.fromkeys(each.tag for each in own))
        yield (
            f"{worst.candidate} is worse than {rivals} on {count(len(tags), 'tag')}: "
            f"{listed(tags)}. On {worst.tag} it {record(worst)}."
        )


def record(each: TagResult) -> str:
    return (
        f"won {each.wins:,}, tied {each.ties:,} and lost {count(each.losses, 'task')} "
        f"(win rate {each.win_rate or 0:.0%}, interval {span(each.low, each.high)})"
    )


def too_few(found: TagComparison) -> str:
    small = [each.tag for each in found.results if each.verdict == "too_few_to_tell"]
    names = listed(list(dict.fromkeys(small)), total=found.small_tags)
    return (
        f"Too few tasks to tell on {found.small_tags:,} of {count(found.tags, 'tag')}"
        f"{f' ({names})' * bool(small)}: each needs {found.min_tasks} against {found.against}."
    )


def see_losses(result: Result, options: str = "") -> Iterator[Paragraph]:
    for each in result.worse_on_tags[:1]:
        asked = {"candidate": each.candidate, "opponent": each.against, "tag": each.tag}
        flags = " ".join(f"--{flag} {shlex.quote(value)}" for flag, value in asked.items())
        batch = shlex.quote(result.short_name or result.batch)
        yield Paragraph("Read what it lost:", command=f"pairwise losses {batch} {flags}{options}")


def by_tag(found: TagComparison | None) -> Iterator[Block]:
    if found is None:
        return
    yield from tables(
        {
            "tag": each.tag,
            "candidate": each.candidate,
            ">win rate": percent(each.win_rate and round(each.win_rate, 2)),
            ">interval": span(each.low, each.high),
            ">win-tie-loss": win_tie_loss(each.wins, each.ties, each.losses, _pairs(each)),
            "finding": Cell(each.verdict.replace("_", " "), tone=_VERDICTS[each.verdict]),
        }
        for each in found.results[:_MOST_ROWS]
    )
    rest = " --json has more rows." * (len(found.results) > _MOST_ROWS)
    yield Paragraph(
        f"Each row is against {found.against}, and counts tasks. The intervals hold at 95% for all "
        "tags and candidates at once, so they are wide: a tag with no clear difference may still "
        f"be as low as its interval allows.{rest}",
        "quiet",
    )
