"""Workers whose pool has closed, kept for the next one: a new worker takes a second to start."""

import threading
from collections import defaultdict
from typing import Any


class IdleActors:
    """Idle actors by node. Batches that run in several threads may share them."""

    def __init__(self) -> None:
        self._actors: defaultdict[str, list[Any]] = defaultdict(list)
        self._lock = threading.Lock()

    def keep(self, node: str, actor: Any) -> None:
        with self._lock:
            self._actors[node].append(actor)

    def take(self, node: str) -> Any | None:
        """The actor may have died while it waited."""
        with self._lock:
            return self._actors[node].pop() if self._actors[node] else None

    def close(self) -> None:
        import ray

        with self._lock:
            for actors in self._actors.values():
                for actor in actors:
                    ray.kill(actor)
            self._actors.clear()
