from concurrent.futures import ThreadPoolExecutor

import pytest

from pairwise.store.service import tokens
from tests.service import serving

OPENED = {"sec-fetch-site": "none"}
OWN_PAGE = {"sec-fetch-site": "same-origin"}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("service") / "store.db") as running:
        yield running


def signed_in(browser):
    return browser.get("/openapi.json").status_code == 200


def browser_of(served, role="reader"):
    browser = served.client()
    browser.get(served.link(role), headers=OPENED)
    assert signed_in(browser)
    return browser


def test_link_signs_in_one_browser_however_many_open_it_at_once(served):
    link, browsers = served.link("reader"), [served.client() for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda browser: browser.get(link, headers=OPENED), browsers))
    assert sorted(reply.status_code for reply in replies) == [303] + [401] * 7
    assert "has been used" in max(replies, key=lambda reply: reply.status_code).text
    (winner,) = filter(signed_in, browsers)
    again = winner.get(link, headers=OPENED).text
    assert ("has been used" in again, "still signed in as" in again) == (True, True)


@pytest.mark.parametrize("headers", [{}, {"sec-fetch-site": "cross-site"}])
def test_preview_or_other_site_neither_spends_a_link_nor_signs_in(served, headers):
    link, browser = served.link("reader"), served.client()
    assert browser.get(link, headers=headers).status_code == 200
    assert not signed_in(browser)
    browser.post("/sign-in", data={"code": link.partition("=")[2]}, headers=OWN_PAGE)
    assert signed_in(browser)


def test_link_expires(served, monkeypatch):
    monkeypatch.setitem(tokens.LIFETIMES, "link", -1)
    assert served.client().get(served.link("reader"), headers=OPENED).status_code == 401


def test_link_is_no_cookie_and_no_token(served):
    code = served.link("operator").partition("=")[2]
    (name,) = browser_of(served).cookies
    for headers in {"cookie": f"{name}={code}"}, {"authorization": f"Bearer {code}"}:
        assert served.client().get("/openapi.json", headers=headers).status_code == 401


def test_revoking_ends_the_token_its_links_and_its_browsers_for_good(served):
    token = served.store.tokens.create("leaver", "reviewer")
    link = f"/sign-in?code={served.store.tokens.issue_pass('link', 'leaver')}"
    browser, program = served.client(), served.client()
    program.headers["authorization"] = f"Bearer {token}"
    cookie = browser.post("/sign-in", data={"token": token}, headers=OWN_PAGE).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert token not in cookie
    assert signed_in(browser)
    assert signed_in(program)
    served.store.tokens.revoke("leaver")
    served.store.tokens.create("leaver", "operator")
    assert not signed_in(browser)
    assert not signed_in(program)
    assert served.client().get(link, headers=OPENED).status_code == 401


def test_signing_out_ends_a_copied_cookie_too(served):
    browser, copy = browser_of(served), served.client()
    copy.cookies.update(browser.cookies)
    assert signed_in(copy)
    browser.post("/sign-out", headers={"origin": served.url})
    assert not signed_in(copy)


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "same-site"},
        {"sec-fetch-site": "cross-site"},
    ],
)
def test_cookie_changes_nothing_from_another_site_or_port(served, headers):
    browser = browser_of(served)
    assert browser.post("/sign-out", headers=headers).status_code == 403
    form = {"token": served.tokens["reader"]}
    assert served.client().post("/sign-in", data=form, headers=headers).status_code == 403
    assert signed_in(browser)


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/batches/a?x=1", "/batches/a?x=1")]
    + [(other, "/") for other in ("//x.test", "/\\x.test", "/\t/x.test", "https://x.test")],
)
def test_sign_in_goes_on_only_to_the_services_own_pages(served, wanted, reached):
    form = {"token": served.tokens["reader"], "next": wanted}
    reply = served.client().post("/sign-in", data=form, headers=OWN_PAGE)
    assert reply.headers["location"] == reached


def test_signed_out_browser_is_sent_to_sign_in_and_back(served):
    reply = served.client().get("/batches/a?x=1", headers={"accept": "text/html"})
    assert reply.headers["location"] == "/sign-in?next=%2Fbatches%2Fa%3Fx%3D1"


def test_name_that_the_operator_did_not_give_is_refused(served):
    client = served.client("operator")
    assert client.get("/openapi.json", headers={"host": "rebound.test"}).status_code == 421
    assert client.get("/sign-in", headers={"host": "localhost.rebound.test"}).status_code == 421
    assert client.get("/openapi.json", headers={"host": "localhost:1"}).status_code == 200


def test_behind_a_tls_proxy_the_cookie_is_secure(tmp_path):
    with serving(tmp_path / "store.db", urls=("https://pairwise.test",)) as served:
        headers = {"host": "pairwise.test", "origin": "https://pairwise.test"}
        form = {"token": served.tokens["reader"]}
        cookie = served.client().post("/sign-in", data=form, headers=headers).headers["set-cookie"]
    assert cookie.startswith("__Host-")
    assert "Secure" in cookie


@pytest.mark.parametrize("path", ["/sign-in", "/openapi.json", "/nowhere"])
@pytest.mark.parametrize("role", [None, "reader"])
def test_every_reply_forbids_foreign_and_inline_content(served, path, role):
    policy = served.client(role).get(path).headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
