import pytest

from tests.job_server import PRICE, JobServer


@pytest.fixture
def server():
    with JobServer() as running:
        yield running


@pytest.fixture
def openai(memory_arena, monkeypatch):
    """Thirty pairs with upsets and ties, judged by provider job, with no pause anywhere."""
    monkeypatch.setattr("pairwise.calls.jobs.tracking.FIRST_PAUSE", 0.001)
    monkeypatch.setattr("pairwise.calls.jobs.tracking.LONGEST_PAUSE", 0.01)
    monkeypatch.setattr("pairwise.calls.rate_limits._FIRST_RATE", 10_000)
    arena = memory_arena
    arena.field({"good": lambda n: 4 + n % 5, "fair": lambda n: 3 + n % 3, "poor": lambda n: n % 6})
    arena.anchors = arena.anchors[:6]
    arena.judge.update(delivery="batch", price=PRICE)
    return arena


@pytest.fixture(params=["openai", "anthropic"])
def either(openai, request):
    openai.judge["provider"] = request.param
    return openai
