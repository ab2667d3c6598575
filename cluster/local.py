"""A small Ray cluster on this machine, for trying `pairwise submit`. Ctrl-C ends it.

It listens on loopback only, asks for the token in ~/.ray/auth_token, and makes no outbound
connection. `ray start` cannot do that with more than one node, so this uses Ray's Python API.
The nodes get this shell's environment: export the keys and PAIRWISE_STORE first.
"""

import argparse
import logging
import os
import secrets
import signal
import socket
import sys
import threading
from pathlib import Path

from pairwise.workers.cluster.local_ray import private_environment


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2, help="nodes beside the head (2)")
    parser.add_argument("--port", type=int, default=8265, help="of the Jobs API (8265)")
    options = parser.parse_args()
    try:
        socket.create_server(("127.0.0.1", options.port)).close()
    except (OSError, OverflowError) as error:
        sys.exit(f"error: cannot listen on port {options.port}: {error}.\nChoose another --port.")
    url = f"http://127.0.0.1:{options.port}"
    os.environ.setdefault("RAY_AUTH_TOKEN_PATH", str(token_file()))
    os.environ.update(private_environment())
    os.environ["RAY_USAGE_STATS_REPORT_URL"] = url  # A head reports even that reports are off.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    from ray.cluster_utils import Cluster  # Ray reads the variables above when it is imported.

    logging.getLogger("ray").setLevel(logging.ERROR)
    cluster = Cluster()
    node = {"num_cpus": 1, "resources": {"TPU": 0}}  # Detecting TPUs asks a metadata service.
    try:
        cluster.add_node(
            include_dashboard=True,
            dashboard_host="127.0.0.1",
            dashboard_port=options.port,
            dashboard_agent_listen_port=0,
            **node,
        )
        for _ in range(options.workers):
            cluster.add_node(**node)
        ended = threading.Event()
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            signal.signal(number, lambda *_: ended.set())
        print(f"Ready. Submit to {url}, or join {cluster.address}.", flush=True)
        ended.wait()
    finally:
        cluster.shutdown()


def token_file() -> Path:
    """Where `pairwise submit` and Ray look for the token. Made if it is not there."""
    file = Path.home() / ".ray" / "auth_token"
    if not file.exists():
        file.parent.mkdir(mode=0o700, exist_ok=True)
        file.touch(mode=0o600)
        file.write_text(secrets.token_hex(32))
    return file


if __name__ == "__main__":
    main()
