"""Keep further processes that answer on the service's port, and end them with the first."""

import logging
import multiprocessing
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_TICK_SECONDS = 2

_log = logging.getLogger("pairwise.server")


@contextmanager
def further_processes(count: int, serve: Callable[[], None]) -> Iterator[None]:
    """Each calls `serve`, which must pickle. One that dies is replaced."""
    ended = threading.Event()

    def keep(name: str) -> None:
        while not ended.is_set():
            process = multiprocessing.get_context("spawn").Process(target=serve, name=name)
            process.start()
            while process.is_alive() and not ended.wait(_TICK_SECONDS):
                pass
            process.terminate()
            process.join()
            if not ended.wait(_TICK_SECONDS):
                _log.warning("Process %s ended with %s. It starts again.", name, process.exitcode)

    keepers = [threading.Thread(target=keep, args=[str(n + 2)]) for n in range(count)]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        ended.set()
        for keeper in keepers:
            keeper.join()


def process_name() -> str:
    """Empty in the first process, and a number from 2 in the others."""
    return multiprocessing.current_process().name if multiprocessing.parent_process() else ""


def when_first_process_ends(stop: Callable[[], None]) -> None:
    """Call `stop` then, even if the first was killed."""
    first = multiprocessing.parent_process()
    assert first

    def wait() -> None:
        first.join()
        stop()

    threading.Thread(target=wait, daemon=True).start()
