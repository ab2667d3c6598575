"""Look at every node of a cluster before anything is spent: its versions, keys and programs."""

import logging
import pickle
import sys
from collections.abc import Callable, Sequence
from typing import Any

from pairwise.errors import InputError
from pairwise.workers import placement
from pairwise.workers.requirements import Need, embedded_model

_FIRST_ANSWER, _NEXT_ANSWER = 120, 30
"""Seconds to wait. If no node answers, the cluster is busy; if only one does not, it is lost."""
_log = logging.getLogger("pairwise.cluster")


def inspect_nodes(needs: Sequence[tuple[str, Need]]) -> None:
    """Raise for the first node that lacks something. Each need comes with its setting's place."""
    import ray
    from ray.exceptions import RayError, RayTaskError
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    from pairwise.workers.pool import live_nodes

    versions, inspect = _by_value()
    remote, ours, nodes = ray.remote(inspect), versions(), live_nodes()
    hosts = {place.node for place in placement.for_commands(nodes)}
    models = {place.node for place in placement.for_embedded(nodes, sys.maxsize, 0)}
    asked: dict[Any, str] = {}
    for node in nodes:
        own = [each for each in needs if node in (models if each[1] is embedded_model else hosts)]
        there = NodeAffinitySchedulingStrategy(node.id, soft=False)
        task = remote.options(num_cpus=0, max_retries=0, scheduling_strategy=there)
        asked[task.remote(ours, pickle.dumps(own))] = node.address
    patience = _FIRST_ANSWER
    while asked and (ready := ray.wait([*asked], timeout=patience)[0]):
        name, patience = asked.pop(ready[0]), _NEXT_ANSWER
        try:
            problem = ray.get(ready[0])
        except RayTaskError as error:
            problem = f"pairwise does not load: {error.cause!r}.\nInstall it there again."
        except RayError:  # Nodes come and go. One that is gone takes no part.
            _skip(name, "it left the cluster")
            continue
        if problem:
            raise InputError(f"On the node {name}, {problem}")
    for name in asked.values():
        _skip(name, f"no answer in {patience} s")


def _skip(node: str, cause: str) -> None:
    _log.warning("node not checked", extra={"details": {"node": node, "cause": cause}})


def _by_value() -> tuple[Callable[[], str], Callable[[str, bytes], str | None]]:
    """Nested functions travel as code, so they also run where pairwise is missing or differs."""

    def versions() -> str:
        from importlib import metadata

        try:
            pairwise = f"pairwise {metadata.version('pairwise-judge')}"
        except metadata.PackageNotFoundError:
            pairwise = "no pairwise"
        python = ".".join(map(str, sys.version_info[:2]))
        return f"{pairwise}, Ray {metadata.version('ray')} and Python {python}"

    def inspect(wanted: str, needs: bytes) -> str | None:
        if (found := versions()) != wanted:
            return (
                f"there is {found}, while the driver has {wanted}.\n"
                "Install the same versions on every node."
            )
        from pairwise.workers.cluster.local_ray import user_environment

        for place, need in pickle.loads(needs):
            try:
                need(user_environment())
            except Exception as error:
                return f"{place}: {error}\nA node has the environment that `ray start` had there."
        return None

    return versions, inspect
