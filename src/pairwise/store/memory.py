"""Values that take long to make, kept by the process that has the store open."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")

MOST_BYTES = 384 * 2**20
SMALL_BYTES = 2**15
"""What a value counts for at least."""


@dataclass
class _Slot:
    making: threading.Lock = field(default_factory=threading.Lock)
    made: tuple[object, Any] | None = None
    """A stamp, and the value that goes with it."""
    size: int = 0


class Memory:
    """One value for each key. The least recently used go when they outgrow `MOST_BYTES`."""

    def __init__(self) -> None:
        self._slots: OrderedDict[Hashable, _Slot] = OrderedDict()
        self._size, self._lock = 0, threading.Lock()

    def has(self, key: Hashable, stamp: object) -> bool:
        made = slot.made if (slot := self._slots.get(key)) else None
        return made is not None and made[0] == stamp

    def peek(self, key: Hashable, stamp: object) -> Any:
        """None unless it is there. With `put`, it is for values that are made many at a time."""
        made = slot.made if (slot := self._slots.get(key)) else None
        return made[1] if made and made[0] == stamp else None

    def put(self, key: Hashable, stamp: object, value: object) -> None:
        self.get(key, stamp, lambda: value)

    def get(
        self,
        key: Hashable,
        stamp: object,
        make: Callable[[], T],
        size: Callable[[T], int] = lambda _: 0,
    ) -> T:
        """Made again when `stamp` differs. Those who ask while it is being made wait for it."""
        with self._lock:
            slot = self._slots.get(key) or self._slots.setdefault(key, _Slot())
            self._slots.move_to_end(key)
        with slot.making:
            if slot.made is None or slot.made[0] != stamp:
                slot.made = stamp, make()
                self._count(key, slot, max(size(slot.made[1]), SMALL_BYTES))
            value: T = slot.made[1]
        return value

    def forget(self, key: Hashable) -> None:
        with self._lock:
            self._size -= self._slots.pop(key, _Slot()).size

    def _count(self, key: Hashable, slot: _Slot, size: int) -> None:
        with self._lock:
            if self._slots.get(key) is slot:
                self._size, slot.size = self._size - slot.size + size, size
            while self._size > MOST_BYTES and len(self._slots) > 1:
                self._size -= self._slots.popitem(last=False)[1].size
