"""A batch from another store runs nothing until a person has seen what that would be."""

import shlex
from collections.abc import Iterator, Sequence

from pairwise.errors import InputError
from pairwise.records.settings.candidates import CommandCandidate, HttpCandidate, ModelCandidate
from pairwise.records.settings.models import Model
from pairwise.records.settings.sign_in import SignIn
from pairwise.records.settings.tournament import Tournament
from pairwise.records.settings.verifiers import CommandVerifier
from pairwise.records.versions.history import Decision
from pairwise.store.store import Store


def is_imported(decisions: Sequence[Decision]) -> bool:
    return any(decision.kind == "import" for decision in decisions)


def may_run(decisions: Sequence[Decision]) -> bool:
    """Only a permission after the latest import counts: an earlier one came with the file."""
    kinds = [decision.kind for decision in decisions if decision.kind in ("import", "allow_run")]
    return kinds[-1:] != ["import"]


def check_may_run(batch: str, store: Store) -> None:
    if not may_run(store.batches.decisions(batch)):
        listed = "".join(f"\n  {line}" for line in would_run(store.batches.setup(batch).tournament))
        raise InputError(
            f"Batch {batch} was imported, and going on with it would:{listed}\n"
            "If you accept that, import its file again with --allow-run."
        )


def would_run(tournament: Tournament) -> Iterator[str]:
    """Every program, address and environment variable that a tournament uses, one to a line."""
    parts = *tournament.judges.values(), *tournament.candidates, *tournament.verifiers
    lines = []
    for part in parts:
        if isinstance(part, CommandCandidate | CommandVerifier):
            given = f", given {', '.join(part.env)}" * bool(part.env)
            lines.append(f"run `{shlex.join(part.command)}` among the export's files{given}")
        elif isinstance(part, HttpCandidate):
            lines.append(_call(part.url, part))
        elif isinstance(part, Model | ModelCandidate) and part.provider == "local":
            lines.append(f"download and run the model {part.model}")
        elif isinstance(part, Model):
            lines.append(_call(part.base_url or f"the {part.provider} API", part))
    yield from (line.replace("\n", "\\n") for line in dict.fromkeys(lines))


def _call(address: str, settings: SignIn) -> str:
    names = filter(None, (settings.key_variable, *settings.headers_env.values()))
    sent = [f"the value of {name}" for name in names]
    if settings.api_key_file:
        sent.append(f"the contents of {settings.api_key_file}")
    if settings.api_key_command:
        sent.append(f"what it gets by running `{shlex.join(settings.api_key_command)}`")
    return f"call {address}" + f", sending it {' and '.join(sent)}" * bool(sent)
