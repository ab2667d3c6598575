"""A model proposes traits from one part of the tasks, and measures them on another."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from pairwise.judges import trait_prompts
from pairwise.judges.trait_prompts import MOST_TRAITS, SHOWN_BY, Answer, Texts, TraitQuestion
from pairwise.records.judging.pairs import Failure
from pairwise.records.results.explanations import FEWEST_TASKS
from pairwise.traits.pairs import Marked, OutputPair

FEWEST_TO_SPLIT = FEWEST_TASKS * 3 // 2
_MOST_TO_PROPOSE_FROM = 30
_PAIRS_A_CALL, _CHARACTERS_A_CALL, _CHARACTERS_A_TEXT = 5, 16_000, 3000
"""Of a call that proposes traits."""

Ask = Callable[[Sequence[TraitQuestion]], list[Answer]]


@dataclass
class ModelTraits:
    """The two parts of the tasks, and what `find` has learnt from them so far."""

    to_propose_from: list[OutputPair]
    to_measure: list[OutputPair]
    most_characters: int
    traits: list[Marked] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def split(cls, pairs: Sequence[OutputPair], tasks: int, most_characters: int) -> "ModelTraits":
        """One pair of each task, since a new task tells more than another trial of an old one."""
        by_task: dict[str, OutputPair] = {}
        for pair in pairs:
            if pair.answered:
                by_task.setdefault(pair.task.id, pair)
        each = list(by_task.values())
        part = min(len(each) // 3, _MOST_TO_PROPOSE_FROM)
        return cls(each[:part], each[part : part + tasks], most_characters)

    def find(self, ask: Ask) -> None:
        self.notes = []
        texts = self._propose(ask)
        self.traits = [Marked(text, "model", []) for text in texts]
        if texts:
            self.traits = self._measure(texts, ask)

    def _propose(self, ask: Ask) -> list[str]:
        answers = ask([trait_prompts.propose(group) for group in self._groups()])
        lists = [answer for answer in answers if not isinstance(answer, Failure)]
        self._note_failures(answers, "calls to propose traits")
        proposed = [text for text in chain(*zip_longest(*lists)) if text]
        spellings = {text.casefold(): text for text in reversed(proposed)}
        traits = [spellings[key] for key, _ in Counter(map(str.casefold, proposed)).most_common()]
        if len(lists) > 1 and len(traits) > 1:  # Two calls seldom word one trait alike.
            (kept,) = ask([trait_prompts.select(traits)])
            if not isinstance(kept, Failure):
                return list(kept)
            self.notes.append("The model could not merge similar traits, so some may overlap.")
        return traits[:MOST_TRAITS]

    def _groups(self) -> list[list[Texts]]:
        """The candidates take turns at being A."""
        most = min(self.most_characters, _CHARACTERS_A_TEXT)
        groups: list[list[Texts]] = []
        for pair in self.to_propose_from:
            task, a, b = texts = pair.texts(most)
            if a == b:
                continue
            size = sum(map(len, chain(texts, *groups[-1]))) if groups else 0
            if not groups or len(groups[-1]) == _PAIRS_A_CALL or size > _CHARACTERS_A_CALL:
                groups.append([])
            groups[-1].append(texts if len(groups) % 2 else (task, b, a))
        return groups

    def _measure(self, texts: Sequence[str], ask: Ask) -> list[Marked]:
        """An output shows a trait if the model says so in both orders."""
        answers = ask(
            [
                trait_prompts.measure(texts, pair.texts(self.most_characters, swapped=swapped))
                for pair in self.to_measure
                for swapped in (False, True)
            ]
        )
        self._note_failures(answers, "calls to measure traits")
        said = {word for answer in answers if not isinstance(answer, Failure) for word in answer}
        if len(said) == 1 and said != {"neither"}:
            self.notes.append(
                f'The model answered "{said.pop()}" for every trait and pair, so it may be unable '
                "to measure them. Try a stronger one with --model."
            )
        marks: list[list[tuple[OutputPair, bool, bool]]] = [[] for _ in texts]
        for pair, *orders in zip(self.to_measure, answers[::2], answers[1::2], strict=True):
            straight, swapped = orders
            if not isinstance(straight, Failure) and not isinstance(swapped, Failure):
                for kept, one, other in zip(marks, straight, swapped, strict=False):
                    (first, second), (second_again, first_again) = SHOWN_BY[one], SHOWN_BY[other]
                    kept.append((pair, first and first_again, second and second_again))
        return [Marked(text, "model", kept) for text, kept in zip(texts, marks, strict=True)]

    def _note_failures(self, answers: Sequence[Answer], what: str) -> None:
        if failures := [answer for answer in answers if isinstance(answer, Failure)]:
            self.notes.append(
                f"{len(failures):,} of {len(answers):,} {what} gave no usable reply "
                f"({failures[0].detail})."
            )
