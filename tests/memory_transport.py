"""A second transport: the real handlers, run in the test's own process with no Ray."""

import asyncio
from contextlib import contextmanager
from functools import partial

from pairwise.records.judging.calls import Exchange
from pairwise.records.settings.models import Model
from pairwise.workers import handlers
from pairwise.workers.worker import ClosingHandler


class MemoryTransport:
    """Every request starts at once, so there is none to recall."""

    def __init__(self, handler, concurrency, loop):
        self.concurrency, self.events, self.running = concurrency, [], {}
        self._handler, self._loop = handler, loop

    def room(self):
        return self.concurrency - len(self.running)

    def send(self, requests):
        for key, payload in requests:
            self.running[key] = self._loop.create_task(self._answer(payload))

    def receive(self, timeout):
        tasks = list(self.running.values())
        wait = partial(asyncio.wait, tasks, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        self._loop.run_until_complete(wait() if tasks else asyncio.sleep(timeout))
        ended = [key for key, task in self.running.items() if task.done()]
        return [(key, self.running.pop(key).result()) for key in ended]

    def recall(self):
        pass

    async def _answer(self, payload):
        try:
            return await self._handler(payload)
        except Exception as error:
            return Exchange.lost(f"the worker failed: {error!r}")


class MemoryTransports:
    def for_model(self, model):
        return _opened(partial(handlers.model_handler, model), model.concurrency)

    def for_candidate(self, candidate, folders):
        if isinstance(candidate, Model):
            return self.for_model(candidate)
        handler = partial(handlers.candidate_handler, candidate, folders)
        return _opened(handler, candidate.concurrency)

    def for_verifiers(self, folders):
        return _opened(partial(handlers.verifier_handler, folders), 2)


@contextmanager
def _opened(make_handler, concurrency):
    async def make():
        return make_handler()

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        loop = runner.get_loop()
        handler = loop.run_until_complete(make())
        try:
            yield MemoryTransport(handler, concurrency, loop)
        finally:
            if isinstance(handler, ClosingHandler):
                loop.run_until_complete(handler.close())
