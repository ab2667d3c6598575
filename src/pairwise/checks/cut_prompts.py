"""Tell from a server's token counts whether it cut a prompt. See docs/methods/drift.md.

Nothing here assumes a tokenizer: a count is only ever compared with the same server's other counts.
"""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

from pairwise.records.judging.pairs import Failure
from pairwise.records.settings.models import Prompt

T = TypeVar("T")

CountTokens = Callable[[Sequence[Prompt]], list[float]]
"""Sends prompts, and gives the server's count of each: 0 for none, infinity if it is too long."""

FEWEST_TOKENS = 1000
"""A cut prompt counts at least about half of the window, and no usual window is under 2,048."""

HOW_TO_RAISE = (
    "Raise the server's context window (Ollama: OLLAMA_CONTEXT_LENGTH; llama.cpp: --ctx-size; "
    "LM Studio: Context Length), or lower the judge's `max_output_chars` and set `overflow: cut`."
)

_KEPT = 0.4
"""The least share of its window that a server keeps of a prompt. Ollama keeps half."""
_SEAMS = 24
"""Tokens. Splitting a text and changing its first words moves a count by less."""
_APPENDED = "\nThis line was added to count tokens, so skip it." * 8


class Counted(NamedTuple):
    """A prompt that was sent."""

    tokens: int
    size: int
    """In bytes."""


class Cut(NamedTuple):
    """Proof that the server cut a prompt."""

    reported: int
    sent: int
    """At least: the parts that were counted may have been cut too."""
    low: float
    high: float

    def covers(self, tokens: int) -> bool:
        """Whether a prompt with this count may have been cut as well."""
        return self.low <= tokens <= self.high

    @property
    def failure(self) -> Failure:
        """What takes the place of a verdict on such a prompt."""
        return Failure(kind="too_long", detail=f"the server cut it to {self.reported:,} tokens")

    @property
    def message(self) -> str:
        return (
            f"The server cuts long prompts: it counted {self.reported:,} tokens of a prompt that "
            f"has {self.sent:,} or more. No verdict on such a prompt counts. {HOW_TO_RAISE}"
        )


