"""The service, put together."""

from importlib.metadata import version
from urllib.parse import quote, urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from pairwise.api.service import Service
from pairwise.errors import PairwiseError
from pairwise.server import pages, sign_in
from pairwise.server.addresses import Origins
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

_FOR_PROGRAMS = ("/api/", "/openapi.json", "/metrics", "/health")


def create_app(service: Service, origins: Origins) -> FastAPI:
    app = FastAPI(
        title="pairwise",
        version=version("pairwise-judge"),
        summary="Rank agents by tournament, and review the judge.",
        openapi_url=None,  # It has a route with a role. FastAPI's viewers load foreign scripts.
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
    )
    app.state.service, app.state.origins = service, origins
    app.state.metrics = Metrics(service.store)
    app.add_middleware(Guard, store=service.store, origins=origins, refuse=_refuse)
    app.add_middleware(Measured, metrics=app.state.metrics)
    for kind in HTTPException, RequestValidationError, PairwiseError, Exception:
        app.add_exception_handler(kind, _refuse)
    for module in batches, explanations, pairs, review, confirm, queue, judges, operations, sign_in:
        app.include_router(module.router)
    app.include_router(pages.router, include_in_schema=False)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    """JSON for programs, a page for people."""
    problem, path = problem_of(error), request.scope["path"]
    response: Response
    if path.startswith(_FOR_PROGRAMS):
        body = ErrorBody(error=problem).model_dump_json()
        response = Response(body, problem.status, media_type="application/json")
    elif problem.status == 401 and _navigates(request):
        query = request.scope["query_string"].decode("latin-1")
        back = quote(path) + (f"?{query}" if query else "")
        response = RedirectResponse(f"/sign-in?{urlencode({'next': back})}", 303)
    elif problem.status == 405 and _navigates(request):
        # A refused form leaves its own address in the browser. Its page is one step up.
        query = request.scope["query_string"].decode("latin-1")
        above = "/" + quote(path.rpartition("/")[0].lstrip("/"))
        response = RedirectResponse(f"{above}?{query}".removesuffix("?"), 303)
    else:
        response = pages.error_page(request, problem)
    response.headers.update(SECURITY_HEADERS | (getattr(error, "headers", None) or {}))
    return response


def _navigates(request: Request) -> bool:
    return request.method == "GET" and "text/html" in request.headers.get("accept", "")
