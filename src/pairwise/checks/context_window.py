"""The check that a server does not silently cut the batch's longest prompts."""

from collections.abc import Iterator
from itertools import cycle, islice
from typing import Literal

from pairwise.checks.anchors import shortest_with_a_winner
from pairwise.checks.check import Check, Context, Fault, Finding, planned
from pairwise.checks.cut_prompts import HOW_TO_RAISE, Cut
from pairwise.checks.exact_tests import FALSE_ALARM, fisher_tail
from pairwise.checks.questions import Ask, Case, ask_each, evidence_of, misses, shown
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.checks import PlannedCheck, Stage
from pairwise.records.judging.pairs import Failure, Pair, Question, Side

Place = Literal["start", "very start", "middle", "end"]

SCREENS: dict[Place, int] = {"start": 4, "very start": 4, "middle": 6, "end": 6}
"""Calls in the first look at each place. A guessing judge gets six right once in 64 times."""

SHORTEST_PROBED = 4000
"""Bytes of a pair. With a rubric, less than this fits a window of 2,048 tokens."""

TWO_LOOKS, ROUND, ROUNDS = 12, 16, 3
_MAX_COUNT_CALLS = 12
_MOST_CALLS = len(SCREENS) * (TWO_LOOKS + 2 * ROUND * ROUNDS) + _MAX_COUNT_CALLS

_CONTROL_PADDING = 240
# Numbers and punctuation bring this near the tokens per character of prose mixed with code.
_PADDING = "".join(
    f"Padding line {n}, added by the test harness: it means nothing, so skip it.\n"
    for n in range(1, 100)
)


def pair_size(pair: Pair) -> int:
    """UTF-8 bytes, which follow tokens across scripts more closely than characters do."""
    texts = [pair.task, pair.reference or ""]
    for side in pair.a, pair.b:
        texts += [side.text, side.diff, side.diff_summary, side.trajectory, *side.evidence]
    return sum(len(text.encode(errors="replace")) for text in texts)


