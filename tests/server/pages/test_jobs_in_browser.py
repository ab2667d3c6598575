import csv
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

import pairwise
from tests.service import serving

HOSTILE = "<img src=//a.test/x onerror=alert(1)>"
MARKDOWN = "**Note** ![x](http://a.test/x.png) [y](http://a.test) <script>alert(1)</script>"


def test_sheet_is_ranked_its_regression_read_and_the_result_confirmed_by_keyboard(
    memory_arena, page, axe
):
    def row(n):
        tag, new = (HOSTILE, 1) if n < 10 else ("other", 8)
        return f"real task {n} {HOSTILE}", tag, f"a{n} quality 2", f"b{n} quality {new} {MARKDOWN}"

    with (sheet := memory_arena.folder / "<b>support.csv").open("w") as file:
        csv.writer(file).writerows([("question", "topic", "old", "<i>new"), *map(row, range(70))])
    main = page.locator("main")

    def shows_as_text(text):
        expect(main).to_contain_text(text)
        assert not main.locator("img, script, [href*='//a.test']").count()
        assert axe() == []

    with serving(memory_arena.store, judges=[memory_arena.write()], at_once=0) as served:
        page.goto(served.link("operator"))
        page.get_by_role("link", name="New batch").click()
        page.get_by_label("Sheet").set_input_files(sheet)
        page.get_by_role("button", name="Read", exact=True).click()
        shows_as_text("<b>support.csv: 70 rows")
        page.get_by_role("button", name="Run", exact=True).click()
        page.wait_for_url("**/batches/*")
        assert "#" not in page.url
        with ThreadPoolExecutor(1) as driver:  # Playwright holds this thread's event loop.
            driver.submit(pairwise.resume, "latest", store=memory_arena.store).result()

        page.reload()
        shows_as_text(f"But <i>new is worse than old on {HOSTILE}")
        page.get_by_role("link", name="Read the losses").click()
        shows_as_text("10 pairs")
        page.locator("a.row").first.click()
        page.wait_for_load_state()  # Keys work once the script has run.
        with page.expect_navigation():
            page.keyboard.press("n")
        shows_as_text("Pair 2 of 10")
        expect(page.locator(".markdown")).to_contain_text(MARKDOWN.replace("**", ""))
        page.keyboard.press("r")
        expect(page.get_by_text(MARKDOWN)).to_be_visible()

        page.get_by_role("link", name="Confirm", exact=True).click()
        page.wait_for_load_state()
        page.get_by_label("Note").fill("Only for the first pair.")
        page.keyboard.press("Enter")
        while page.locator(".dock").count():
            first = page.locator(".sides > section").first.inner_text()
            with page.expect_navigation():
                page.keyboard.press("a" if "Note" in first else "b")
            assert not page.locator("[name=note]").evaluate_all("all => all.some(n => n.value)")
        shows_as_text("People confirm that <i>new beats old")
        page.get_by_role("link", name="History").click()
        expect(page.get_by_role("heading", name="Tournament <b>support")).to_be_visible()
