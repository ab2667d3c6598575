"""The style sheet, the script and the icon."""

from functools import cache
from importlib.resources import files

from fastapi import APIRouter, HTTPException, Response

from pairwise.records.base import digest
from pairwise.report.render.html import stylesheet
from pairwise.server.addresses import public_path

router = APIRouter()

_FOLDER = "/sign-in/assets"  # The sign-in page needs them too, and only its addresses are public.
_TYPES = {"pages.css": "text/css", "pages.js": "text/javascript", "icon.svg": "image/svg+xml"}


@cache
def _text(name: str) -> str:
    own = files("pairwise.server.pages").joinpath("assets", name).read_text(encoding="utf-8")
    return stylesheet() + own if name == "pages.css" else own


@cache
def _version(name: str) -> str:
    return digest(_text(name))[:8]


def asset_address(name: str) -> str:
    """It changes with the content, so a browser may keep that for good."""
    return public_path(f"{_FOLDER}/{name}?v={_version(name)}")


@router.get(_FOLDER + "/{name}")
async def asset(name: str) -> Response:
    if name not in _TYPES:
        raise HTTPException(404)
    kept = {"cache-control": "max-age=31536000, immutable"}
    return Response(_text(name), media_type=_TYPES[name], headers=kept)
