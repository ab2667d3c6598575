"""How two candidates of a batch differ."""

import threading
from collections.abc import Mapping
from typing import Any

from pairwise.calls.controls import OnProgress
from pairwise.errors import InputError
from pairwise.readers.inputs.tournament import check_key_names, dotted, model_settings
from pairwise.readers.inputs.validation import validate
from pairwise.records.results.explanations import (
    DEFAULT_TASKS,
    Explanation,
    ExplanationPlan,
    ExplanationRequest,
)
from pairwise.records.settings.judges import Judge
from pairwise.records.settings.tournament import Tournament
from pairwise.review.current_result import result_of
from pairwise.store.store import Store, StoreRef, open_store
from pairwise.traits.explainer import Explainer

ModelChoice = str | Mapping[str, Any] | None


def explain(
    batch: str = "latest",
    *,
    candidate: str | None = None,
    opponent: str | None = None,
    model: ModelChoice = None,
    base_url: str | None = None,
    api_key_env: str | None = None,
    tasks: int = DEFAULT_TASKS,
    counts_only: bool = False,
    max_calls: int | None = None,
    max_cost: float | None = None,
    store: StoreRef = None,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Explanation:
    """Find the traits in which two candidates' outputs differ, and store them with the batch.

    By default they are the best challenger and the incumbent, and the batch's judge proposes and
    measures traits. `model` names another, as "openai:MODEL" or a dict of a judge's keys. `tasks`
    is the most on which it measures them.

    A spent budget, an outage or `stop` leaves the explanation `incomplete`. The same call then
    goes on from there, and pays for nothing twice.
    """
    options: dict[str, Any] = {"candidate": candidate, "opponent": opponent, "tasks": tasks}
    options |= {"counts_only": counts_only, "max_calls": max_calls, "max_cost": max_cost}
    with open_store(store) as opened:
        explainer = _explainer(opened, batch, model, base_url, api_key_env, **options)
        return explainer.run(progress, stop)


def explain_dry_run(
    batch: str = "latest", *, store: StoreRef = None, **options: Any
) -> ExplanationPlan:
    """What `explain` would cost with these options. Calls nobody and stores nothing."""
    with open_store(store) as opened:
        return _explainer(opened, batch, **options).plan


def explanations(batch: str = "latest", *, store: StoreRef = None) -> tuple[Explanation, ...]:
    """Those that are stored: one for each two candidates, the newest first."""
    with open_store(store) as opened:
        return opened.explanations.of(opened.batches.find(batch))


def _explainer(
    store: Store,
    batch: str,
    model: ModelChoice = None,
    base_url: str | None = None,
    api_key_env: str | None = None,
    **options: Any,
) -> Explainer:
    asked, judge = validate(ExplanationRequest, options, dotted), None
    given = {"base_url": base_url, "api_key_env": api_key_env}
    server = {key: value for key, value in given.items() if value}
    if model is not None:
        settings = dict(model if isinstance(model, Mapping) else model_settings(str(model)))
        judge = validate(Judge, settings | server, lambda keys: dotted(("model", *keys)))
        alone = Tournament.model_construct(name="", tasks="", candidates=(), judge=judge, panel=())
        check_key_names(alone, lambda _: "--api-key-env")
    elif server:
        raise InputError(
            "--base-url and --api-key-env go with --model.\n"
            "Add --model PROVIDER:MODEL, or leave them out to ask the batch's judge."
        )
    return Explainer(store, result_of(store, batch), asked, judge)
