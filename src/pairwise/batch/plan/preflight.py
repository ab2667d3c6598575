"""Refuse, before anything is spent, what would fail later: keys, programs, templates and prices."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from pairwise.calls.billing import Billing
from pairwise.candidates.model import Prompter
from pairwise.errors import InputError, MissingExtraError
from pairwise.judges.packets import Packets
from pairwise.processes.environment import check_command
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.settings.candidates import CommandCandidate, HttpCandidate, ModelCandidate
from pairwise.records.settings.judges import Judge
from pairwise.records.settings.models import Model
from pairwise.records.settings.sign_in import SignIn
from pairwise.records.settings.tournament import Budget, Tournament
from pairwise.records.settings.verifiers import CommandVerifier
from pairwise.workers import requirements
from pairwise.workers.requirements import Need

Keys = tuple[str | int, ...]
Locate = Callable[[Keys], str]
"""From the keys that lead to a setting, to the place where a user can change it."""


def preflight(inputs: Inputs, locate: Locate, *, workers_here: bool = True) -> None:
    """Check the settings and, with `workers_here`, this machine's keys and programs."""
    tournament = inputs.tournament

    @contextmanager
    def at(*keys: str | int) -> Iterator[None]:
        try:
            yield
        except MissingExtraError:
            raise
        except InputError as error:
            raise InputError(f"{locate(keys)}: {error}") from None

    if workers_here:
        for keys, need in needs_of(tournament):
            with at(*keys):
                need(os.environ)
    for keys, item in _parts(tournament):
        if isinstance(item, Model):
            with at(*keys, "model"):
                _check_price(item, tournament.budget)
        if isinstance(item, Judge):
            with at(*keys, "prompt"):
                Packets(item)
        elif isinstance(item, ModelCandidate):
            with at(*keys, "template"):
                Prompter(item, tournament)
        elif isinstance(item, CommandCandidate | CommandVerifier) and requirements.travels(
            item.command
        ):
            with at(*keys, "command"):
                check_command(item.command, item.files, inputs.folders, {})


def needs_of(tournament: Tournament) -> Iterator[tuple[Keys, Need]]:
    """What each machine that runs workers must have, and the setting that asks for it."""
    for keys, item in _parts(tournament):
        if isinstance(item, Model) and item.provider == "local":
            yield (*keys, "provider"), requirements.embedded_model
        elif isinstance(item, Model | HttpCandidate):
            used = (key for key in SignIn.model_fields if key != "auth" and getattr(item, key))
            yield (*keys, next(used, "api_key_env")), partial(requirements.server, item)
        elif isinstance(item, CommandCandidate | CommandVerifier):
            yield (*keys, "command"), partial(requirements.program, item.command, item.env)


def _parts(tournament: Tournament) -> Iterator[tuple[Keys, object]]:
    yield ("judge",), tournament.judge
    for section in "panel", "candidates", "verifiers":
        for index, item in enumerate(getattr(tournament, section)):
            yield (section, index), item


def _check_price(model: Model, budget: Budget) -> None:
    if budget.max_cost and not Billing(model).priced:
        raise InputError(
            f'`max_cost` needs the price of "{model.model}", which is not in the price table.\n'
            "Add `price: {input: ..., output: ...}`, in US dollars per million tokens."
        )
