"""The service's tokens, with their sign-in links and browsers' cookies."""

import hashlib
import secrets
import time
from datetime import UTC, datetime

import sqlalchemy as sa

from pairwise.errors import InputError
from pairwise.records.service.tokens import LIFETIMES, Caller, Pass, Role, Token
from pairwise.store.database import Database, insert_new
from pairwise.store.schema import Text, metadata

tokens = sa.Table(
    "tokens",
    metadata,
    sa.Column("name", Text, primary_key=True),
    sa.Column("role", Text, nullable=False),
    sa.Column("digest", Text, nullable=False, index=True, unique=True),
    sa.Column("created", sa.Double, nullable=False),
    sa.Column("revoked", sa.Double),
)

passes = sa.Table(
    "passes",
    metadata,
    sa.Column("digest", Text, primary_key=True),
    sa.Column("kind", Text, nullable=False),
    # The token's digest, not its name: a new token under a revoked name revives no sign-in.
    sa.Column("token", Text, nullable=False),
    sa.Column("expires", sa.Double, nullable=False),
)
"""Short-lived stand-ins for a token, so that no link or cookie holds the token itself."""

_CALLERS = sa.select(tokens.c.name, tokens.c.role).where(tokens.c.revoked.is_(None))
_OF_TOKEN = _CALLERS.where(tokens.c.digest == sa.bindparam("digest"))
_OF_PASS = _CALLERS.where(
    passes.c.token == tokens.c.digest,
    passes.c.expires > sa.bindparam("now"),
    passes.c.digest == sa.bindparam("digest"),
    passes.c.kind == sa.bindparam("kind"),
)


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str, role: Role) -> str:
        """The new token's secret. A revoked token's name can be used again."""
        secret = f"pw_{secrets.token_urlsafe(32)}"
        row = {"name": name, "role": role, "digest": _digest(secret), "created": time.time()}
        named = tokens.c.name == name
        with self._database.write() as connection:
            connection.execute(tokens.delete().where(named, tokens.c.revoked.is_not(None)))
            if not insert_new(connection, tokens, [row]):
                raise InputError(
                    f'There is already a token named "{name}".\n'
                    "Choose another name, or end it first with `pairwise token revoke`."
                )
        return secret

    def revoke(self, name: str) -> None:
        """End a token, and with it its links and its browsers' sign-ins."""
        with self._database.write() as connection:
            this = tokens.c.digest == _live_digest(connection, name)
            connection.execute(tokens.update().where(this).values(revoked=time.time()))

    def all(self) -> list[Token]:
        with self._database.read() as connection:
            return [
                Token(
                    name=row.name,
                    role=row.role,
                    created=datetime.fromtimestamp(row.created, UTC),
                    revoked=row.revoked and datetime.fromtimestamp(row.revoked, UTC),
                )
                for row in connection.execute(sa.select(tokens).order_by(tokens.c.created))
            ]

    def holder(self, secret: str) -> Caller | None:
        return self._caller(_OF_TOKEN, digest=_digest(secret))

    def issue_pass(self, kind: Pass, name: str) -> str:
        """The secret of a new link or cookie for the token of this name."""
        secret, now = secrets.token_urlsafe(32), time.time()
        row = {"digest": _digest(secret), "kind": kind, "expires": now + LIFETIMES[kind]}
        with self._database.write() as connection:
            connection.execute(passes.delete().where(passes.c.expires < now))
            connection.execute(passes.insert(), row | {"token": _live_digest(connection, name)})
        return secret

    def pass_holder(self, kind: Pass, secret: str) -> Caller | None:
        return self._caller(_OF_PASS, digest=_digest(secret), kind=kind, now=time.time())

    def end_pass(self, kind: Pass, secret: str) -> bool:
        """Of several who end one pass at once, one gets True."""
        with self._database.write() as connection:
            ended = connection.execute(passes.delete().filter_by(digest=_digest(secret), kind=kind))
            return bool(ended.rowcount)

    def _caller(self, query: sa.Select[str, str], **given: object) -> Caller | None:
        rows = self._database.rows(query, given)
        return Caller(name=rows[0].name, role=rows[0].role) if rows else None


def _live_digest(connection: sa.Connection, name: str) -> str:
    query = sa.select(tokens.c.digest).where(tokens.c.name == name, tokens.c.revoked.is_(None))
    if (found := connection.scalar(query)) is None:
        raise InputError(f'No token in use is named "{name}".\n`pairwise token list` shows them.')
    return str(found)


def _digest(secret: str) -> str:
    # Secrets are 256 random bits, so a slow or salted hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
