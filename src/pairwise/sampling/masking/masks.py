"""Replace personal data and secrets in the texts of one record."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import regex

from pairwise.errors import InputError
from pairwise.processes.masking import marker
from pairwise.sampling.masking.addresses import emails, hosts
from pairwise.sampling.masking.credentials import credentials
from pairwise.sampling.masking.numbers import cards, phones
from pairwise.verifiers.secrets import mask_text

PATTERN_SECONDS = 2.0

# Every pattern in these is bounded, or starts only where a run does, so time stays linear.
_FINDERS = {"secret": credentials, "host": hosts, "email": emails, "card": cards, "phone": phones}
_ESCAPE = re.compile(r"\\(?:[nrt]|u[0-9a-fA-F]{4})")
_TO_ASCII = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # Full-width forms.
    | dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x3000], ord(" "))
    | dict.fromkeys([*range(0x2010, 0x2015), 0x2212], ord("-"))
    | {
        code: ord("0") + unicodedata.decimal(chr(code))
        for code in range(0x660, 0x1100)
        if chr(code).isdecimal()
    }
)
_WORD = re.compile(r"[A-Za-z0-9](?:[\w.!@#$%^&*+-]{4,200}[A-Za-z0-9])", re.ASCII)

Find = tuple[int, int, str]
"""Where a value starts and ends, and its kind."""


class Masks:
    """The built-in rules, with the user's own `patterns` and without the values to `keep`."""

    def __init__(self, patterns: Sequence[str] = (), keep: Sequence[str] = ()) -> None:
        self._keep = {value.casefold() for value in keep}
        try:
            self._patterns = [regex.compile(pattern) for pattern in patterns]
        except regex.error as error:
            raise InputError(
                f"A pattern to mask is not a regular expression: {error}.\nCorrect it."
            ) from None

    def apply(self, texts: Sequence[str]) -> tuple[list[str], Counter[str]]:
        """The texts masked, and how often each kind was. May raise `TimeoutError`.

        A value has the same number in all of them, so a judge can still see that an answer
        used the address that it was given.
        """
        tokens: list[str] = []
        texts = [mask_text(text, tokens) for text in texts]
        views = [_view(text) for text in texts]
        finds = [list(self._find(text, view)) for text, view in zip(texts, views, strict=True)]
        # A reply repeats a password or a number without the words that gave it away.
        known = {
            _value(view[start:end], kind): kind
            for view, found in zip(views, finds, strict=True)
            for start, end, kind in found
            if kind in ("secret", "phone", "card") and not view[start:end].isalpha()
        }
        counts = Counter(["secret"] * len(tokens))
        numbers: defaultdict[str, dict[str, int]] = defaultdict(dict)
        masked = []
        for text, view, found in zip(texts, views, finds, strict=True):
            pieces, done = [], 0
            for start, end, kind in _merged([*found, *_echoes(view, known)]):
                seen = numbers[kind]
                number = seen.setdefault(_value(view[start:end], kind), len(seen) + 1)
                pieces += [text[done:start], marker(f"{kind} {number}")]
                counts[kind] += 1
                done = end
            masked.append("".join([*pieces, text[done:]]))
        return masked, counts

    def _find(self, text: str, view: str) -> Iterator[Find]:
        for kind, finder in _FINDERS.items():
            for start, end in finder(view):
                if view[start:end].casefold() not in self._keep:
                    yield start, end, kind
        for pattern in self._patterns:
            for match in pattern.finditer(text, timeout=PATTERN_SECONDS):
                if match[0]:
                    yield *match.span(), "text"


def _view(text: str) -> str:
    """What the rules read: as long as `text`, in ASCII forms and without JSON's escapes."""

    def unescaped(escape: re.Match[str]) -> str:
        if len(escape[0]) == 2:
            return "\n "
        return ("x" if 0xC0 <= int(escape[0][2:], 16) < 0x530 else " ") * 6

    return _ESCAPE.sub(unescaped, text if text.isascii() else text.translate(_TO_ASCII))


def _value(text: str, kind: str) -> str:
    return re.sub(r"\D", "", text) if kind in ("phone", "card") else text.casefold()


def _echoes(view: str, known: dict[str, str]) -> Iterator[Find]:
    for word in _WORD.finditer(view) if known else ():
        value = word[0].casefold()
        if kind := known.get(value) or known.get(value.replace("-", "")):
            yield *word.span(), kind


def _merged(finds: Iterable[Find]) -> list[Find]:
    merged: list[Find] = []
    for start, end, kind in sorted(finds, key=lambda find: find[0]):
        if merged and start < merged[-1][1]:
            first, last, kind = merged.pop()
            start, end = first, max(last, end)
        merged.append((start, end, kind))
    return merged
