"""nginx on loopback, with the configuration that the manual shows."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.manual import blocks
from tests.required import lacking
from tests.service import wait_for

GUIDE = "docs/guides/serve-behind-a-proxy.md"
_BUFFERS = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def certificate(folder):
    """For 127.0.0.1, and signed by itself. Its key lies beside it."""
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
    files = "-keyout", folder / "tls.key", "-out", folder / "tls.crt"
    command = ["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1", *files]
    subprocess.run(command, check=True, capture_output=True)
    return folder / "tls.crt"


@contextmanager
def nginx(folder, port, upstream, changes=()):
    """`changes` are replacements in the manual's text. Yields the certificate."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/local/sbin:/usr/sbin")
    if not program:
        lacking("no nginx on PATH")
    (server,) = (block.text for block in blocks(GUIDE) if block.language == "nginx")
    for old, new in (
        *changes,
        ("listen 443", f"listen 127.0.0.1:{port}"),
        ("http://127.0.0.1:8400", upstream),
        ("/etc/ssl/tools.example.com", str(folder / "tls")),
    ):
        assert old in server
        server = server.replace(old, new)
    own = "".join(f"{kind}_temp_path {kind};\n" for kind in _BUFFERS)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n"
        f"http {{\naccess_log access.log;\n{own}{server}}}\n"
    )
    trusted = certificate(folder)
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:  # It writes its id once it listens.
            wait_for(lambda: (folder / "nginx.pid").exists() or process.poll() is not None)
            assert process.poll() is None
            yield trusted
        finally:
            process.terminate()
