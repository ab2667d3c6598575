import shutil
from contextlib import nullcontext
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

from tests.manual import ROOT
from tests.memory_transport import MemoryTransports
from tests.required import lacking

AXE = ROOT / ".venv/node_modules/axe-core/axe.min.js"
SERIOUS = """async () => {
    const found = await axe.run({preload: false, resultTypes: ["violations"]});
    return found.violations
        .filter(each => ["serious", "critical"].includes(each.impact))
        .flatMap(each => each.nodes.map(node => `${each.id}: ${node.html}`));
}"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        lacking("no chromium on PATH")
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[offline])


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, a dialog, a request to another host, and on anything
    that the page's policy blocks."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on(
            "request", lambda r: urlsplit(r.url).hostname == "127.0.0.1" or faults.append(r.url)
        )
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        yield page
    assert not faults


@pytest.fixture
def axe(page):
    """A function that lists what axe-core finds serious on the open page, light and dark."""
    if not AXE.exists():
        lacking("no axe-core, which `make test` installs with npm")

    def violations():
        page.evaluate(AXE.read_text())
        found = []
        for scheme in "dark", "light":
            page.emulate_media(color_scheme=scheme)
            found += [f"{scheme}, {each}" for each in page.evaluate(SERIOUS)]
        return found

    return violations


@pytest.fixture(scope="module")
def calls_in_memory():
    """As `memory_arena`, for batches that a whole module shares."""
    with pytest.MonkeyPatch.context() as patch:
        transports = nullcontext(MemoryTransports())
        patch.setattr("pairwise.calls.transport.start_workers", lambda: transports)
        yield
