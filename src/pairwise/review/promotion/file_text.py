"""Promotions as the text of a file that pairwise reads."""

import json
from collections.abc import Sequence
from typing import Any

import yaml

from pairwise.records.review.promotions import Promotion
from pairwise.review.promotion.promote import as_anchor


class _Dumper(yaml.SafeDumper):
    """Writes text of several lines as a block, which a person can read and edit."""


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    breaks = any(odd in text for odd in "\r\x85\u2028\u2029")  # A block would read them as "\n".
    # A block that keeps blank lines at its end would take in those that follow it in a file.
    block = "\n" in text.strip() and not text.endswith("\n\n")
    style = '"' if breaks or ("\n" in text and not block) else "|" if block else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=style)


_Dumper.add_representer(str, _text)


def anchor_entries(promotions: Sequence[Promotion]) -> str:
    """Pairs as the items of a YAML list."""
    entries = [as_anchor(p).model_dump(by_alias=True, exclude_defaults=True) for p in promotions]
    return yaml.dump(entries, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def anchors_file(promotions: Sequence[Promotion]) -> str:
    """The anchors among `promotions`, as a YAML file."""
    anchors = [promotion for promotion in promotions if promotion.target == "anchor"]
    return f"judgeAnchors:\n{anchor_entries(anchors)}" if anchors else "judgeAnchors: []\n"


def golden_rows(promotions: Sequence[Promotion], criterion: str | None) -> list[Promotion]:
    """The golden rows for a criterion or, with None, those of pairs. The newest under each id."""
    rows = {p.id: p for p in promotions if (p.target, p.criterion) == ("golden", criterion)}
    return list(rows.values())


def golden_file(promotions: Sequence[Promotion], criterion: str | None = None) -> str:
    """A golden set as JSONL: for a criterion or, with None, of pairs."""
    return "".join(map(json_line, map(as_row, golden_rows(promotions, criterion))))


def as_row(promotion: Promotion) -> dict[str, Any]:
    names = ("output",) if promotion.criterion else ("candidateA", "candidateB")
    return {
        "id": promotion.id,
        "task": promotion.task,
        **dict(zip(names, promotion.outputs, strict=True)),
        "reference": promotion.reference,
        "human": dict.fromkeys(promotion.reviewers, promotion.label),
        "critical": promotion.critical,
    }


def json_line(row: dict[str, Any]) -> str:
    return json.dumps(row) + "\n"
