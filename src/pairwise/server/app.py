"""The service, put together."""

from importlib.metadata import version
from urllib.parse import quote, urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from fastapi.routing import iter_route_contexts
from starlette.exceptions import HTTPException

from pairwise.api.service import Service
from pairwise.errors import InputError, PairwiseError
from pairwise.server import pages, sign_in
from pairwise.server.addresses import Origins, UnderPrefix, public_path
from pairwise.server.errors import ErrorBody, problem_of
from pairwise.server.metrics import Measured, Metrics
from pairwise.server.request_guard import SECURITY_HEADERS, Guard
from pairwise.server.routes import (
    batches,
    confirm,
    explanations,
    judges,
    operations,
    pairs,
    queue,
    review,
)
from pairwise.server.turns import InTurn

_FOR_PROGRAMS = ("/api/", "/openapi.json", "/metrics", "/health")


def create_app(service: Service, origins: Origins, *, shares_port: bool = False) -> FastAPI:
    app = FastAPI(
        title="pairwise",
        version=version("pairwise-judge"),
        summary="Rank agents by tournament, and review the judge.",
        openapi_url=None,  # It has a route with a role. FastAPI's viewers load foreign scripts.
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        servers=[{"url": origins.prefix}] if origins.prefix else None,
    )
    app.state.service, app.state.origins = service, origins
    app.state.metrics = Metrics(service.store)
    app.add_middleware(Guard, store=service.store, origins=origins, refuse=_refuse)
    # With a server for a store, one request can use the processor while another waits for it.
    app.add_middleware(InTurn, at_once=2 if service.store_is_shared else 1, shares_port=shares_port)
    app.add_middleware(Measured, metrics=app.state.metrics)
    app.add_middleware(UnderPrefix, prefix=origins.prefix)
    for kind in HTTPException, RequestValidationError, PairwiseError, Exception:
        app.add_exception_handler(kind, _refuse)
    for module in batches, explanations, pairs, review, confirm, queue, judges, operations, sign_in:
        app.include_router(module.router)
    app.include_router(pages.router, include_in_schema=False)
    _check_prefix(app, origins.prefix)
    return app


def _check_prefix(app: FastAPI, prefix: str) -> None:
    """Under `/queue`, nothing would tell the first page from the queue with its prefix stripped."""
    for route in iter_route_contexts(app.routes) if prefix else ():
        parts = zip(prefix.split("/"), (route.path or "").split("/"), strict=False)
        same = [mine == its or its.startswith("{") for mine, its in parts]
        if all(same) and len(same) > prefix.count("/"):
            raise InputError(
                f"The path {prefix} in --url is one of the service's own.\n"
                "Serve it under another, such as /pairwise."
            )


async def _refuse(request: Request, error: Exception) -> Response:
    """JSON for programs, a page for people."""
    problem, path = problem_of(error), request.scope["path"]
    response: Response
    if path.startswith(_FOR_PROGRAMS):
        body = ErrorBody(error=problem).model_dump_json()
        response = Response(body, problem.status, media_type="application/json")
    elif problem.status == 401 and _navigates(request):
        query = request.scope["query_string"].decode("latin-1")
        back = public_path(quote(path)) + (f"?{query}" if query else "")
        response = RedirectResponse(public_path(f"/sign-in?{urlencode({'next': back})}"), 303)
    elif problem.status == 405 and _navigates(request):
        # A refused form leaves its own address in the browser. Its page is one step up.
        query = request.scope["query_string"].decode("latin-1")
        above = public_path("/" + quote(path.rpartition("/")[0].lstrip("/")))
        response = RedirectResponse(f"{above}?{query}".removesuffix("?"), 303)
    else:
        response = pages.error_page(request, problem)
    response.headers.update(SECURITY_HEADERS | (getattr(error, "headers", None) or {}))
    return response


def _navigates(request: Request) -> bool:
    return request.method == "GET" and "text/html" in request.headers.get("accept", "")
