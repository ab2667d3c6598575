"""Where workers go, and how many calls in flight each gets. Pure: nodes in, seats out."""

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


class Seat(NamedTuple):
    """The place of one worker."""

    node: Node
    number: int
    max_slots: int
    gpus: float = 0


def for_calls(nodes: Sequence[Node], concurrency: int) -> list[Seat]:
    """Workers that mostly wait: one on each node, or more where one could not keep up."""
    nodes = _workplaces(nodes)
    each = math.ceil(concurrency / _SLOTS_PER_WORKER / len(nodes))
    return [Seat(node, n, concurrency) for n in range(each) for node in nodes][:concurrency]


def for_commands(nodes: Sequence[Node]) -> list[Seat]:
    """One worker on each node, which runs a job for each of its CPUs."""
    return [Seat(node, 0, max(node.cpus, 1)) for node in _workplaces(nodes)]


def for_embedded(nodes: Sequence[Node], concurrency: int, gpu_share: float) -> list[Seat]:
    """One model on each GPU or, in a cluster without any, on each node."""
    seats = [Seat(node, n, _GPU_BATCH, gpu_share) for node in nodes for n in range(node.gpus)]
    return (seats or [Seat(node, 0, _CPU_BATCH) for node in _workplaces(nodes)])[:concurrency]


def shares(seats: Sequence[Seat], concurrency: int) -> list[int]:
    """Each seat's calls in flight: as even as their limits allow, and `concurrency` at most."""
    given, left = [0] * len(seats), concurrency
    smallest_first = sorted(range(len(seats)), key=lambda index: seats[index].max_slots)
    for done, index in enumerate(smallest_first):
        given[index] = min(seats[index].max_slots, left // (len(seats) - done))
        left -= given[index]
    return given


def _workplaces(nodes: Sequence[Node]) -> Sequence[Node]:
    """A node without CPUs is a head that is to be left alone, unless it is all there is."""
    return [node for node in nodes if node.cpus] or nodes
