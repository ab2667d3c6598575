"""The judges that the operator offers to callers, each from a tournament file."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pairwise.batch.plan.preflight import preflight
from pairwise.errors import FieldError, InputError, UnavailableError
from pairwise.readers.formats.yaml_files import locate, read_yaml
from pairwise.readers.inputs.anchors import read_anchors
from pairwise.readers.inputs.baselines import read_baselines
from pairwise.readers.inputs.tournament import check_key_names
from pairwise.readers.inputs.validation import validate
from pairwise.readers.problems import short
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.settings.tournament import Budget, Tournament
from pairwise.records.settings.verifiers import CommandVerifier
from pairwise.records.versions.history import BaselineFile
from pairwise.review.promotion.promote import promoted_anchors
from pairwise.store.store import Store

DEFAULT_CEILING = Budget(max_calls=10_000)

SUBMITTED = "(submitted)"
"""Stands where a tournament file has the path of its tasks or outputs."""

_CALLERS_KEYS = ("incumbent", "schedule", "stop", "seed", "control", "trials", "gates")
_NO_DATA = {
    "tasks": SUBMITTED,
    "candidates": [{"name": name, "outputs": SUBMITTED} for name in "AB"],
}


@dataclass(frozen=True)
class Offer:
    """A judge with its anchors and its floor.

    They go together: a caller who chose easy anchors could pass a broken judge, and with its first
    batch set the baseline that everyone else's batches are held to.
    """

    file: Path
    settings: Tournament
    """With stand-ins for the tasks and candidates."""

    @property
    def name(self) -> str:
        return next(iter(self.settings.judges))

    @property
    def ceiling(self) -> Budget:
        return DEFAULT_CEILING if self.settings.budget == Budget() else self.settings.budget

    def evidence(self) -> tuple[tuple[Anchor, ...], BaselineFile | None]:
        """Read anew each time, so that a new anchor or approval counts from the next batch."""
        base, baseline = self.file.parent, self.settings.calibration.baseline
        anchors = read_anchors(self.settings.anchors, base)
        return anchors, read_baselines(base / baseline) if baseline else None

    def current_evidence(self, store: Store) -> tuple[tuple[Anchor, ...], BaselineFile | None]:
        """For a caller's batch: with the anchors that reviewers promoted."""
        try:
            anchors, baselines = self.evidence()
        except InputError as error:
            logging.getLogger("pairwise.server").error("%s", error)
            raise UnavailableError(
                "This judge's anchors or baseline cannot be read. The service's log says why."
            ) from None
        ids = {anchor.id for anchor in anchors}
        kept = (a for a in promoted_anchors(store, self.name) if a.id not in ids)
        return (*anchors, *kept), baselines


def offer_named(offers: Mapping[str, Offer], name: str) -> Offer:
    if name in offers:
        return offers[name]
    remedy = "The operator offers judges with `pairwise serve --judge FILE`."
    if offers:
        remedy = f"Choose one of: {', '.join(offers)}."
    raise FieldError("judge", f'No judge "{short(name)}" is offered. {remedy}')


def read_offers(files: Sequence[Path], *, workers_here: bool) -> dict[str, Offer]:
    """By the judge's name. What would fail every submission fails now."""
    offers: dict[str, Offer] = {}
    for file in files:
        offer = Offer(file, _settings(file))
        if offer.name in offers:
            raise InputError(
                f'{offers[offer.name].file} and {file} both have a judge named "{offer.name}".\n'
                "Give each judge its own `name`."
            )
        inputs = Inputs(
            tournament=offer.settings, tasks=(), outputs={}, anchors=offer.evidence()[0]
        )
        preflight(inputs, partial(locate, file), workers_here=workers_here)
        offers[offer.name] = offer
    return offers


def _settings(file: Path) -> Tournament:
    document = read_yaml(file)
    if not isinstance(data := document.data(), dict):
        raise InputError(f"{file} has no `key: value` lines.\nGive it `name` and `judge`.")
    kept = {key: value for key, value in data.items() if key not in _CALLERS_KEYS}
    settings = validate(Tournament, kept | _NO_DATA, document.place)
    check_key_names(settings, document.place)
    for index, verifier in enumerate(settings.verifiers):
        if isinstance(verifier, CommandVerifier):
            raise InputError(
                f"{document.place(('verifiers', index))}: this command would run on what callers "
                "send.\nRemove it. Callers can run it themselves, and send the result as `checks`."
            )
    return settings
