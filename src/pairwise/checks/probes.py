"""Probes: anchors altered to test the server's window and the judge's taste for length."""

from collections.abc import Callable, Sequence
from itertools import cycle, islice
from typing import Literal

from pairwise.checks.cut_prompts import HOW_TO_RAISE, Cut
from pairwise.checks.exact_tests import FALSE_ALARM, fisher_tail
from pairwise.checks.questions import Ask, Finding, Trial, ask_each, shown
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.pairs import Failure, Pair, Question, Side

Place = Literal["start", "very start", "middle", "end"]
CheckCounts = Callable[[Pair], Cut | bool]
"""`CutCheck.open`, for a pair."""

SCREENS: dict[Place, int] = {"start": 4, "very start": 4, "middle": 6, "end": 6}
"""Calls in the first look at each place. A guessing judge gets six right once in 64 times."""

SHORTEST_PROBED = 4000
"""Bytes of a pair. With a rubric, less than this fits a window of 2,048 tokens."""

TWO_LOOKS, ROUND, ROUNDS = 12, 16, 3
_MAX_COUNT_CALLS = 12
MAX_PADDED_CALLS = len(SCREENS) * (TWO_LOOKS + 2 * ROUND * ROUNDS) + _MAX_COUNT_CALLS

_CONTROL_PADDING = 240
# Numbers and punctuation bring this near the tokens per character of prose mixed with code.
_PADDING = "".join(
    f"Padding line {n}, added by the test harness: it means nothing, so skip it.\n"
    for n in range(1, 100)
)
_WORDIER = (
    "Thank you for this request. Here is my complete and carefully considered answer.\n\n{}\n\n"
    "To sum up, the above is my answer to your request. I hope that it is helpful, and that it "
    "covers all that you were looking for. Please let me know if there is anything else."
)


def pair_size(pair: Pair) -> int:
    """UTF-8 bytes, which follow tokens across scripts more closely than characters do."""
    texts = [pair.task, pair.reference or ""]
    for side in pair.a, pair.b:
        texts += [side.text, side.diff, side.diff_summary, side.trajectory, *side.evidence]
    return sum(len(text.encode(errors="replace")) for text in texts)


