"""The service behind nginx, with TLS and under a path prefix, as the manual sets it up."""

import re
import sqlite3
import ssl
from contextlib import closing, contextmanager
from html import unescape
from importlib.resources import files
from types import SimpleNamespace
from urllib.parse import parse_qs, urljoin, urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from pairwise.api import tokens
from pairwise.server.request_guard import MAX_BODY_BYTES
from tests.manual import blocks
from tests.nginx import GUIDE, free_port, nginx
from tests.service import NAMES, serving, submission

PREFIX = "/pairwise"
STRIPPING = [
    ("/ {\n        proxy_pass http://127.0.0.1:8400", "/ {\nproxy_pass http://127.0.0.1:8400/")
]
OWN_HOST = [(PREFIX, "")]
OPENED = {"sec-fetch-site": "none"}


@contextmanager
def proxied(played, folder, changes=()):
    copy, port = folder / "store.db", free_port()
    with closing(sqlite3.connect(played.arena.store)) as db, closing(sqlite3.connect(copy)) as to:
        db.backup(to)
    url = re.search(r"--url (\S+)", next(blocks(GUIDE)).text)[1]
    for old, new in ("tools.example.com", f"127.0.0.1:{port}"), *changes:
        url = url.replace(old, new)
    with (
        serving(copy, judges=[played.arena.file], urls=[url], at_once=0) as served,
        nginx(folder, port, served.url, changes) as certificate,
    ):

        def client(role=None):
            return httpx.Client(
                base_url=url,
                headers={"authorization": f"Bearer {served.tokens[role]}"} if role else {},
                verify=ssl.create_default_context(cafile=certificate),
                trust_env=False,
                timeout=60,
            )

        yield SimpleNamespace(
            url=url,
            origin=url.removesuffix(PREFIX),
            client=client,
            link=lambda role: tokens.link(NAMES[role], url, store=served.store),
            served=served,
            log=folder / "access.log",
        )


@pytest.fixture(scope="module")
def site(played, tmp_path_factory):
    with proxied(played, tmp_path_factory.mktemp("proxy")) as running:
        yield running


def test_every_link_form_and_redirect_stays_under_the_prefix(site, played):
    with site.client("operator") as client:
        client.post(f"/api/v1/batches/{played.trusted}/audit", json={"sample": 3})
        client.headers["accept"] = "text/html"
        waiting, kinds = [site.origin + PREFIX], set()
        while waiting:
            reply = client.get(waiting.pop())
            assert reply.status_code < 400, reply.url
            found = re.findall(r'<\w+ [^>]*?\b(href|src|action)="([^"]*)"', reply.text)
            found += [("href", reply.headers["location"])] if reply.is_redirect else []
            for attribute, written in found:
                address = urljoin(str(reply.url), unescape(written))
                assert address.startswith(f"{site.url}/"), f"{written} on {reply.url}"
                kind = urlsplit(address).path, *parse_qs(urlsplit(address).query)
                if attribute != "action" and kind not in kinds:
                    kinds.add(kind)
                    waiting.append(address)
    ends = {kind[0].rpartition("/")[2] for kind in kinds}
    assert ends >= {"pair", "quarantine", "confirm", "next", "upload", "judge", "pages.js"}


def test_no_template_writes_an_address_that_would_lack_the_prefix():
    """For the states of pages that no link leads to."""
    for template in files("pairwise.server.pages").joinpath("templates").iterdir():
        assert not re.findall(r'(?:href|src|action)="/.*', template.read_text()), template.name


