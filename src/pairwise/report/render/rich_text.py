"""An output's Markdown as HTML, and the words in which two outputs differ.

Outputs are hostile. The parser leaves HTML, links and images as the text that they were written
in, and the sanitiser then lets through only tags that can neither load nor run anything.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from rapidfuzz.distance import Indel

SIMILAR = 0.5
"""The share of words that two outputs must have in common, for the others to be worth marking."""
_MOST_CHARS = 200_000
"""A longer text is shown as written."""
_MOST_WORDS = 20_000
_MOST_HIGHLIGHTED = 4000
"""Characters of one block. A lexer's time can grow with the square of that."""

_LANGUAGES = re.compile(
    r"py|python3?|js|javascript|ts|typescript|json|bash|sh|shell|sql|java|c|cpp|c\+\+|csharp|go"
    r"|rust|ruby|php|html|xml|css|yaml|r|kotlin|swift|diff"
)
_SIGNS = re.compile(
    r"^ {0,3}(```|~~~|#{2,6} |[-*] \S|\d{1,3}\. \S|\|? ?:?-{3,}:? ?\|)|\*\*\w[^*\n]{0,200}\*\*"
    r"|`[^`\n]{1,200}`",
    re.MULTILINE,
)
_LAID_OUT = re.compile(r"^(\t|  )\s*\S|\A\s*[{\[<]|[{};]$|\S {3,}\S", re.MULTILINE)
_WORDS = re.compile(r"\w+|\s+|.", re.DOTALL)


def _highlighted(code: str, language: str, _: str) -> str:
    if len(code) > _MOST_HIGHLIGHTED or not _LANGUAGES.fullmatch(language.lower()):
        return ""
    lexer = get_lexer_by_name(language.lower(), stripnl=False)
    return highlight(code, lexer, HtmlFormatter(nowrap=True, classprefix="code-"))


_PARSER = (
    MarkdownIt("commonmark", {"html": False, "breaks": True, "highlight": _highlighted})
    .enable(["table", "strikethrough"])
    .disable(["link", "image", "autolink", "reference", "entity", "lheading"])
)
# An output's headings are no part of the page's structure.
_PARSER.add_render_rule("heading_open", lambda *_: '<p class="heading">')
_PARSER.add_render_rule("heading_close", lambda *_: "</p>")
_SANITISER = nh3.Cleaner(
    tags={"p", "br", "hr", "em", "strong", "s", "code", "pre", "span", "blockquote"}
    | {"ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td"},
    attributes={"*": set(), "p": {"class"}, "span": {"class"}, "ol": {"start"}},
)


def any_markdown(texts: Iterable[str]) -> bool:
    return any(len(text) <= _MOST_CHARS and _SIGNS.search(text) for text in texts)


def markdown(text: str) -> Markup | None:
    """None for a text with no sign of Markdown, such as bare code, which rendering would spoil."""
    if not any_markdown([text]):
        return None
    # The sanitiser takes only whole characters.
    return Markup(_SANITISER.clean(_PARSER.render(text.encode(errors="backslashreplace").decode())))


def is_prose(text: str) -> bool:
    """It needs no fixed-width font. In one, it would look worse than a rival's Markdown."""
    return not _LAID_OUT.search(text[:_MOST_HIGHLIGHTED])


class Run(NamedTuple):
    text: str
    differs: bool


def differences(texts: Sequence[str]) -> tuple[list[Run], list[Run]] | None:
    """Each of two texts, whole, in runs. None if they are the same, or too unlike."""
    if len(texts) != 2 or texts[0] == texts[1] or max(map(len, texts)) > _MOST_CHARS:
        return None
    a, b = map(_WORDS.findall, texts)
    words = [[word for word in side if word.strip()] for side in (a, b)]
    if max(map(len, words)) > _MOST_WORDS or Indel.normalized_similarity(*words) < SIMILAR:
        return None
    edits = Indel.opcodes(a, b)
    left = [Run("".join(a[e.src_start : e.src_end]), e.tag != "equal") for e in edits]
    right = [Run("".join(b[e.dest_start : e.dest_end]), e.tag != "equal") for e in edits]
    return [run for run in left if run.text], [run for run in right if run.text]
