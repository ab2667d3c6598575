"""How a planted pair is put to the judge. Its verdicts are stored under no pair's key."""

from collections.abc import Sequence
from functools import partial

from pairwise.checks.check import Context
from pairwise.checks.context_window import SHORTEST_PROBED, pair_size
from pairwise.checks.questions import Ask, Case, ask_each, shown
from pairwise.records.judging.pairs import Pair, Question, Verdict


def cases_of(
    pair: Pair, subject: str, reason: str, context: Context, *, default_rubric: bool = False
) -> list[Case]:
    """Both orders. `pair.a` is the original, which a judge that reads it prefers."""
    asked = partial(Question, pair=pair, subject=subject, default_rubric=default_rubric)
    return [
        Case(
            asked(swapped=swapped, purpose="planted", may_fail=True),
            shown("A", swapped),
            reason=reason,
        )
        for swapped in ((False,) if context.sums_orders else (False, True))
    ]


def fits(cases: Sequence[Case], context: Context) -> bool:
    """None would be cut, nor need a larger context window than the real pairs do."""
    most = max(pair_size(context.longest), SHORTEST_PROBED) if context.longest else None
    return all(
        max(pair.a.size, pair.b.size) <= context.max_output_chars
        and (most is None or pair_size(pair) <= most)
        for pair in (case.question.pair for case in cases)
    )


def answered(cases: Sequence[Case], ask: Ask) -> list[Case]:
    """Ask them, and keep the pairs with a verdict in both orders."""
    ask_each(cases, ask)
    failed = {id(case.question.pair) for case in cases if not isinstance(case.replies[0], Verdict)}
    return [case for case in cases if id(case.question.pair) not in failed]
