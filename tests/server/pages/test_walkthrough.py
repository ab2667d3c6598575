"""A reviewer's whole job in Chromium, against the real service, Ray and a judge that drifts."""

import json
import threading

import yaml
from playwright.sync_api import expect

from tests.judge_server import by_quality, quality, verdict
from tests.service import serving, submission

DRIVER_MS = 120_000


def drift_at_the_close(judge, pairs, held):
    """It waits for `held` halfway, and prefers the first output once it has seen every pair."""
    seen_pairs = set()

    def reply(seen):
        if seen.task.startswith("real"):
            seen_pairs.add((seen.task, seen.a, seen.b))
            if len(seen_pairs) > pairs:
                held.wait(DRIVER_MS / 1000)
        elif len(seen_pairs) == 2 * pairs:
            return verdict("A", reason="The first is always fine.")
        return by_quality(seen)

    judge.reply = reply


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_batch_is_submitted_quarantined_labelled_promoted_and_released(files, page, axe):
    held, body = threading.Event(), files.folder / "nightly.json"
    drift_at_the_close(files.server, 12, held)
    body.write_text(json.dumps(submission({"challenger": 8, "champion": 2}, tasks=12)))
    with serving(files.store, judges=[files.write()]) as served:
        page.goto(served.link("operator"))
        expect(page.get_by_text("No batches yet")).to_be_visible()
        page.get_by_role("link", name="New batch").click()
        page.get_by_role("link", name="API body").click()
        page.get_by_label("Tournament file").set_input_files(body)
        page.get_by_role("button", name="Submit").click()
        try:
            expect(page.get_by_text("Judging pairs.")).to_be_visible(timeout=DRIVER_MS)
            expect(page.get_by_role("button", name="Cancel")).to_be_visible()
            assert axe() == []
        finally:
            held.set()
        page.get_by_role("link", name="Review the quarantine").click(timeout=DRIVER_MS)

        main, quarantine = page.locator("main"), page.url
        expect(main).to_contain_text("Judge arena got too many known answers wrong")
        flip = page.locator("article").first
        expect(flip.locator("li:has(.good)")).to_contain_text("It is better.")
        expect(flip.locator("li:has(.bad)")).to_contain_text("The first is always fine.")
        expect(main).not_to_contain_text("challenger")
        page.get_by_role("link", name="Show the provisional ranking").click()
        expect(page.locator("#provisional")).to_contain_text("PROVISIONAL")
        expect(page.locator("#provisional")).to_contain_text("challenger")

        page.get_by_role("link", name="Audit", exact=True).click()
        page.get_by_label("Pairs for people").fill("3")
        page.get_by_label("Single outputs").fill("1")
        with page.expect_navigation():
            page.get_by_role("button", name="Audit this batch").click()
        press(page, "l")
        for number in range(3):
            expect(page.locator("h1")).to_have_text("Which is better?")
            assert not any(word in page.content() for word in ("champion", "It is better."))
            a, b = map(quality, page.locator(".sides .formatted").all_inner_texts())
            page.keyboard.type("wbut at a cost\n")  # Keys in a note answer nothing.
            press(page, "a" if a > b else "b")
            expect(page.locator("h1")).to_contain_text("and so did the judge")
            if number == 0:
                press(page, "m")
                expect(main).to_contain_text("This is now an anchor.")
            press(page, "n")
        page.keyboard.press("f")
        press(page, "Enter")
        expect(page.locator("h1")).to_have_text("You chose fail for acceptable")
        assert axe() == []
        press(page, "n")
        expect(main).to_contain_text("You have labelled everything here.")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download 1 anchor").click()
        (anchor,) = yaml.safe_load(download.value.path().read_text())["judgeAnchors"]
        assert quality(anchor["candidate" + anchor["expectedWinner"]]) == 8
        assert anchor["reason"] == "but at a cost"

        page.goto(quarantine)
        form = page.get_by_role("form", name="Release")
        form.get_by_label("Reason").fill("It drifted after the last pair.")
        form.get_by_role("button", name="Release").click()
        expect(page.locator(".answer")).to_contain_text("challenger beats champion")
        expect(main).to_contain_text("released by otto")
        expect(page.locator("#revised-with-human-labels")).to_contain_text(
            "change 0 of the 3 judged pairs", timeout=30_000
        )