class ContextWindow(Check):
    """Reads token counts and, where they do not tell, pads anchors to the longest pair's size."""

    name = "context window"
    claim = "reads_outputs"
    faults = (
        Fault(
            "padded",
            "is not shown the whole of long prompts",
            "made_pairs",
            remedy="Raise the server's context window, and judge again.",
        ),
    )

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._size = pair_size(context.longest) if context.longest else 0
        due = context.may_cut_prompts and self._size > SHORTEST_PROBED
        self._longest = context.longest if due and not context.waived("padded") else None
        self._anchors = self._choose_anchors()

    def plan(self) -> Iterator[PlannedCheck]:
        if self._longest is None:
            return
        # These stand for the two calls that count tokens: the longest pair, and three copies of it.
        tripled = self._longest.model_copy(update={"task": _filler(2 * self._size)})
        pairs = self._longest, tripled
        counted = [Question(pair=p, swapped=False, purpose="padded", subject="") for p in pairs]
        padded = [case.question for screen in SCREENS.items() for case in self._padded(*screen)]
        yield planned("padded probe", "opening", counted + padded)

    def most_calls(self, pauses: int) -> int:
        return _MOST_CALLS if self._longest else 0

    def run(self, stage: Stage, ask: Ask) -> list[Finding]:
        if stage != "opening" or self._longest is None:
            return []
        # Padding that is as long in bytes can outgrow a window that every real pair fits.
        if (check_counts := self.context.check_counts) and (found := check_counts(self._longest)):
            return [Finding("padded", found.message)] if isinstance(found, Cut) else []
        self._anchors = self._choose_anchors()
        if self._anchors:
            return self._probe(ask)
        if self.context.anchors:
            self.warnings.append(
                "Long prompts were not tested: that takes a known answer with a winner, "
                "judged right in both orders."
            )
        return []

    def _choose_anchors(self) -> list[Anchor]:
        """The shortest are the likeliest to vanish whole in a small cut."""
        return shortest_with_a_winner(self.context.known_anchors, 4) if self._longest else []

    def _probe(self, ask: Ask) -> list[Finding]:
        for place, calls in SCREENS.items():
            screen = self._ask_padded(place, calls, ask)
            if any(map(_refused_as_too_long, screen)):
                self.warnings.append(
                    f"The server refused a test prompt as long as the longest pair ({self._size:,} "
                    "bytes). Such pairs will fail; raise its context window or lower "
                    "`max_output_chars`."
                )
                return []
            if not misses(screen):
                continue
            if len(misses(screen + self._ask_padded(place, TWO_LOOKS - calls, ask))) <= 2:
                continue
            if findings := self._against_control(place, ask):
                return findings
        return []

    def _against_control(self, place: Place, ask: Ask) -> list[Finding]:
        """A judge that is merely noisy, or put off by any padding, also misses the control."""
        padded: list[Case] = []
        control: list[Case] = []
        for _ in range(ROUNDS):
            long, short = self._padded(place, ROUND), self._padded(place, ROUND, control=True)
            ask_each(long + short, ask)
            padded += long
            control += short
            missed, usual, calls = len(misses(padded)), len(misses(control)), len(padded)
            if fisher_tail(missed, usual, calls) <= FALSE_ALARM:
                message = (
                    f"The judge missed {missed} of {calls} known answers padded to the length of "
                    f"the longest pair ({self._size:,} bytes), and {usual} with hardly any "
                    f"padding: the server may be cutting prompts. {HOW_TO_RAISE}"
                )
                first_round = misses(padded[: 2 * len(self._anchors)])
                return [Finding("padded", message, evidence_of(first_round))]
            if missed <= calls / 5:
                return []
        self.warnings.append(
            f"A test of long prompts proved nothing: the judge missed {missed} "
            f"of {calls} padded known answers, and {usual} with hardly any padding."
        )
        return []

    def _ask_padded(self, place: Place, calls: int, ask: Ask) -> list[Case]:
        cases = self._padded(place, calls)
        ask_each(cases, ask)
        return cases

    def _padded(self, place: Place, calls: int, *, control: bool = False) -> list[Case]:
        orders = [(anchor, swapped) for anchor in self._anchors for swapped in (False, True)]
        if place == "very start":
            # Only the loser is padded here, so a judge that dislikes padding still gets it right.
            orders = [(anchor, anchor.expected_winner == "B") for anchor in self._anchors]
        cases = []
        for anchor, swapped in islice(cycle(orders), calls):
            padding = _CONTROL_PADDING if control else max(0, self._size - pair_size(anchor.pair))
            pair = _pad(anchor, swapped, place, padding, self.context.max_output_chars)
            question = Question(pair=pair, swapped=swapped, purpose="padded", subject=anchor.id)
            cases.append(Case(question, shown(anchor.expected_winner, swapped), anchor))
        return cases


def _pad(anchor: Anchor, swapped: bool, place: Place, padding: int, max_chars: int) -> Pair:
    """Put the anchor's own text at that place of a packet. See docs/methods/drift.md."""
    first, second = anchor.candidate_a, anchor.candidate_b
    if swapped:
        first, second = second, first
    room = max(0, max_chars - max(len(first), len(second)))
    half = min(padding // 2, room)
    in_first, in_second = {"very start": (0, min(padding, room)), "end": (0, 0)}.get(
        place, (half, half)
    )
    first = _filler(in_first) + first if place == "middle" else first + _filler(in_first)
    second += _filler(in_second)
    # What the outputs do not take goes with the task, which has no limit.
    rest = _filler(padding - in_first - in_second)
    task = rest + anchor.task if place in ("middle", "end") else anchor.task + rest
    a, b = (second, first) if swapped else (first, second)
    return Pair(task=task, reference=anchor.reference, a=Side(text=a), b=Side(text=b))


def _filler(chars: int) -> str:
    if chars < 4:
        return ""
    lines = _PADDING * (chars // len(_PADDING) + 1)
    return f"\n\n{lines[: chars - 4]}\n\n"


def _refused_as_too_long(case: Case) -> bool:
    return isinstance(reply := case.replies[0], Failure) and reply.kind == "too_long"
