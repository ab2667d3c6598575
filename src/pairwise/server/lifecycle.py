"""Open the store and the port, and hold both while the service runs."""

import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast

import uvicorn
from fastapi import FastAPI

from pairwise.api.service import Service, open_service
from pairwise.errors import InputError
from pairwise.server.addresses import Origins
from pairwise.server.app import create_app
from pairwise.server.preload import preload
from pairwise.server.processes import further_processes, when_first_process_ends


@dataclass(frozen=True)
class Listening:
    """A service that has its port, and answers once `run` is called."""

    url: str
    service: Service
    server: uvicorn.Server
    listener: socket.socket
    processes: int

    def shared_with(self, serve: Callable[..., None]) -> AbstractContextManager[None]:
        """While this lasts, each of the other processes runs `serve(shared=listener)`."""
        return further_processes(self.processes - 1, partial(serve, shared=self.listener))

    def preload(self) -> None:
        """Do now what each kind of first request would wait for. For a process that only serves."""
        self.service.preload()
        preload(cast(FastAPI, self.server.config.app))

    def run(self) -> None:
        """Until a signal, or `server.should_exit`."""
        with self.service.scheduler.running(), self.service.warm_up.running():
            self.server.run([self.listener])

    def run_beside_first(self) -> None:
        """In one of the other processes, which leave starting batches to the first."""
        when_first_process_ends(lambda: setattr(self.server, "should_exit", True))
        with self.service.warm_up.running():
            self.server.run([self.listener])


@contextmanager
def listening(
    location: str | Path | None,
    *,
    host: str,
    port: int,
    urls: Sequence[str],
    judges: Sequence[Path],
    address: str | None,
    at_once: int,
    processes: int = 1,
    shared: socket.socket | None = None,
) -> Iterator[Listening]:
    """`processes` answer on the port. All but the first are given its listener as `shared`."""
    origins = Origins.of(urls)
    with (
        shared or _listen(host, port) as listener,
        open_service(location, judges=judges, address=address, at_once=at_once) as service,
    ):
        bound, port = listener.getsockname()[:2]
        near = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(bound, bound)
        direct = f"http://{f'[{near}]' if ':' in near else near}:{port}"
        url = next(iter(origins.stated), direct) + origins.prefix
        config = uvicorn.Config(
            create_app(service, origins, shares_port=processes > 1),
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=10,
        )
        yield Listening(url, service, uvicorn.Server(config), listener, processes)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}.\nChoose another --port or --host."
        ) from None
    # Connections inherit this. Without it, a reply's body waits 40 ms for its header's ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
