"""Join a Ray cluster that is already running, or say within seconds why that cannot be.

`ray.init` retries a wrong address for many minutes, so the head is asked first.
"""

import logging
import platform
import queue
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from urllib.parse import urlsplit

from pairwise.errors import InputError
from pairwise.workers.cluster.local_ray import shared_ray

TOKEN_REMEDY = (
    "Put the token that `ray get-auth-token` prints on the head into RAY_AUTH_TOKEN or "
    "~/.ray/auth_token. For a cluster without tokens, set RAY_AUTH_MODE=disabled."
)
_PATIENCE = 6
_FORM = "Give the head's HOST:PORT (its port is usually 6379), or `auto` on a node of the cluster."


@contextmanager
def joined(address: str) -> Iterator[None]:
    """`address` is the head's HOST:PORT, or `auto` for the cluster that this machine is in."""
    if "://" in address:
        raise InputError(
            f"`--address` is a URL, and a driver cannot join a cluster through one.\n{_FORM} "
            "For the URL of the Jobs API, use `pairwise submit`."
        )
    with shared_ray(partial(_join, address)):
        import ray

        present = ray.get_runtime_context().gcs_address
        if address != "auto" and _place(present) != _place(address) and _head(address) != present:
            raise InputError(
                f"This process already uses the Ray at {present}, so it cannot join {address}.\n"
                "Leave out `address`, or call `ray.shutdown()` first."
            )
        yield


def _join(address: str) -> None:
    import ray

    head = _head(address)
    try:
        socket.create_connection(_place(head), timeout=_PATIENCE).close()
    except OSError as error:
        raise InputError(f"Cannot reach a Ray cluster at {head}: {error}.\n{_FORM}") from None
    answers: queue.Queue[str | None] = queue.Queue()
    threading.Thread(target=lambda: answers.put(_objection(head)), daemon=True).start()
    try:
        objection = answers.get(timeout=_PATIENCE)
    except queue.Empty:
        objection = f"What listens at {head} does not answer as the head of a Ray cluster.\n{_FORM}"
    if objection:
        raise InputError(objection)
    try:
        ray.init(address=head, log_to_driver=False, logging_level=logging.ERROR)
    except Exception as error:  # Ray has no narrower type for it.
        ray.shutdown()
        raise InputError(f"Cannot join the Ray cluster at {head}: {error}") from error


def _head(address: str) -> str:
    from ray._private import services

    if address != "auto":
        _place(address)
    try:
        return str(services.canonicalize_bootstrap_address(address))
    except (ConnectionError, ValueError):
        raise InputError(f"There is no Ray cluster to be found at `{address}`.\n{_FORM}") from None


def _place(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and parts.hostname.encode("idna"):
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise InputError(f"`{address}` is not the address of a Ray cluster.\n{_FORM}")


def _objection(head: str) -> str | None:
    import ray
    from ray._common.usage.usage_lib import get_cluster_metadata
    from ray._private import services
    from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled
    from ray._raylet import GcsClient
    from ray.exceptions import AuthenticationError

    try:
        ensure_token_if_auth_enabled(create_token_if_missing=False)
        client = GcsClient(address=head)
        cluster = get_cluster_metadata(client)
        theirs = f"Ray {cluster['ray_version']} on Python {cluster['python_version']}"
        nodes = {node.hex() for node in client.get_all_node_info(timeout=_PATIENCE)}
    except AuthenticationError:
        return f"The Ray cluster at {head} did not accept this machine's token.\n{TOKEN_REMEDY}"
    except Exception as error:
        return f"Cannot join the Ray cluster at {head}: {error}\n{_FORM}"
    ours = f"Ray {ray.__version__} on Python {platform.python_version()}"
    if ours.rpartition(".")[0] != theirs.rpartition(".")[0]:  # Ray rules on Python's patch level.
        return (
            f"The cluster at {head} has {theirs}, and this machine has {ours}.\n"
            "Install the same versions on both."
        )
    if not nodes & services.find_node_ids():
        return (
            f"This machine is no node of the cluster at {head}, and a driver must run on one.\n"
            "Run this command on a node, or send the batch there with `pairwise submit`."
        )
    return None
