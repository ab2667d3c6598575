import asyncio
from functools import partial

import pytest

from pairwise.providers import hosted
from pairwise.records.settings.candidates import HttpCandidate
from pairwise.records.settings.models import Model
from pairwise.workers import handlers
from pairwise.workers.worker import Worker, release

URL = "http://127.0.0.1:1/v1"


@pytest.mark.parametrize(
    "make",
    [
        partial(handlers.model_handler, Model(provider="openai", model="m", base_url=URL)),
        partial(handlers.endpoint_handler, HttpCandidate(name="service", url=URL)),
    ],
)
def test_worker_closes_the_http_client_of_each_handler_that_it_is_done_with(make, monkeypatch):
    clients, open_client = [], hosted.open_client

    def noted(*arguments):
        clients.append(open_client(*arguments))
        return clients[-1]

    async def serve_two_pools():
        worker = Worker()
        assert [await worker.start(make, release()) for _ in range(2)] == [None, None]
        assert [client.is_closed for client in clients] == [True, False]
        await worker.close()
        assert clients[1].is_closed

    monkeypatch.setattr(hosted, "open_client", noted)
    asyncio.run(serve_two_pools())
