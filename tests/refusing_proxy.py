"""A proxy on loopback that answers one request with a demand for a password."""

import socket
import threading
from contextlib import contextmanager


@contextmanager
def refusing_proxy(monkeypatch, credentials=""):
    """It is the environment's proxy for HTTPS."""

    def refuse():
        with proxy.accept()[0] as connection:
            connection.recv(4096)
            connection.sendall(b"HTTP/1.1 407 Sign in\r\ncontent-length: 0\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as proxy:
        threading.Thread(target=refuse, daemon=True).start()
        monkeypatch.setenv("https_proxy", f"http://{credentials}127.0.0.1:{proxy.getsockname()[1]}")
        for name in "no_proxy", "NO_PROXY":
            monkeypatch.delenv(name, raising=False)
        yield