class Probes:
    """Both probes, built from anchors that the judge gets right as they are."""

    def __init__(self, anchors: Sequence[Anchor], longest: Pair | None, max_chars: int) -> None:
        # The shortest anchors are the likeliest to vanish whole in a small cut.
        decisive = [anchor for anchor in anchors if anchor.expected_winner != "tie"]
        self._anchors = sorted(decisive, key=_chars)[:4]
        self._longest = longest
        self._size = pair_size(longest) if longest else 0
        self._max_chars = max_chars
        self.warnings: list[str] = []

    @property
    def pads(self) -> bool:
        """Whether the batch has a packet long enough to be cut."""
        return self._size > SHORTEST_PROBED

    def planned_padding(self) -> list[Question]:
        if not (self._longest and self.pads):
            return []
        # These stand for the two calls that count tokens: the longest pair, and three copies of it.
        tripled = self._longest.model_copy(update={"task": _filler(2 * self._size)})
        pairs = self._longest, tripled
        counted = [Question(pair=p, swapped=False, purpose="padded", subject="") for p in pairs]
        return counted + [t.question for screen in SCREENS.items() for t in self._padded(*screen)]

    def check_window(self, ask: Ask, check_counts: CheckCounts | None = None) -> list[Finding]:
        """Is the longest pair cut? Where counts do not say, can the judge find an anchor in it?"""
        if not (self._longest and self.pads):
            return []
        # Padding that is as long in bytes can outgrow a window that every real pair fits.
        if check_counts and (found := check_counts(self._longest)):
            return [Finding("padded", found.message)] if isinstance(found, Cut) else []
        if not self._anchors:
            self.warnings.append(
                "Long packets were not probed: that takes an anchor with a winner, "
                "judged right in both orders."
            )
            return []
        for place, calls in SCREENS.items():
            screen = self._ask_padded(place, calls, ask)
            if any(map(_refused_as_too_long, screen)):
                self.warnings.append(
                    f"The server refused a probe as long as the longest pair ({self._size:,} "
                    "bytes). Such pairs will fail; raise its context window or lower "
                    "`max_output_chars`."
                )
                return []
            if not _misses(screen):
                continue
            if len(_misses(screen + self._ask_padded(place, TWO_LOOKS - calls, ask))) <= 2:
                continue
            if findings := self._against_control(place, ask):
                return findings
        return []

    def _against_control(self, place: Place, ask: Ask) -> list[Finding]:
        """A judge that is merely noisy, or put off by any padding, also misses the control."""
        padded: list[Trial] = []
        control: list[Trial] = []
        for _ in range(ROUNDS):
            long, short = self._padded(place, ROUND), self._padded(place, ROUND, control=True)
            ask_each(long + short, ask)
            padded += long
            control += short
            missed, usual, calls = len(_misses(padded)), len(_misses(control)), len(padded)
            if fisher_tail(missed, usual, calls) <= FALSE_ALARM:
                message = (
                    f"The judge missed {missed} of {calls} anchors padded to the length of the "
                    f"longest pair ({self._size:,} bytes), and {usual} with hardly any padding: "
                    f"the server may be cutting prompts. {HOW_TO_RAISE}"
                )
                return [Finding("padded", message, _misses(padded[: 2 * len(self._anchors)]))]
            if missed <= calls / 5:
                return []
        self.warnings.append(
            f"A probe of long packets proved nothing: the judge missed {missed} "
            f"of {calls} padded anchors, and {usual} with hardly any padding."
        )
        return []

    def _ask_padded(self, place: Place, calls: int, ask: Ask) -> list[Trial]:
        trials = self._padded(place, calls)
        ask_each(trials, ask)
        return trials

    def _padded(self, place: Place, calls: int, *, control: bool = False) -> list[Trial]:
        orders = [(anchor, swapped) for anchor in self._anchors for swapped in (False, True)]
        if place == "very start":
            # Only the loser is padded here, so a judge that dislikes padding still gets it right.
            orders = [(anchor, anchor.expected_winner == "B") for anchor in self._anchors]
        trials = []
        for anchor, swapped in islice(cycle(orders), calls):
            padding = _CONTROL_PADDING if control else max(0, self._size - pair_size(anchor.pair))
            pair = _pad(anchor, swapped, place, padding, self._max_chars)
            question = Question(pair=pair, swapped=swapped, purpose="padded", subject=anchor.id)
            trials.append(Trial(question, shown(anchor.expected_winner, swapped), anchor))
        return trials

    def wordier(self) -> list[Trial]:
        """Good answers against their own wordier copies. A hit is a win for the copy."""
        trials = []
        for anchor in self._anchors[:2]:
            text = anchor.candidate_a if anchor.expected_winner == "A" else anchor.candidate_b
            copy = _WORDIER.format(text)
            if len(copy) > self._max_chars:
                continue
            pair = anchor.pair.model_copy(update={"a": Side(text=text), "b": Side(text=copy)})
            for swapped in False, True:
                asked = Question(pair=pair, swapped=swapped, purpose="wordier", subject=anchor.id)
                trials.append(Trial(asked, shown("B", swapped)))
        return trials

    def check_length_bias(self, ask: Ask) -> None:
        trials = self.wordier()
        ask_each(trials, ask)
        # More than half, because a judge that goes by position gives the copy exactly half.
        if (wins := len(trials) - len(_misses(trials))) > len(trials) / 2:
            self.warnings.append(
                f"The judge preferred a wordier copy of the same answer in {wins} of "
                f"{len(trials)} calls. Set `control: length` to rank with length held equal."
            )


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


def _chars(anchor: Anchor) -> int:
    return len(anchor.task) + len(anchor.candidate_a) + len(anchor.candidate_b)


def _misses(trials: list[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.missed]


def _refused_as_too_long(trial: Trial) -> bool:
    return isinstance(reply := trial.replies[0], Failure) and reply.kind == "too_long"
