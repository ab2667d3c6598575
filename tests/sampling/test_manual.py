import csv

from pairwise.api import review
from tests.manual import Manual


def test_the_page_leads_from_a_log_to_a_golden_set(tmp_path):
    store = tmp_path / ".pairwise/store.db"
    with Manual("docs/guides/sampling.md", tmp_path) as manual:
        manual.follow(until="review promote")
        items = review.review_queue(collection="production", store=store).items
        for item in items:
            mark = "pass" if "invoice" in item.excerpt else "fail"
            review.label(item.id, grades={"helpful": mark}, store=store)
        manual.follow()
    with (tmp_path / "golden/helpful.csv").open(encoding="utf-8-sig") as file:
        rows = {row["output"]: row["human"] for row in csv.DictReader(file)}
    assert rows == {"Sent to [masked: email 1].": "pass", "It has expired.": "fail"}
