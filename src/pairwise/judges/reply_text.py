"""Split a reply into JSON objects and prose, leaving out its reasoning."""

import json
import re
from collections.abc import Iterator
from typing import Any

Piece = dict[str, Any] | str | json.JSONDecodeError

_NAMES = (
    r"(?:\w+:)?think(?:ing)?|thoughts?|reasoning|reflection|scratch_?pad|analysis|draft"
    r"|inner_monologue|chain_of_thought"
)
_MARKS = {
    "tag": (rf"<(?:{_NAMES})(?:\s[^<>]{{0,200}})?>", rf"</(?:{_NAMES})\s?>"),
    "mistral": (r"\[think\]", r"\[/think\]"),
    "kimi": ("◁think▷", "◁/think▷"),
    "token": (
        r"<\|(?:begin_of_thought|start_thinking|think(?:ing)?|inner_prefix)\|>",
        r"<\|(?:end_of_thought|end_thinking|/think(?:ing)?|inner_suffix)\|>",
    ),
    "harmony": (
        r"<\|channel\|>analysis|\Aanalysis(?-i:(?=[A-Z]))",
        r"<\|channel\|>final|assistantfinal",
    ),
    "gemma": (r"<\|channel>thought", r"<channel\|>"),
}
"""How each family of models opens and closes its reasoning."""
_EITHER = "|".join(f"(?P<open_{k}>{a})|(?P<close_{k}>{b})" for k, (a, b) in _MARKS.items())
_MARK = re.compile(rf"`(?:{re.sub(r'[?]P<[a-z_]+>', '?:', _EITHER)})`|{_EITHER}", re.IGNORECASE)
"""A mark in backticks matches no group: the judge is writing about it."""
_OBJECT = re.compile(r'(?P<object>\{\s*")')
_OBJECT_OR_MARK = re.compile(f"{_OBJECT.pattern}|{_MARK.pattern}", re.IGNORECASE)
_KEY = re.compile(r'":[\s\[]*\Z')
"""What stands before an object that is a value inside a broken one."""
_BACKSLASH = re.compile(r'\\(["\\/bfnrt]|u[0-9a-fA-F]{4})?')
_TRAILING_COMMA = re.compile(r",\s*[}\]]")
_MAX_FALSE_STARTS = 200  # Each can cost a scan of the whole text.
_MAX_TRAILING_COMMAS = 8


def answer_pieces(reply: str) -> list[Piece] | None:
    """The outermost objects, invalid JSON and prose outside reasoning. None if that never ends."""
    text = _escaped(reply.strip())
    pieces: list[Piece] = []
    done = at = false_starts = 0
    while found := (_OBJECT_OR_MARK if false_starts < _MAX_FALSE_STARTS else _MARK).search(
        text, at
    ):
        at = found.end()
        if found.lastgroup == "object":
            decoded, at = _decode(text, found.start())
            if not isinstance(decoded, dict):
                pieces.append(decoded)  # Reading goes on after the error, past what it holds.
                false_starts += 1
            elif not (false_starts and _KEY.search(text, found.start() - 20, found.start())):
                pieces += text[done : found.start()], decoded
                done = at
        elif _opens(found):
            if (end := _end_of_block(text, found)) is None:
                return None
            pieces.append(text[done : found.start()])
            done = at = end
        elif found.lastgroup:  # Some chat templates put the opening mark into the prompt.
            pieces, done = [], at
    return [*pieces, text[done:]]


def objects_in(shown: str) -> Iterator[dict[str, Any]]:
    """The outermost objects that a judge could have copied from a packet."""
    text, at, false_starts = _escaped(shown), 0, 0
    while false_starts < _MAX_FALSE_STARTS and (start := _OBJECT.search(text, at)):
        decoded, at = _decode(text, start.start())
        if isinstance(decoded, dict):
            yield decoded
        else:
            at, false_starts = start.end(), false_starts + 1


def _opens(mark: re.Match[str]) -> bool:
    return (mark.lastgroup or "").startswith("open")


def _block(mark: re.Match[str]) -> str:
    """The same for an opening mark and the one that closes it."""
    family = (mark.lastgroup or "").partition("_")[2]
    return mark[0].strip("</>").split()[0].casefold() if family == "tag" else family


def _end_of_block(text: str, opening: re.Match[str]) -> int | None:
    depth, block = 1, _block(opening)
    for mark in _MARK.finditer(text, opening.end()):
        if _block(mark) == block:
            # A reply can have several analysis channels, and the final channel ends them all.
            depth += (block != "harmony") if _opens(mark) else -1
            if depth == 0:
                return mark.end()
    return None


def _escaped(text: str) -> str:
    """A backslash that starts no JSON escape, as in LaTeX, stands for itself."""
    return _BACKSLASH.sub(lambda found: found[0] if found[1] else r"\\", text)


def _decode(text: str, start: int) -> tuple[dict[str, Any] | json.JSONDecodeError, int]:
    """The object at `start` or its error, and where that ends.

    Only trailing commas are forgiven. Libraries that repair JSON also close strings and brackets,
    which would make a verdict of a reply that was cut.
    """
    for _ in range(_MAX_TRAILING_COMMAS):
        try:
            return _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            comma = _TRAILING_COMMA.match(text, max(text.rfind(",", start, error.pos + 1), start))
            if not comma or comma.end() <= error.pos:
                return error, max(error.pos, start + 1)
            text = f"{text[: comma.start()]} {text[comma.start() + 1 :]}"
        except (ValueError, RecursionError) as error:
            return json.JSONDecodeError(str(error)[:100], "", 0), start + 1
    return json.JSONDecodeError("Too many trailing commas", "", 0), start + 1


def _without_contradiction(items: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in items:
        if found.setdefault(key.casefold(), value) != value:
            raise ValueError(f"Two values for {key!a}")
    return found


# Not strict, because models put raw line breaks into strings.
_DECODER = json.JSONDecoder(object_pairs_hook=_without_contradiction, strict=False)