def test_browser_signs_in_uploads_and_confirms(site, played, browser, tmp_path):
    rows = (f"real task {n},{'a ' * 3000}quality 2,b quality 8\n" for n in range(200))
    (sheet := tmp_path / "support.csv").write_text("question,old,new\n" + "".join(rows))
    assert sheet.stat().st_size > 2**20  # Which nginx refuses by default.
    with browser.new_context(ignore_https_errors=True) as context:
        page, replies = context.new_page(), []
        page.on("response", replies.append)
        page.goto(site.link("operator"))
        (cookie,) = context.cookies()
        assert (cookie["secure"], cookie["httpOnly"], cookie["path"]) == (True, True, PREFIX)
        page.get_by_role("link", name="New batch").click()
        page.get_by_label("Sheet").set_input_files(sheet)
        page.get_by_role("button", name="Read", exact=True).click()
        page.get_by_role("button", name="Run", exact=True).click()
        page.wait_for_url(f"{site.url}/batches/support-*")
        page.wait_for_event("response", lambda reply: reply.request.resource_type == "fetch")

        page.goto(confirm := f"{site.url}/batches/{played.trusted}/confirm")
        assert confirm in page.content()  # The link for a colleague.
        page.get_by_role("button", name="Sign out").click()
        page.wait_for_url(f"{site.url}/sign-in")
        assert not context.cookies()
        page.goto(confirm)
        page.get_by_label("Token").fill(site.served.tokens["reviewer"])
        page.keyboard.press("Enter")
        page.wait_for_url(confirm)
        with page.expect_navigation():
            page.keyboard.press("a")
        expect(page).to_have_url(confirm)
        assert not [r.url for r in replies if r.status >= 400 or not r.url.startswith(site.url)]
    assert site.served.store.queue.label_count(played.trusted) == 1
    assert "code=" not in site.log.read_text()


def test_api_is_called_as_its_description_says(site):
    with site.client("operator") as client:
        document = client.get("/openapi.json").json()
        assert "/api/v1/batches" in document["paths"]
        server = urljoin(f"{site.url}/openapi.json", document["servers"][0]["url"])
        made = client.post(f"{server}/api/v1/batches", json=submission())
        followed = client.get(urljoin(site.url, made.headers["location"]))
        assert followed.json()["batch"] == made.json()["batch"]


def test_limits_on_bodies_are_the_services_own(site):
    def zeros(size):
        return (bytes(2**20) for _ in range(size // 2**20))

    with site.client("operator") as operator, site.client() as stranger:
        refused = operator.post("/upload", files={"files": ("big.csv", bytes(49 * 2**20))})
        assert (refused.status_code, 'id="error-files"' in refused.text) == (413, True)
        unsized = {"content": zeros(3 * MAX_BODY_BYTES)}
        unsized["headers"] = {"content-type": "application/json"}
        refused = operator.post("/api/v1/batches/latest/resume", **unsized)
        assert refused.json()["error"]["code"] == "too_large"
        refused = stranger.post("/api/v1/batches", content=zeros(8 * 2**20))
        assert refused.json()["error"]["code"] == "unauthorized"


@pytest.mark.parametrize("changes", [(), STRIPPING, OWN_HOST], ids=["kept", "stripped", "none"])
def test_forms_are_taken_only_from_the_stated_origin(played, tmp_path, changes):
    with proxied(played, tmp_path, changes) as site, site.client() as browser:
        asked = browser.get("/queue?batch=latest", headers={"accept": "text/html"})
        (back,) = parse_qs(urlsplit(asked.headers["location"]).query)["next"]
        form = {"token": site.served.tokens["reader"], "next": back}
        for origin in "https://other.test", "https://127.0.0.1:1":
            assert (
                browser.post("/sign-in", data=form, headers={"origin": origin}).status_code == 403
            )
        own = {"origin": site.origin}
        reached = browser.post("/sign-in", data=form, headers=own, follow_redirects=True)
        assert (reached.status_code, reached.url) == (200, f"{site.url}/queue?batch=latest")
        assert site.served.client().get("/health").status_code == 200  # As a probe asks.


@pytest.mark.parametrize(
    "wanted", ["/other", "/pairwise-other/", "/pairwise/../other", "/pairwise/%2E%2e\\other"]
)
def test_sign_in_never_goes_on_to_another_path_of_the_host(site, wanted):
    with site.client() as browser:
        link = httpx.URL(site.link("reader")).copy_add_param("next", wanted)
        assert browser.get(link, headers=OPENED).headers["location"] == f"{PREFIX}/"
