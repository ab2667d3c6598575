import asyncio

import pytest

from pairwise.server import turns


def test_requests_start_in_order_and_few_at_once(monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", 60)
    started, running, most = [], set(), []

    async def app(scope, receive, send):
        started.append(scope["number"])
        running.add(scope["number"])
        await asyncio.sleep(0)
        most.append(len(running))
        running.remove(scope["number"])
        raise OSError  # A failure gives its turn back too.

    async def many():
        ordered = turns.InTurn(app, 2)
        requests = (ordered({"type": "http", "number": n}, None, None) for n in range(9))
        await asyncio.gather(*requests, return_exceptions=True)

    asyncio.run(asyncio.wait_for(many(), 30))
    assert (started, max(most)) == (list(range(9)), 2)


def test_requests_that_wait_for_their_bodies_hold_up_no_other():
    async def many():
        arrived = asyncio.Event()

        async def app(scope, receive, send):
            await arrived.wait() if scope["slow"] else arrived.set()

        ordered, slow = turns.InTurn(app, 2), [True] * 4 + [False]
        await asyncio.gather(*(ordered({"type": "http", "slow": s}, None, None) for s in slow))
        return arrived.is_set()

    assert asyncio.run(asyncio.wait_for(many(), 30))


@pytest.mark.parametrize(
    ("shares_port", "long_wait", "closed"),
    [(True, -1, True), (True, 60, False), (False, -1, False)],
)
def test_only_a_long_wait_on_a_shared_port_closes_the_connection(
    monkeypatch, shares_port, long_wait, closed
):
    monkeypatch.setattr(turns, "LONG_WAIT_SECONDS", long_wait)
    headers = []

    async def app(scope, receive, send):
        await send({"type": "http.response.start", "headers": [(b"vary", b"cookie")]})

    async def keep(message):
        headers.extend(message["headers"])

    asyncio.run(turns.InTurn(app, 1, shares_port=shares_port)({"type": "http"}, None, keep))
    assert headers == [(b"vary", b"cookie"), *[(b"connection", b"close")] * closed]
