from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

import pairwise
from tests.service import serving


def test_sheet_is_uploaded_ranked_and_confirmed_by_keyboard(memory_arena, page):
    rows = (f"real task {n},billing,a{n} quality 2,b{n} quality 8\n" for n in range(16))
    (sheet := memory_arena.folder / "support.csv").write_text(
        "question,topic,old,new\n" + "".join(rows)
    )
    with serving(memory_arena.store, judges=[memory_arena.write()], at_once=0) as served:
        page.goto(served.link("operator"))
        page.get_by_role("link", name="New batch").click()
        page.get_by_label("Sheet").set_input_files(sheet)
        page.get_by_role("button", name="Read", exact=True).click()
        page.get_by_role("button", name="Run", exact=True).click()
        page.wait_for_url("**/batches/*")
        with ThreadPoolExecutor(1) as driver:  # Playwright holds this thread's event loop.
            batch = driver.submit(pairwise.resume, "latest", store=memory_arena.store).result()

        page.goto(f"{served.url}/batches/{batch.batch}/confirm")
        page.get_by_label("Note").fill("Only for the first pair.")
        page.keyboard.press("Enter")
        while page.locator(".dock").count():
            first = page.locator(".sides > section").first.inner_text()
            with page.expect_navigation():
                page.keyboard.press("a" if "quality 8" in first else "b")
            assert not page.locator("[name=note]").evaluate_all("all => all.some(n => n.value)")
        expect(page.get_by_text("People confirm that new beats old")).to_be_visible()
        page.get_by_role("link", name="History").click()
        expect(page.get_by_role("heading", name="Tournament support")).to_be_visible()