class CutCheck(Generic[T]):
    """`observe` each call. Run `check` whenever it is `due`, and after the last call."""

    def __init__(self, prompt_of: Callable[[T], Prompt], count: CountTokens) -> None:
        self._prompt_of, self._count_tokens = prompt_of, count
        self._whole_below: float = FEWEST_TOKENS
        """A prompt that counts less was not cut."""
        self._limit: int | None = None
        """What the server counted for a prompt that outgrew its window; 0 if it gave no answer."""
        self._jitter = 0
        self._open: dict[Counted, T] = {}
        self._cleared: set[Counted] = set()
        self.due = False

    def observe(self, item: T, seen: Counted) -> None:
        """Take a count that the server reported. An estimate says nothing."""
        if seen.tokens >= self._whole_below and seen not in self._open:
            self._open[seen] = item
            self.due |= self._limit is None or self._at_limit(seen.tokens)

    def open(self, longest: T) -> Cut | bool:
        """Before any pair is sent: this one's cut, or else whether the counts show a window."""
        prompt = self._prompt_of(longest)
        if self._limit is None and self._whole_below < math.inf:
            self._try_window(prompt)
        return bool(self._limit) and (self._test(prompt) or True)

    def check(self, *, last: bool) -> Cut | None:
        """Test the prompts in doubt. `last` adds those that are merely the likeliest to be cut."""
        self.due = False
        while self._limit is None and self._open:
            highest = max(self._open)
            self._try_window(self._prompt_of(self._open[highest]))
            if self._limit is None:  # Also where a second look counts less than the first.
                self._open.pop(highest, None)
        suspects = [s for s in self._open if self._at_limit(s.tokens) and s not in self._cleared]
        for seen in sorted(suspects, key=lambda seen: -seen.size):
            if self._grows(seen):
                self._cleared.add(seen)
            elif cut := self._settle(seen):
                return cut
        likeliest = _likeliest(self._open, self._limit) if last else []
        return next(filter(None, map(self._settle, likeliest)), None)

    def recount(self, earlier: dict[Counted, T]) -> list[Cut]:
        """Cuts among an earlier attempt's prompts, by a window that has been raised since."""
        suspects = _likeliest(earlier, None)
        counts = self._count([self._prompt_of(earlier[seen]) for seen in suspects])
        cuts = [
            _cut_at(seen.tokens, int(now))
            for seen, now in zip(suspects, counts, strict=True)
            if seen.tokens + _SEAMS < now < math.inf
        ]
        # From a server that reports no counts, the stored ones are our own estimates.
        for seen, item in earlier.items() if any(counts) else ():
            if not any(cut.covers(seen.tokens) for cut in cuts):
                self.observe(item, seen)
        return cuts

    def _try_window(self, prompt: Prompt) -> None:
        """Three copies of a prompt count three times as much, unless they outgrow the window."""
        tripled = _with_user(prompt, prompt.user + f"\n\n{prompt.system}\n\n{prompt.user}" * 2)
        once, thrice = self._count([prompt, tripled])
        if thrice == math.inf or 0 < once < thrice * _KEPT:
            self._vouch(thrice)
            return
        again, empty = self._count([tripled, _part(prompt, "")]) if once and thrice else (0, 0)
        if not again or max(once, again) == math.inf:
            self._limit = 0
        elif not _agree(thrice, again) or empty > thrice / 2:
            self._vouch(math.inf)  # The counts are constant or made up, and say nothing.
        elif thrice > 3 * once - 2 * empty - _SEAMS:  # What the server adds is not tripled.
            self._vouch((once + 1) / _KEPT)
        else:
            self._limit, self._jitter = int(thrice), int(abs(again - thrice))
            self._vouch(max(once, thrice))

    def _vouch(self, tokens: float) -> None:
        """The window holds this many, so a cut would leave a good share of that."""
        self._whole_below = max(self._whole_below, tokens * _KEPT)
        self._open = {s: item for s, item in self._open.items() if s.tokens >= self._whole_below}

    def _at_limit(self, tokens: float) -> bool:
        return abs(tokens - (self._limit or 0)) <= 2 + 2 * self._jitter

    def _grows(self, seen: Counted) -> bool:
        """Clears, in one call, a whole prompt that happens to count what a cut one does."""
        prompt = self._prompt_of(self._open[seen])
        (longer,) = self._count([_with_user(prompt, prompt.user + _APPENDED)])
        return longer > seen.tokens + 2 * (_SEAMS + self._jitter)

    def _settle(self, seen: Counted) -> Cut | None:
        if seen in self._cleared:
            return None
        if not (cut := self._test(self._prompt_of(self._open[seen]))):
            self._cleared.add(seen)
        return cut and cut._replace(low=min(cut.low, seen.tokens), high=max(cut.high, seen.tokens))

    def _test(self, prompt: Prompt) -> Cut | None:
        """A whole prompt counts as much as its halves. None of these is longer than it is."""
        half = len(prompt.user) // 2
        parts = _with_user(prompt, prompt.user[:half]), _part(prompt, prompt.user[half:])
        rounds = []
        for _ in range(2):
            whole, first, second, empty = self._count([prompt, *parts, _part(prompt, "")])
            if not (whole and empty and whole + _SEAMS < first + second - empty < math.inf):
                return None
            rounds.append((int(whole), int(first + second - empty)))
        if not all(map(_agree, *rounds)):
            return None
        if self._at_limit(whole):
            return _cut_at(*rounds[0])
        # Some servers drop whole blocks, and so count each cut prompt differently.
        return Cut(*rounds[0], self._whole_below, math.inf)

    def _count(self, prompts: Sequence[Prompt]) -> list[float]:
        """Each starts anew, since some servers leave a cached prefix out of their count."""
        return self._count_tokens(
            [
                p.model_copy(update={"system": f"{random.randrange(10**6):06}{p.system[20:]}"})
                for p in prompts
            ]
        )


def _likeliest(seen: Iterable[Counted], limit: int | None) -> list[Counted]:
    """One prompt for each way in which a cut shows."""
    if not (every := list(seen)):
        return []
    sizes_with = Counter(each.tokens for each in every)
    highest = max(sizes_with)
    signs: list[Callable[[Counted], float]] = [
        lambda each: each.size,
        lambda each: each.size / each.tokens,
        lambda each: each.tokens,
        lambda each: sizes_with[each.tokens],
        lambda each: -abs(each.tokens - (limit or 2 ** math.ceil(math.log2(highest) - 1) + 2)),
    ]
    return list(dict.fromkeys(max(every, key=lambda e: (sign(e), e.size)) for sign in signs))


def _cut_at(reported: int, sent: int) -> Cut:
    return Cut(reported, sent, 0.98 * reported, 1.02 * reported)


def _agree(count: float, again: float) -> bool:
    return abs(count - again) <= _SEAMS + 0.01 * count


def _with_user(prompt: Prompt, user: str) -> Prompt:
    return prompt.model_copy(update={"user": user})


def _part(prompt: Prompt, text: str) -> Prompt:
    """Without the rubric, which the other half has."""
    return prompt.model_copy(update={"system": "", "user": f"Reply with one word.\n{text}"})
