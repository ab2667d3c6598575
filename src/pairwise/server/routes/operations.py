"""For probes, Prometheus and client generators. These lie outside /api/v1."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from pairwise.api import results
from pairwise.server.access import OpenStore, Reader

router = APIRouter(include_in_schema=False)


@router.get("/health")
def health(store: OpenStore) -> dict[str, str]:
    """503 while the store does not answer."""
    results.batches(limit=1, store=store)
    return {"status": "ok"}


@router.get("/metrics")
def metrics(_: Reader, request: Request) -> Response:
    text = generate_latest(request.app.state.metrics.registry)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/openapi.json")
def openapi(_: Reader, request: Request) -> Response:
    bearer = {"type": "http", "scheme": "bearer", "description": "From `pairwise token create`."}
    document = request.app.openapi()
    components = document["components"] | {"securitySchemes": {"token": bearer}}
    return JSONResponse(document | {"components": components, "security": [{"token": []}]})
