"""Where workers go, and how many calls in flight each gets. Pure: nodes in, places out."""

import math
from collections.abc import Sequence
from typing import NamedTuple

_SLOTS_PER_WORKER = 256
"""About as many calls in flight as one event loop keeps busy."""
_CPU_BATCH = 6
"""Neighbouring packets share their start, which is computed once; more would delay a stop."""
_GPU_BATCH = 64


class Node(NamedTuple):
    id: str
    address: str
    cpus: int
    gpus: int


class Place(NamedTuple):
    """Where one worker runs."""

    node: Node
    number: int
    max_slots: int
    gpus: float = 0


def for_calls(nodes: Sequence[Node], concurrency: int) -> list[Place]:
    """Workers that mostly wait: one on each node, or more where one could not keep up."""
    nodes = _workplaces(nodes)
    each = math.ceil(concurrency / _SLOTS_PER_WORKER / len(nodes))
    return [Place(node, n, concurrency) for n in range(each) for node in nodes][:concurrency]


def for_commands(nodes: Sequence[Node]) -> list[Place]:
    """One worker on each node, which runs a job for each of its CPUs."""
    return [Place(node, 0, max(node.cpus, 1)) for node in _workplaces(nodes)]


def for_embedded(nodes: Sequence[Node], concurrency: int, gpu_share: float) -> list[Place]:
    """One model on each GPU or, in a cluster without any, on each node."""
    places = [Place(node, n, _GPU_BATCH, gpu_share) for node in nodes for n in range(node.gpus)]
    return (places or [Place(node, 0, _CPU_BATCH) for node in _workplaces(nodes)])[:concurrency]


def shares(places: Sequence[Place], concurrency: int) -> list[int]:
    """Each place's calls in flight: as even as their limits allow, and `concurrency` at most."""
    given, left = [0] * len(places), concurrency
    smallest_first = sorted(range(len(places)), key=lambda index: places[index].max_slots)
    for done, index in enumerate(smallest_first):
        given[index] = min(places[index].max_slots, left // (len(places) - done))
        left -= given[index]
    return given


def _workplaces(nodes: Sequence[Node]) -> Sequence[Node]:
    """A node without CPUs is a head that is to be left alone, unless it is all there is."""
    return [node for node in nodes if node.cpus] or nodes
