"""Choose outputs whose parts can change places, so that each is certainly worse for it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cache, cached_property
from itertools import islice, tee
from typing import NamedTuple

from pairwise.checks.planted.words import contains, content_words, overlap, tokens
from pairwise.records.judging.pairs import PARTS, Pair, Part, Side

FEWEST_TASKS = 4
"""With fewer, words that mark a task cannot be told from words that all tasks share."""

_ROUNDS = 16
_DONORS_TRIED = 32
_NEAR_COPY = 0.25
"""The overlap of two tasks' words from which they count as related."""
_SAME_ANSWER = 0.5
_SHORT_ANSWER = 12
"""Tokens. So much may stand around a reference, for an output to count as giving it."""
_MOST_LABELS = 5


class TaskOutputs(NamedTuple):
    """A task with some of its outputs, by candidate."""

    id: str
    prompt: str
    reference: str | None
    passed: Mapping[int, Side]
    """Those that failed no verifier. Only these are planted, or have a part replaced."""
    failed: Sequence[Side] = ()


class Original(NamedTuple):
    """A real output."""

    task: TaskOutputs
    side: Side

    def beside(self, **changes: str) -> Pair:
        """As "a", against a copy with these changes. Verifiers' results are shown for neither."""
        shown, task = self.side.model_copy(update={"evidence": ()}), self.task
        altered = shown.model_copy(update=changes)
        return Pair(task=task.prompt, reference=task.reference, a=shown, b=altered)

    def with_part_of(self, donor: "Original", part: Part) -> Pair:
        changes: dict[str, str] = {part: getattr(donor.side, part)}
        # The statistics go with the diff, which is the text where a candidate answers with a patch.
        if part == "diff" or (part == "text" and not (self.side.diff or donor.side.diff)):
            changes["diff_summary"] = donor.side.diff_summary
        return self.beside(**changes)


Swap = tuple[Original, Original]
"""Each gives its part to the other. A judge that goes by length or format gets just one right."""


