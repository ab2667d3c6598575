"""Slow work on a ranked batch is shared by its routes and its page."""

from collections import Counter

from pairwise.api import reports
from pairwise.report.gates import apply
from pairwise.review import current_result
from pairwise.service import shared_results
from tests.service import wait_for


def test_each_request_stamps_once_and_all_share_the_slow_work(stocked, played, monkeypatch):
    counts = Counter()

    def count(owner, name):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a: counts.update([name]) or real(*a))

    for module in current_result, shared_results:
        count(module, "with_credentials")
    for module in apply, shared_results:
        count(module, "check_candidates")
    for module in reports, shared_results:
        count(module, "revised_ranking")
    monkeypatch.setattr(shared_results, "_PATIENCE_SECONDS", 0)
    client, page = stocked.client("reader"), f"/batches/{played.trusted}"

    def get(path):
        reply = client.get(path).raise_for_status()
        assert counts.pop("with_credentials") == 1
        return reply.text

    wait_for(lambda: "worked out" not in get(page))
    get(f"/api/v1{page}/gate")
    get(f"/api/v1{page}/ranking")
    assert counts == {"check_candidates": 1, "revised_ranking": 1}
