"""Work on requests in the order of their arrival, few at a time."""

import asyncio
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

TURN_SECONDS = 0.1
"""A request that takes longer goes on beside those that follow, so it holds up nobody."""
LONG_WAIT_SECONDS = 0.15


class InTurn:
    """Python runs one thread at a time, so requests gain nothing from running together.

    Among twenty, a long one would take twenty times as long, and all would pay for the switches.

    A connection stays with the process that took it. So where several share the port, one whose
    request had a long wait is closed after the reply, and a less busy process can take the next.
    """

    def __init__(self, app: ASGIApp, at_once: int, *, shares_port: bool = False) -> None:
        self._app, self._turns, self._shares_port = app, asyncio.Semaphore(at_once), shares_port

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        arrived = time.monotonic()
        await self._turns.acquire()
        if self._shares_port and time.monotonic() - arrived > LONG_WAIT_SECONDS:
            send = _closing(send)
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


def _closing(send: Send) -> Send:
    async def send_and_close(message: Message) -> None:
        if message["type"] == "http.response.start":
            message["headers"] = [*message.get("headers", ()), (b"connection", b"close")]
        await send(message)

    return send_and_close
