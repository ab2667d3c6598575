"""Keep a store as a small file, and make a store from that file again."""

import gzip
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from tests.postgres import binaries

FILES = {"sqlite": "store.db.gz", "postgres": "dump.sql.gz"}


def pack(path, content):
    path.write_bytes(gzip.compress(content, mtime=0))


def unpack(path):
    return gzip.decompress(path.read_bytes())


def kind_of(store):
    return "postgres" if store.startswith("postgresql:") else "sqlite"


def save(store, folder):
    if (kind := kind_of(store)) == "sqlite":
        with closing(sqlite3.connect(store)) as connection:
            connection.execute("VACUUM")  # Free pages hold old leases, which name the host.
        return pack(folder / FILES[kind], Path(store).read_bytes())
    options = "--no-owner", "--no-privileges", "--inserts", "--encoding=UTF8"
    dump = subprocess.check_output([binaries() / "pg_dump", *options, store]).decode()
    # Session settings and psql's own commands are what differs between versions of PostgreSQL.
    portable = re.sub(r"(?m)^(--|SET |\\(un)?restrict |SELECT pg_catalog.set_config).*\n", "", dump)
    return pack(folder / FILES[kind], portable.encode())


def restore(folder, store, moved=None):
    """`moved` is the judge's URL then and now. A batch freezes it, and each run has its port."""
    content = unpack(folder / FILES[kind_of(store)])
    if kind_of(store) == "postgres":
        import psycopg

        with psycopg.connect(store) as connection:
            connection.execute(content.decode().replace(*moved) if moved else content.decode())
        return
    Path(store).write_bytes(content)
    if moved:
        columns = """SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
            WHERE t.type = 'table'"""
        with closing(sqlite3.connect(store)) as connection, connection:
            for table, column in connection.execute(columns).fetchall():
                change = f'"{column}" = replace("{column}", ?1, ?2) WHERE instr("{column}", ?1)'
                connection.execute(f'UPDATE "{table}" SET {change}', moved)
