"""What limits how far a batch's answer can be trusted. All of it is on the first screen."""

from collections.abc import Iterator

from pairwise.records.results.batch import JudgeResult, Result
from pairwise.report.wording import count, listed, short

MANY_FLIPS = 0.3


def cautions(result: Result) -> Iterator[str]:
    if result.rankings:
        yield from (caveat.text for caveat in result.rankings.overall.warnings)
        yield from _of_pairs(result)
    for judge in result.judges:
        yield from _of_judge(judge, f"judge {judge.name}" if result.panel else "the judge", result)
    for each in result.decisions:
        if each.kind in ("exclude", "accept_failures"):
            what = f"left out {each.subject}" if each.kind == "exclude" else "accepted failures"
            yield f"{each.who} {what} on {each.at:%Y-%m-%d}: {each.reason}"
    yield from result.warnings


def _of_pairs(result: Result) -> Iterator[str]:
    pairs = result.pairs
    every = count(pairs.planned, "comparison")
    if missing := pairs.failed + pairs.pending:
        yield f"{missing:,} of {every} got no usable answer, and do not count."
    if result.stopping and (found := result.tag_comparison) and result.stopped_early:
        look = result.stopping.look
        unsure = {r.tag for r in found.results if r.verdict not in ("better", "worse")}
        if unsure := {tag for tag in unsure if look(tag).last_place}:
            yield (
                f"A regression on {listed(sorted(unsure))} could be in the tasks that were left "
                "out. A `no_regression` gate has them judged."
            )
    if pairs.cut:
        yield f"In {pairs.cut:,} of {every}, the judge saw an output with its middle cut out."
    if pairs.both_failed:
        yield (
            f"In {pairs.both_failed:,} of {every} both outputs failed a test. Those tie, which "
            "narrows any lead; win-rate gates leave them out."
        )


def _of_judge(judge: JudgeResult, name: str, result: Result) -> Iterator[str]:
    if result.rankings and (judge.flip_rate or 0) >= MANY_FLIPS:
        yield (
            f"In {judge.flip_rate:.0%} of comparisons, {name} named the other winner when the "
            "outputs changed places. Those count as ties, so real differences can be missed."
        )
    for failure in judge.failures:
        calls, kind = count(failure.count, "call"), failure.kind.replace("_", " ")
        yield f"{calls} to {name} failed ({kind}), such as: {short(failure.example, 500)}"
    if judge.health:
        whose = f"Judge {judge.name}: " * bool(result.panel)
        yield from (whose + warning for warning in judge.health.warnings)
