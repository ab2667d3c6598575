"""YAML as people mean it: what they typed stays text, and every key knows its line.

YAML 1.1 would make `No` false, `007` seven and `1.10` a float. Here the record's field decides
what a scalar becomes, so only the keys in `_FREE_FORM` need types from the file.
"""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from pairwise.errors import InputError
from pairwise.readers import limits
from pairwise.readers.formats.files import TABLES, not_utf8, open_text, suffix, too_deep

Keys = tuple[str | int, ...]

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_FREE_FORM = {"extra_body", "json_schema"}
_ANSWERS = {"candidateA", "candidateB", "candidate_a", "candidate_b"}
"""Where even `null` is something that a candidate said."""


@dataclass(frozen=True)
class Document:
    path: Path
    root: yaml.Node | None

    def data(self) -> Any:
        """Dicts, lists, text and None."""
        return None if self.root is None else self._value(self.root, "", typed=False)

    def place(self, keys: Keys) -> str:
        """The line of this key, or of the nearest one above it that is there."""
        node, line = self.root, None
        for key in keys:
            if isinstance(node, yaml.MappingNode) and key in (entries := self._entries(node)):
                marked, node = entries[str(key)]
            elif isinstance(node, yaml.SequenceNode) and key in range(len(node.value)):
                marked = node = node.value[key]
            else:
                break
            line = marked.start_mark.line + 1
        return f"{self.path}, line {line}" if line else str(self.path)

    def _value(self, node: yaml.Node, key: str, typed: bool) -> Any:
        if not node.tag.startswith("tag:yaml.org,2002:") or "python/" in node.tag:
            raise self._error(node, "YAML reads a leading `!` as a tag.\nPut the text in quotes.")
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, key, typed) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return {
                name: self._value(item, name, typed or name in _FREE_FORM)
                for name, (_, item) in self._entries(node).items()
            }
        if node.tag.endswith(":null") and not (key in _ANSWERS and node.value):
            return None
        if typed and isinstance(node, yaml.ScalarNode) and not node.style:
            with suppress(ValueError):
                return json.loads(node.value.lower())
            if node.tag.endswith(":float"):
                with suppress(ValueError):
                    return float(node.value)
        return node.value

    def _entries(self, node: yaml.MappingNode) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key must be plain text.\nPut quotes around `{{ ... }}`.")
            if key.tag.endswith(":merge"):
                for part in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(part, yaml.MappingNode):
                        raise self._error(key, "`<<` merges only mappings.\nGive it one.")
                    merged = self._entries(part) | merged
            elif key.value in own:
                first = own[key.value][0].start_mark.line + 1
                raise self._error(
                    key,
                    f"{shown_key(key.value)} is already set on line {first}.\n"
                    "Remove one, or add the `-` that starts a new item.",
                )
            else:
                own[key.value] = key, value
        return merged | own

    def _error(self, node: yaml.Node, message: str) -> InputError:
        return InputError(f"{self.path}, line {node.start_mark.line + 1}: {message}")


def read_yaml(path: Path) -> Document:
    if suffix(path) in TABLES:
        raise InputError(
            f"{path} is a table, but a tournament file (YAML) is needed here.\n"
            "Name the table under `tasks` or `outputs` in one; `pairwise init` writes an example."
        )
    with open_text(path) as stream:
        text = stream.read(limits.YAML_CHARS + 1)
    if len(text) > limits.YAML_CHARS:
        raise _too_large(str(path))
    if "\0" in text:
        raise not_utf8(path)
    try:
        _check_size(path, text)
        return Document(path, yaml.compose(text, _Loader))
    except yaml.MarkedYAMLError as error:
        # Only the parser's own words: its snippet of the line could hold a key.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "nesting depth" in str(error.problem):  # PyYAML's own limit can come first.
            raise too_deep(f"{path}, line {line}") from None
        start = error.context_mark.line + 1 if error.context_mark else line
        context = f", {error.context} from line {start}" if start != line else ""
        raise InputError(
            f"{path}, line {line}: this is not valid YAML ({error.problem}{context}).\n"
            "Indent with spaces, not tabs, and put quotes around text that holds `: ` or starts "
            "with a symbol."
        ) from None
    except yaml.YAMLError:
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, found.start() if found else 0) + 1
        raise InputError(
            f"{path}, line {line}: YAML allows no control characters.\n"
            'Remove it, or write it as an escape such as "\\e" in double quotes.'
        ) from None


def locate(path: Path, keys: Keys) -> str:
    """Where a setting is, as "tournament.yaml, line 12" for `("judge", "api_key_env")`."""
    try:
        return read_yaml(path).place(keys)
    except InputError:
        return str(path)


def shown_key(key: str) -> str:
    """A key's name for a message, unless it could be a secret typed in the wrong place."""
    plain = len(key) <= 30 and sum(map(str.isdigit, key)) <= 2 and not set(key) & set(":=")
    return f"`{key}`" if plain else "this key"


@dataclass
class _Size:
    """What a node amounts to once its aliases are written out."""

    anchor: str | None = None
    values: int = 1
    chars: int = 0
    depth: int = 0


def _check_size(path: Path, text: str) -> None:
    # Events come one at a time, so a file is refused before anything large or deep is built.
    total, named, open_nodes = _Size(), dict[str | None, _Size](), [_Size()]
    for event in yaml.parse(text, _Loader):
        place = f"{path}, line {event.start_mark.line + 1 if event.start_mark else 1}"
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append(_Size(event.anchor))
            size = _Size(values=0)
        elif isinstance(event, yaml.CollectionEndEvent):
            size = open_nodes.pop()
            size.depth += 1
            named[size.anchor] = size
        elif isinstance(event, yaml.ScalarEvent):
            size = named[event.anchor] = _Size(chars=len(event.value))
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in named:
                raise InputError(
                    f"{place}: YAML reads a leading `*` as an alias, and nothing that ends above "
                    "has this name.\nPut the text in quotes, or define the alias first with `&`."
                )
            size = named[event.anchor]
        else:
            continue
        parent = open_nodes[-1]
        parent.values += size.values
        parent.chars += size.chars
        parent.depth = max(parent.depth, size.depth)
        closed = isinstance(event, yaml.CollectionEndEvent)
        total.values += 1 if closed else size.values
        total.chars += 0 if closed else size.chars
        if len(open_nodes) - 1 + size.depth > limits.NESTING:
            raise too_deep(place)
        if total.values > limits.YAML_VALUES or total.chars > limits.YAML_CHARS:
            raise _too_large(place)


def _too_large(place: str) -> InputError:
    return InputError(
        f"{place}: with its aliases written out, the file is over the limit of "
        f"{limits.YAML_VALUES:,} values or {limits.YAML_CHARS:,} characters.\n"
        "Use fewer aliases, and keep large sets of anchors in JSONL."
    )
