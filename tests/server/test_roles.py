"""Every route, with no token and with each role."""

import re

from fastapi.routing import iter_route_contexts

PUBLIC = {"GET /health", "GET /sign-in", "POST /sign-in", "GET /sign-in/assets/{name}"}
OPERATORS = {
    "POST /api/v1/batches",
    "POST /api/v1/batches/{batch}/cancel",
    "POST /api/v1/batches/{batch}/resume",
    "POST /api/v1/batches/{batch}/explanations",
    "GET /api/v1/batches/{batch}/explanations/plan",
    "POST /batches/{batch}/cancel",
    "POST /batches/{batch}/resume",
    "GET /batches/{batch}/explain",
    "POST /batches/{batch}/explain",
    "GET /submit",
    "POST /submit",
    "GET /upload",
    "POST /upload",
}
REVIEWERS_READS = {
    "GET /api/v1/queue/{item}",
    "GET /api/v1/queue/{item}/labels",
    "GET /api/v1/promotions",
    "GET /queue/{item}",
    "GET /queue/next",
    "GET /batches/{batch}/confirm",
    "GET /queue/anchors.yaml",
    "GET /queue/golden.jsonl",
}
PROMOTION_CHANGES = {
    "POST /api/v1/queue/{item}/promotions/edits",
    "POST /api/v1/queue/{item}/promotions/withdrawals",
    "POST /queue/{item}/promotions/changes",
}
CONFIRMING = {f"POST /api/v1/batches/{{batch}}/confirm{end}" for end in ("", "/sheet", "/answers")}
ROLES = None, "reader", "reviewer", "operator"


def least_role(route):
    """A new route that changes anything must keep readers out."""
    if route in PUBLIC:
        return None
    if route in OPERATORS:
        return "operator"
    changes = not route.startswith("GET ") and route != "POST /sign-out"
    return "reviewer" if changes or route in REVIEWERS_READS else "reader"


def test_each_route_admits_its_role_and_those_above_and_no_other(stocked, played):
    routes = {
        f"{method} {route.path}"
        for route in iter_route_contexts(stocked.app.routes)
        for method in route.methods
    }
    assert routes > PUBLIC | OPERATORS | REVIEWERS_READS | PROMOTION_CHANGES | CONFIRMING
    stocked.client("reviewer").post(f"/api/v1/batches/{played.held}/audit")
    item = stocked.client("reader").get("/api/v1/queue").json()["items"][0]["id"]
    values = {"batch": played.held, "item": item, "judge": "arena", "name": "pages.css"}

    for role in ROLES:
        client = stocked.client(role)
        for route in sorted(routes):
            method, path = re.sub(r"{(\w+).*?}", lambda m: values[m[1]], route).split()
            status = client.request(method, path, headers={"origin": stocked.url}).status_code
            if route == "POST /sign-in":  # Its form has the token, and this one has none.
                assert status == 401
            elif ROLES.index(role) >= ROLES.index(least_role(route)):
                assert status not in (401, 403), (role, route)
                assert status < 500, (role, route)
            else:
                assert status == (403 if role else 401), (role, route)
