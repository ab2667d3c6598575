"""The words of a text, for telling which task it is about."""

import re

_TOKEN = re.compile(r"-?\d+(?:[.,/:]\d+)*(?!\w)|\w+")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{2,}")
_COMMON = frozenset(
    """about after all also and any are been before being both but can could did does each for
    from get give had has have her here him his how into its just let like make many may more most
    much need not now off one only other our out over please same she should some such sure than
    that the their them then there these they this those too use very want was way well were what
    when where which while who why will with would yes you your""".split()  # noqa: SIM905
)
_NUMBER_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen twenty"""
_NUMBERS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split())}


def tokens(text: str) -> list[str]:
    """Words and numbers in order, spelt so that "Eight", "8" and "8.0" are equal."""
    found = _TOKEN.findall(_UNSPACED.sub(_in_twos, text.casefold()))
    return [_NUMBERS.get(token, token).replace(",", "").removesuffix(".0") for token in found]


def content_words(text: str) -> frozenset[str]:
    """Those that can tie a text to a subject, in the singular. A bare number cannot."""
    distinct = set(_TOKEN.findall(_UNSPACED.sub(_in_twos, text.casefold()))) - _COMMON
    words = (word for word in distinct if len(word) > 2 or not word.isascii())
    return frozenset(word.removesuffix("s") for word in words if not word.lstrip("-")[0].isdigit())


def contains(text: list[str], phrase: list[str]) -> bool:
    """Whether the tokens of a phrase occur in a text, in a row."""
    return bool(phrase) and f" {' '.join(phrase)} " in f" {' '.join(text)} "


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """The share of all their words that both have."""
    return len(first & second) / max(len(first | second), 1)


def _in_twos(run: re.Match[str]) -> str:
    """In scripts without spaces, neighbouring characters stand for words."""
    return "".join(f" {run[0][at : at + 2]} " for at in range(len(run[0]) - 1))
