"""A private Ray on this machine, with no outbound connection and no listener beyond loopback.

Left to itself, Ray 2.61 asks three clouds' metadata services where it runs, even with usage
statistics off, and listens on every interface. It skips the first when it finds a file named
`~/ray_bootstrap_config.yaml`, so it is started with a home directory of its own. That is no
documented switch, which is why Ray's version is bounded and a test traces every connection.
"""

import atexit
import logging
import os
import re
import secrets
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import cache, wraps
from pathlib import Path
from typing import NamedTuple

from pairwise.errors import StoppedError
from pairwise.workers.cluster.cleanup import cleanup_environment, end_ray
from pairwise.workers.idle import IdleActors

REAL_HOME = "PAIRWISE_REAL_HOME"
"""Tells workers the user's own HOME, which commands and model caches need."""

_SETTINGS = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Selects loopback, on Linux too.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # Would copy the working directory, .env included.
    # At Ray's 15, other programs starve the workers, and with them commands that have a timeout.
    "RAY_worker_niceness": "0",
}

_INTERNAL = re.compile(r"_|POLARS_|KMP_|PYTEST_")
"""Variables that libraries set for themselves as they load or run."""
_START_TRIES = 3

_log = logging.getLogger(__name__)
_lock = threading.Lock()
_users = 0
"""The runs in this process that share the Ray which one of them started."""
_idle = IdleActors()


class _Conditions(NamedTuple):
    """Workers inherit the environment, so a key that is set later takes a new Ray."""

    node: str | None
    variables: dict[str, str]


_kept: _Conditions | None = None
"""Those under which a Ray was started that stays between runs."""


def local_ray(*, stay: bool = False) -> AbstractContextManager[IdleActors]:
    """Start Ray, and stop it after its last user. One that the program joined is used as it is.

    With `stay`, a Ray that this call starts is kept for later ones, until the process ends.
    """
    # The kernel ends Ray's servers along with the thread that started them.
    return shared_ray(_start, stay=stay and threading.current_thread() is threading.main_thread())


@contextmanager
def shared_ray(connect: Callable[[], None], *, stay: bool = False) -> Iterator[IdleActors]:
    """Call `connect` unless this process has a Ray, and leave Ray after its last user.

    Idle workers last as long as the connection does or, on the program's own Ray, as this block.
    """
    global _users, _kept
    with _lock:
        with _environment(_SETTINGS):
            import ray
        if _kept and not _users and (connect is not _start or _kept != _conditions()):
            _stop_kept()
        ours = _users > 0 or _kept is not None or not ray.is_initialized()
        if ours and not (_users or _kept):
            _connect(connect)
            if stay:
                _kept = _conditions()
                atexit.register(_stop_kept)
                _give_way_to_ray_init()
        _users += ours
    if not ours:
        with closing(IdleActors()) as idle:
            yield idle
        return
    try:
        yield _idle
    finally:
        with _lock:
            _users -= 1
            if not (_users or _kept):
                _leave()


@cache
def _give_way_to_ray_init() -> None:
    """A program may start its own Ray after a run, which Ray refuses while ours is connected."""
    import ray

    init = ray.init

    @wraps(init)
    def after_ours(*arguments: object, **options: object) -> object:
        if _kept and not _users:
            _stop_kept()
        return init(*arguments, **options)

    ray.init = after_ours


def end_idle_workers() -> None:
    """Before a long wait. A private Ray that no run is using goes with them."""
    with _lock:
        if _kept and not _users:
            _stop_kept()
        elif _users:
            _idle.close()


def _conditions() -> _Conditions:
    import ray

    node = ray.get_runtime_context().get_node_id() if ray.is_initialized() else None
    variables = {name: value for name, value in os.environ.items() if not _INTERNAL.match(name)}
    return _Conditions(node, variables)


def _stop_kept() -> None:
    """The program may have shut it down, and even started a Ray of its own, which then stays."""
    global _idle, _kept
    atexit.unregister(_stop_kept)
    kept, _kept = _kept, None
    if kept and kept.node == _conditions().node:
        _leave()
    _idle = IdleActors()


def _leave() -> None:
    import ray

    try:
        _idle.close()
    finally:
        ray.shutdown()


@cache
def _private_home() -> str:
    """It stays until this process ends: after a failed start, parts of Ray may still read it."""
    home = Path(tempfile.mkdtemp(prefix="pairwise-"))
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    token = home / ".ray" / "auth_token"  # Ray would make one too, and announce it on stderr.
    token.parent.mkdir(mode=0o700)
    token.touch(mode=0o600)
    token.write_text(secrets.token_hex(32))
    return str(home)


def private_environment() -> dict[str, str]:
    """The variables under which Ray starts without looking beyond this machine."""
    return _SETTINGS | {
        "HOME": _private_home(),
        REAL_HOME: str(Path.home()),
        "HF_HOME": os.environ.get("HF_HOME") or str(_cache_home() / "huggingface"),
    }


def _connect(connect: Callable[[], None]) -> None:
    from ray._private import ray_constants
    from ray._raylet import AuthenticationTokenLoader

    # Ray reads these when imported, which the calling program may have done before us.
    ray_constants.ENABLE_RAY_CLUSTER = False
    ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    AuthenticationTokenLoader.instance().reset_cache()  # An earlier Ray had another token.
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        connect()
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)  # ray.init() put its own handler there.


def _start() -> None:
    """Ray gives its node 30 s to come up, with no setting for more, and a busy machine misses."""
    import ray

    for tries in range(1, _START_TRIES + 1):
        try:
            variables = private_environment() | cleanup_environment(_private_home())
            with _environment(variables), _without_unused_servers():
                ray.init(
                    address="local",
                    include_dashboard=False,
                    resources={"TPU": 0},  # Detecting TPUs asks a metadata service too.
                    object_store_memory=200_000_000,
                    log_to_driver=False,
                    logging_level=logging.ERROR,
                )
        except Exception as error:  # Ray has no narrower type for it.
            with suppress(Exception):
                ray.shutdown()
            end_ray(_private_home())  # Ray forgets the processes of a node that did not come up.
            if tries == _START_TRIES:
                raise StoppedError(
                    f"Ray did not start in {tries} tries: {error}\n"
                    "Check this machine's load, memory and disk, and then go on."
                ) from error
            _log.warning("Ray did not start, and is tried again: %s", error)
        else:
            return


@contextmanager
def _without_unused_servers() -> Iterator[None]:
    """`ray.init` has no switch for these, and each is a Python process that imports all of Ray."""
    from ray._private.node import Node

    unused = "start_monitor", "start_log_monitor", "start_api_server"
    starts = {name: getattr(Node, name) for name in unused}
    for name in starts:
        setattr(Node, name, lambda *_, **__: None)
    try:
        yield
    finally:
        for name, start in starts.items():
            setattr(Node, name, start)


def _cache_home() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def user_environment() -> dict[str, str]:
    """A worker's environment as its user knows it."""
    environ = dict(os.environ)
    if home := environ.pop(REAL_HOME, None):
        environ["HOME"] = home
    return environ
