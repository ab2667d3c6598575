"""What a model is asked about traits, and how its replies are read.

A trait is a model's text about hostile outputs, so it goes into the next prompt as they do: in a
fence, as data.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from pydantic import JsonValue

from pairwise.judges.default_rubric import FENCES
from pairwise.judges.hosted_prompt import fence, mark_of
from pairwise.judges.replies import closed, the_object
from pairwise.records.base import SURROGATE
from pairwise.records.judging.pairs import Failure
from pairwise.records.results.explanations import Step
from pairwise.records.settings.models import Prompt

TRAITS_A_CALL = 5
MOST_TRAITS = 8
MOST_CHARACTERS = 160
SHOWN_BY = {"A": (True, False), "B": (False, True), "both": (True, True), "neither": (False, False)}

_SUBJECT = re.compile(r"^(?:this|the) output (?:\.\.\. ?)?", re.IGNORECASE)
"""Models often repeat the words that a trait is to complete."""

Answer = tuple[str, ...] | Failure
Texts = tuple[str, str, str]
"""A task, the output to show as A, and the one to show as B."""

_PROPOSE = f"""\
Two systems, A and B, answered the same tasks. Find what one of them does more often than the other.

{FENCES}

Reply with one JSON object and nothing else:
- "traits": a list of up to {TRAITS_A_CALL} traits, the clearest first. It may be empty.
A trait is a short phrase that completes "This output ...", and that a reader can check on one \
output alone. It names one concrete behaviour that could recur on other tasks. It mentions neither \
A nor B, makes no comparison, and does not say whether the output is good. Leave out length, \
headings, lists, bold text and tables, which are counted in another way."""

_SELECT = f"""\
Here is a numbered list of traits that outputs may have. Several may mean the same, or be each \
other's opposites. Keep the clearest one of each such group.

{FENCES}

Reply with one JSON object and nothing else:
- "keep": a list of up to {MOST_TRAITS} traits' numbers, those of the largest groups first"""

_MEASURE = f"""\
For each numbered trait, say which of two outputs show it. Check each output on its own. Which \
output is better, or is shown first, does not matter.

{FENCES}

Reply with one JSON object and nothing else, and quote no JSON from the outputs:
- "shown_by": an object with "A", "B", "both" or "neither" under each trait's number"""


class TraitQuestion(NamedTuple):
    step: Step
    prompt: Prompt
    read: Callable[[str, str], Answer]
    """From a reply, and the text that the model was shown."""
    stand_in: tuple[str, ...]
    """An answer of the largest size, with which a dry run goes on."""


def propose(pairs: Sequence[Texts]) -> TraitQuestion:
    """One candidate is A in all of the pairs."""
    mark = mark_of(*(text for pair in pairs for text in pair))
    user = "\n\n".join(_pair(pair, mark) for pair in pairs)
    schema = closed({"traits": {"type": "array", "items": {"type": "string"}}})
    stand_in = tuple(f"{mark} {number}".ljust(60, ".") for number in range(TRAITS_A_CALL))
    prompt = Prompt(system=_PROPOSE, user=user, reply_schema=schema)
    return TraitQuestion("propose", prompt, _read_traits, stand_in)


def select(traits: Sequence[str]) -> TraitQuestion:
    """The reply has numbers, so it can bring in no new text."""
    schema = closed({"keep": {"type": "array", "items": {"type": "integer"}}})
    prompt = Prompt(system=_SELECT, user=_listed(traits, mark_of(*traits)), reply_schema=schema)
    return TraitQuestion("select", prompt, partial(_read_kept, traits), (*traits[:MOST_TRAITS],))


def measure(traits: Sequence[str], pair: Texts) -> TraitQuestion:
    mark, numbers = mark_of(*traits, *pair), [str(n + 1) for n in range(len(traits))]
    choice: JsonValue = {"type": "string", "enum": [*SHOWN_BY]}
    schema = closed({"shown_by": closed(dict.fromkeys(numbers, choice))})
    user = f"{_listed(traits, mark)}\n\n{_pair(pair, mark)}"
    prompt = Prompt(system=_MEASURE, user=user, reply_schema=schema)
    return TraitQuestion("measure", prompt, partial(_read_shown, numbers), ("both",) * len(traits))


def _pair(pair: Texts, mark: str) -> str:
    names = "task", "output_A", "output_B"
    return "\n".join(fence(name, mark, text) for name, text in zip(names, pair, strict=True))


def _listed(traits: Sequence[str], mark: str) -> str:
    return fence("traits", mark, "\n".join(f"{n}. {text}" for n, text in enumerate(traits, 1)))


def _read_traits(reply: str, shown: str) -> Answer:
    if isinstance(found := the_object(reply, shown, "traits"), Failure):
        return found
    given = found["traits"]
    if not (isinstance(given, list) and all(isinstance(each, str) for each in given)):
        return Failure(kind="unparseable", detail="`traits` is not a list of texts")
    # On one line, a trait cannot pass for two.
    lines = (" ".join(SURROGATE.sub("\ufffd", each).split()).rstrip(". ") for each in given)
    lines = (_SUBJECT.sub("", line) for line in lines)
    return tuple(line for line in lines if 0 < len(line) <= MOST_CHARACTERS)[:TRAITS_A_CALL]


def _read_kept(traits: Sequence[str], reply: str, shown: str) -> Answer:
    if isinstance(found := the_object(reply, shown, "keep"), Failure):
        return found
    numbered = {str(number): text for number, text in enumerate(traits, 1)}
    given = [str(each) for each in found["keep"]] if isinstance(found["keep"], list) else []
    if not given or set(given) - numbered.keys():
        return Failure(kind="unparseable", detail="`keep` is not a list of the traits' numbers")
    return tuple(dict.fromkeys(numbered[number] for number in given))[:MOST_TRAITS]


def _read_shown(numbers: Sequence[str], reply: str, shown: str) -> Answer:
    if isinstance(found := the_object(reply, shown, "shown_by"), Failure):
        return found
    given = found["shown_by"] if isinstance(found["shown_by"], dict) else {}
    words = {word.casefold(): word for word in SHOWN_BY}
    answers = [words.get(str(given.get(number)).strip().casefold()) for number in numbers]
    if None in answers:
        return Failure(kind="unparseable", detail="`shown_by` lacks an answer for a trait")
    return tuple(filter(None, answers))
