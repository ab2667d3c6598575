"""The tournament file that an import writes."""

from collections.abc import Sequence
from typing import Any

import yaml

from pairwise.records.files.formats import ImportFormat
from pairwise.records.settings.candidates import RecordedCandidate
from pairwise.records.settings.models import EMBEDDED_JUDGE

_EMBEDDED = {"provider": "local", "model": EMBEDDED_JUDGE}
_TEXT = """\
# Check it and see what it costs with: pairwise run tournament.yaml --dry-run
name: {format}
tasks: tasks.jsonl

# For a task without an output, `skip` leaves out the candidate's pairs, and `lose` fails it.
candidates:
{candidates}\
  # - {{name: my-agent, command: [python, agent.py], files: [agent.py]}}
  # - {{name: my-model, provider: openai, model: your-model}}

{advice}\
judge: {judge}
# Pairs whose right answer is known. Best of all is a file of your own.
anchors: {anchors}

# Over 10,000 calls need a budget. One that is too small for every pair gets a sparse schedule.
# budget: {{max_calls: 5000, max_cost: 20}}
"""
_WEAK = """\
# This judge runs on your machine and needs no key. It is slow and weak: for real work, write
# {provider: openai, model: your-model}, and `assistant` or `coding` as the anchors.
"""


def tournament_text(
    format: ImportFormat,
    recorded: Sequence[RecordedCandidate],
    live: Sequence[dict[str, str]],
    judge: dict[str, str] | None,
) -> str:
    candidates = [*(each.model_dump(exclude_defaults=True) for each in recorded), *live]
    hard = "coding" if format == "swe-bench" else "assistant"
    return _TEXT.format(
        format=format,
        candidates="".join(f"  - {_line(candidate)}" for candidate in candidates),
        advice="" if judge else _WEAK,
        judge=_line(judge or _EMBEDDED),
        anchors="starter" if (judge or _EMBEDDED)["provider"] == "local" else hard,
    )


def _line(settings: dict[str, Any]) -> str:
    return yaml.safe_dump(
        settings, default_flow_style=True, sort_keys=False, allow_unicode=True, width=10_000
    )
