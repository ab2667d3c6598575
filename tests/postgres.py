"""A private PostgreSQL for tests, drills and benchmarks, and fixtures that use it."""

import itertools
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.required import lacking

_ABSENT = "needs PostgreSQL (apt-get install postgresql) and the `postgres` extra"


def binaries():
    """The folder with the server's programs, or None."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = found[-1] if found else shutil.which("initdb")
    return Path(initdb).resolve().parent if initdb else None


def require_postgres():
    """Skip the test without PostgreSQL, except in CI."""
    from importlib.util import find_spec

    if not (binaries() and find_spec("psycopg")):
        lacking(_ABSENT)


class Postgres:
    """Listens on loopback, and on `address` if that is given. Every client needs the password.

    `durable` keeps fsync on, for measurements. `parent` is where its files go.
    """

    def __init__(self, address="127.0.0.1", *, durable=False, parent=None):
        self.address, self.password = address, f"secret-{secrets.token_hex(8)}"
        self._durable, self._parent = durable, parent
        self._numbers = itertools.count()
        self._server = None
        # The server refuses to run as root.
        root = os.geteuid() == 0
        self._user = {"user": "postgres", "group": "postgres", "extra_groups": []} if root else {}

    def __enter__(self):
        require_postgres()
        self.folder = Path(tempfile.mkdtemp(prefix="pairwise-postgres-", dir=self._parent))
        try:
            self._initialise()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop(crash=True)
        shutil.rmtree(self.folder)

    @property
    def pid(self):
        return self._server.pid

    def url(self, database="postgres", host=None):
        return (
            f"postgresql://pairwise:{self.password}@{host or self.address}:{self.port}/{database}"
        )

    def create_database(self, options=""):
        """The URL of a new, empty database."""
        name = f"store{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def sql(self, statement, database="postgres"):
        import psycopg

        url = self.url(database, "127.0.0.1")
        with psycopg.connect(url, autocommit=True, connect_timeout=5) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def start(self):
        """Does nothing if it is up."""
        import psycopg

        if self._server and self._server.poll() is None:
            return
        settings = {
            "listen_addresses": ",".join({"127.0.0.1", self.address}),
            "port": self.port,
            "unix_socket_directories": "",
            "fsync": "on" if self._durable else "off",
        }
        options = [f"--{name}={value}" for name, value in settings.items()]
        log = self.folder / "log"
        with log.open("ab") as output:
            self._server = subprocess.Popen(
                [binaries() / "postgres", "-D", "data", *options],
                cwd=self.folder,
                stdout=output,
                stderr=output,
                **self._user,
            )
        deadline = time.monotonic() + 60
        while self._server.poll() is None and time.monotonic() < deadline:
            try:
                self.sql("SELECT 1")
                return
            except psycopg.OperationalError:
                time.sleep(0.05)
        raise RuntimeError(f"PostgreSQL did not start:\n{log.read_text()[-2000:]}")

    def stop(self, *, crash=False):
        """With `crash` it writes nothing more, and must recover at its next start."""
        if self._server:
            self._server.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self._server.wait(60)

    def restart(self, *, crash=False):
        self.stop(crash=crash)
        self.start()

    @contextmanager
    def pooled(self, url, sessions=2):
        """`url` through PgBouncer in transaction mode, whose clients share so many sessions."""
        program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
        if not program:
            lacking("needs PgBouncer (apt-get install pgbouncer)")
        port, log = _free_port(), self.folder / "pgbouncer.log"
        (self.folder / "users.txt").write_text(f'"pairwise" "{self.password}"\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users.txt\npool_mode = transaction\n"
            f"default_pool_size = {sessions}\nserver_round_robin = 1\n"
        )
        with log.open("wb") as output:  # It refuses to run as root, too.
            pooler = subprocess.Popen(
                [program, "pgbouncer.ini"], cwd=self.folder, stderr=output, **self._user
            )
        try:
            while "process up" not in log.read_text():
                assert pooler.poll() is None, log.read_text()
                time.sleep(0.02)
            yield url.replace(f":{self.port}/", f":{port}/")
        finally:
            pooler.kill()
            pooler.wait()

    def _initialise(self):
        password = self.folder / "password"
        password.write_text(self.password)
        if self._user:
            for path in self.folder, password:
                shutil.chown(path, "postgres", "postgres")
        options = "-D data -U pairwise -A scram-sha-256 --pwfile password -E UTF8 --no-locale -N"
        command = [binaries() / "initdb", *options.split()]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **self._user)
        (self.folder / "data" / "pg_hba.conf").write_text("host all all all scram-sha-256\n")
        self.port = _free_port()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def postgres():
    """One server for all tests."""
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    """A new, empty database."""
    postgres.start()  # An earlier test may have failed while it had the server stopped.
    return postgres.create_database()


@pytest.fixture(params=["sqlite", "postgres"])
def store_location(request, tmp_path):
    """Runs a test once on each kind of store."""
    if request.param == "sqlite":
        return str(tmp_path / "store.db")
    return request.getfixturevalue("postgres_url")
