"""What a route asks for: a caller with a role, the store, a batch."""

from collections.abc import Awaitable, Callable
from typing import Annotated, cast

from fastapi import Depends, HTTPException, Path, Request

from pairwise.api import results
from pairwise.api.service import Service
from pairwise.api.stores import StoreRef
from pairwise.errors import NotFoundError
from pairwise.records.service.tokens import Caller, Role


def caller_of(request: Request) -> Caller | None:
    """Whom the guard let in. None only on public routes and on some error pages."""
    return getattr(request.state, "caller", None)


def _needs(role: Role) -> Callable[[Request], Awaitable[Caller]]:
    async def check(request: Request) -> Caller:
        caller: Caller = request.state.caller
        if not caller.may(role):
            raise HTTPException(
                403,
                f'This needs the role {role}, and the token "{caller.name}" is a {caller.role}.',
            )
        return caller

    return check


async def _store(request: Request) -> StoreRef:
    return (await _service(request)).store


async def _service(request: Request) -> Service:
    return cast(Service, request.app.state.service)


Reader = Annotated[Caller, Depends(_needs("reader"))]
Reviewer = Annotated[Caller, Depends(_needs("reviewer"))]
Operator = Annotated[Caller, Depends(_needs("operator"))]
OpenStore = Annotated[StoreRef, Depends(_store)]
OpenService = Annotated[Service, Depends(_service)]


def find_batch(
    store: OpenStore, batch: Annotated[str, Path(description="A batch's id, or `latest`.")]
) -> str:
    try:
        return results.find(batch, store=store)
    except NotFoundError:  # Its message names the store, which is not a caller's business.
        raise HTTPException(404, f'There is no batch "{batch}".') from None


BatchId = Annotated[str, Depends(find_batch)]
