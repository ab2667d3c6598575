"""The gate `no_regression`, which makes the test behind a result's `regressions`."""

from collections.abc import Sequence
from statistics import fmean

from pairwise.ranking.regressions import is_worse, left_open
from pairwise.records.results.tags import TagResult
from pairwise.records.settings.gates import RegressionGate
from pairwise.report.gates.found import Found
from pairwise.report.gates.measures import Measures
from pairwise.report.outlines.tags import record
from pairwise.report.wording import count, listed


def check_regressions(gate: RegressionGate, name: str, incumbent: str, measures: Measures) -> Found:
    """`measures` has every task, so that a gate on one tag agrees with the headline."""
    found = measures.tags_against(incumbent)
    own = [each for each in found.results if each.candidate == name and gate.covers(each.tag)]
    if not own:
        return Found("inconclusive", "No tag is left to compare.")
    if worse := [each for each in own if each.verdict == "worse"]:
        others = [each.tag for each in worse[1:]]
        also = f" It is also worse on {listed(others)}." * bool(others)
        detail = f"Worse on {worse[0].tag}: it {record(worse[0])}.{also}"
        return Found("fail", detail, len(worse), 0)
    if unjudged := left_open(own, measures.result.stopping):
        detail = (
            f"The batch stopped before it could tell on {listed(unjudged)}. `pairwise resume` "
            "judges the other tasks."
        )
        return Found("inconclusive", detail, 0, 0)
    if small := [each.tag for each in own if each.verdict == "too_few_to_tell"]:
        detail = (
            f"Too few tasks to tell on {listed(small)}: a tag needs {found.min_tasks} on which the "
            "two meet. Add tasks, or name such tags under `skip_tags`."
        )
        return Found("inconclusive", detail, 0, 0)
    if unsure := _worse_if_gaps_are_lost(own, found.tests, measures):
        detail = f"It would be worse on {listed(unsure)} if it lost the pairs without a result."
        return Found("inconclusive", detail, 0, 0)
    lowest = min(own, key=lambda each: each.win_rate or 0)
    detail = (
        f"None found on {count(len(own), 'tag')}. It does least well on {lowest.tag}, where it "
        f"{record(lowest)}."
    )
    return Found("pass", detail, 0, 0)


def _worse_if_gaps_are_lost(own: Sequence[TagResult], tests: int, measures: Measures) -> list[str]:
    duel, result = (own[0].candidate, own[0].against), measures.result
    overall, _ = measures.duel(*duel)
    gaps = {tag for task, each in overall.items() if None in each for tag in measures.tags[task]}
    further = result.stopping.by_tag if result.stopping else {}

    def would_be_worse(tag: str) -> bool:
        part = measures.on(tag) if tag in further else measures
        scores = part.duel(*duel)[0] if tag in further else overall
        tasks = (each for task, each in scores.items() if tag in measures.tags[task])
        filled = [fmean(score or 0 for score in each) for each in tasks]
        return is_worse(filled, tests, sequential=result.is_adaptive, risk_share=part.risk_share)

    return [r.tag for r in own if (r.tag in gaps or r.tag in further) and would_be_worse(r.tag)]
