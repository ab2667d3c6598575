"""Work on requests in the order of their arrival, few at a time."""

import asyncio

from starlette.types import ASGIApp, Receive, Scope, Send

TURN_SECONDS = 0.1
"""A request that takes longer goes on beside those that follow, so it holds up nobody."""


class InTurn:
    """Python runs one thread at a time, so requests gain nothing from running together.

    Among twenty, a long one would take twenty times as long, and all would pay for the switches.
    """

    def __init__(self, app: ASGIApp, at_once: int) -> None:
        self._app, self._turns = app, asyncio.Semaphore(at_once)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        await self._turns.acquire()
        held = True

        def end_turn() -> None:
            nonlocal held
            if held:
                held = False
                self._turns.release()

        timer = asyncio.get_running_loop().call_later(TURN_SECONDS, end_turn)
        try:
            await self._app(scope, receive, send)
        finally:
            timer.cancel()
            end_turn()