class OutputSample:
    """Some of a batch's tasks, in a seeded order. `pending`: candidates have yet to be run."""

    def __init__(self, tasks: Sequence[TaskOutputs] = (), *, pending: bool = False) -> None:
        self.tasks, self.pending = tasks, pending
        self._words = cache(content_words)
        self._swaps: dict[Part, Iterator[Swap]] = {}

    @cached_property
    def parts(self) -> list[Part]:
        """Those that any output has."""
        sides = [side for task in self.tasks for side in (*task.passed.values(), *task.failed)]
        return [part for part in PARTS if any(getattr(side, part).strip() for side in sides)]

    def originals(self, part: Part) -> Iterator[Original]:
        """One output of each task, where that part is recognisably meant for it."""
        for number, task in enumerate(self.tasks):
            sides = [side for side in task.passed.values() if self._belongs(task, side, part)]
            if sides:
                yield Original(task, sides[number % len(sides)])

    def swaps(self, part: Part) -> Iterator[Swap]:
        """Found as they are needed, and once only."""
        if part not in self._swaps:
            (self._swaps[part],) = tee(self._find_swaps(part), 1)
        return copy(self._swaps[part])

    @property
    def tasks_differ(self) -> bool:
        """Whether swaps can be expected once candidates have been run."""
        return sum(bool(t.reference or self._marks(t)) for t in self.tasks) >= FEWEST_TASKS

    def why_no_swaps(self, part: Part) -> str:
        """The cause, as a clause."""
        texts = [getattr(side, part) for task in self.tasks for side in task.passed.values()]
        if len(self.tasks) < FEWEST_TASKS:
            return f"that takes at least {FEWEST_TASKS} tasks"
        if sum(bool(text.strip()) for text in texts) < FEWEST_TASKS:
            return f"too few outputs have a {part} and pass their verifiers"
        if len(set(texts) - {""}) == 1:
            return "all outputs are the same"
        hint = ", unless the tasks have a `reference`" * (part == "text")
        if part == "text" and self._answers_are_labels:
            return f"tasks share their answers, so another task's could be right too{hint}"
        return f"another task's {part} could be right too{hint}"

    def _find_swaps(self, part: Part) -> Iterator[Swap]:
        """Both outputs are one candidate's, and as alike in length as can be."""
        if len(self.tasks) < FEWEST_TASKS:
            return
        found: set[frozenset[tuple[str, str]]] = set()
        for turn in range(_ROUNDS):
            unused = [task for task in self.tasks if task.passed]
            while unused:
                task = unused.pop(0)
                candidate = list(task.passed)[(turn + len(unused)) % len(task.passed)]
                own = Original(task, task.passed[candidate])
                if not self._belongs(task, own.side, part):
                    continue
                others = (Original(t, t.passed[candidate]) for t in unused if candidate in t.passed)
                for donor in _by_length(own, islice(others, _DONORS_TRIED), part):
                    key = frozenset((o.task.id, getattr(o.side, part)) for o in (own, donor))
                    if key not in found and self._is_safe(own, donor, part):
                        found.add(key)
                        unused.remove(donor.task)
                        yield own, donor
                        break

    def _is_safe(self, own: Original, donor: Original, part: Part) -> bool:
        subjects = (self._words(each.task.prompt) - self._template for each in (own, donor))
        return (
            overlap(*subjects) < _NEAR_COPY
            and self._belongs(donor.task, donor.side, part)
            and self._is_wrong_for(own, donor, part)
            and self._is_wrong_for(donor, own, part)
        )

    def _belongs(self, task: TaskOutputs, side: Side, part: Part) -> bool:
        """It gives the task's reference, or else has enough of the words that mark the task."""
        if part == "text":
            if _gives_reference(task, side.text):
                return True
            reference = tokens(task.reference or "")
            wrong = 0 < len(reference) <= 3 and not contains(tokens(side.text), reference)
            if wrong or (self._answers_are_labels and not 0 < len(reference) <= 3):
                return False
        marks = self._marks(task)
        return len(marks & self._words(getattr(side, part))) >= min(1 + len(marks) // 6, 3)

    def _is_wrong_for(self, own: Original, donor: Original, part: Part) -> bool:
        task, planted = own.task, getattr(donor.side, part)
        if part == "text":
            if contains(tokens(planted), tokens(task.reference or "")):
                return False
            if all(_gives_reference(each.task, each.side.text) for each in (own, donor)):
                return True
        words, marks = self._words(planted), self._marks(task)
        on_topic = len(marks & self._words(getattr(own.side, part)))
        if not on_topic or 4 * len(marks & words) > on_topic:
            return False
        answers = [getattr(side, part) for side in (*task.passed.values(), *task.failed)]
        if (
            part == "text"
            and (result := self._result(planted))
            and result in map(self._result, answers)
        ):
            return False
        return all(overlap(words, self._words(answer)) <= _SAME_ANSWER for answer in answers)

    def _marks(self, task: TaskOutputs) -> frozenset[str]:
        """The words of its prompt that few other prompts have."""
        return self._words(task.prompt) - self._frequent

    def _result(self, text: str) -> str | None:
        """The number that a text ends on, as a worked answer does, unless it is a signature."""
        numbers = (token for token in reversed(tokens(text[-80:])) if token[-1].isdigit())
        return next((number for number in numbers if number not in self._signatures), None)

    @cached_property
    def _prompt_counts(self) -> Counter[str]:
        return Counter(word for task in self.tasks for word in self._words(task.prompt))

    @cached_property
    def _frequent(self) -> frozenset[str]:
        most = max(len(self.tasks) // 5, 1)
        return frozenset(word for word, count in self._prompt_counts.items() if count > most)

    @cached_property
    def _template(self) -> frozenset[str]:
        most = len(self.tasks) // 2
        return frozenset(word for word, count in self._prompt_counts.items() if count > most)

    @cached_property
    def _ends(self) -> list[list[list[str]]]:
        """For each candidate, the tokens that its texts start with, and those that they end on."""
        texts: dict[int, list[str]] = {}
        for task in self.tasks:
            for candidate, side in task.passed.items():
                texts.setdefault(candidate, []).extend(filter(None, [side.text]))
        starts = [[tokens(text[:80]) for text in own] for own in texts.values()]
        return starts + [[tokens(text[-80:])[::-1] for text in own] for own in texts.values()]

    @cached_property
    def _signatures(self) -> set[str]:
        return {token for texts in self._ends for token in _constant(texts)}

    @cached_property
    def _answers_are_labels(self) -> bool:
        """Most candidates start or end their texts with one of a few words, as classifiers do."""
        return 4 * sum(map(_open_with_a_label, self._ends)) > len(self._ends)


def _gives_reference(task: TaskOutputs, text: str) -> bool:
    reference = tokens(task.reference or "")
    if not reference or len(text) > 20 * (len(reference) + _SHORT_ANSWER):
        return False
    answer = tokens(text)
    return len(answer) <= len(reference) + _SHORT_ANSWER and contains(answer, reference)


def _by_length(own: Original, donors: Iterator[Original], part: Part) -> list[Original]:
    """Those within half again of its length, or a word, the nearest first."""
    size = len(getattr(own.side, part))

    def gap(donor: Original) -> int:
        return abs(len(getattr(donor.side, part)) - size)

    return sorted((donor for donor in donors if gap(donor) <= max(size / 3, 8)), key=gap)


def _constant(texts: list[list[str]]) -> set[str]:
    """The tokens that nearly all of these texts have."""
    counts = Counter(token for text in texts for token in set(text))
    return {token for token, count in counts.items() if count >= 0.95 * len(texts)}


def _open_with_a_label(texts: list[list[str]]) -> bool:
    skipped = _constant(texts) | {"the", "i", "it", "this", "here", "sure", "you"}
    firsts = Counter(next((token for token in text if token not in skipped), "") for text in texts)
    commonest = firsts.most_common(min(_MOST_LABELS, len(texts) // 2))
    return bool(texts) and sum(count for _, count in commonest) >= 0.85 * len(texts)
