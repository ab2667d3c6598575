"""Names that people can type, such as `fixer#12`. A store counts each tournament's batches."""

import re
import unicodedata

import sqlalchemy as sa

from pairwise.store.database import lock
from pairwise.store.schema import batches, short_names

SHORT_NAME = (
    sa.select(short_names.c.name)
    .where(short_names.c.batch == batches.c.id)
    .scalar_subquery()
    .label("short_name")
)


def slug_of(tournament: str) -> str:
    """A tournament's name in a form that needs no quoting in a command."""
    slug = re.sub(r"[^\w.]+", "-", unicodedata.normalize("NFC", tournament)).strip("-.")[:60]
    # It names files too, where the limit is 255 bytes.
    return slug.encode()[:180].decode(errors="ignore") or "batch"


def give_short_name(connection: sa.Connection, batch: str, tournament: str) -> None:
    lock(connection, "short names")
    if connection.scalar(sa.select(short_names.c.name).filter_by(batch=batch)):
        return  # It was deleted, and is imported again.
    slug = slug_of(tournament)
    earlier = sa.select(sa.func.count()).where(short_names.c.tournament == slug)
    name = f"{slug}#{connection.execute(earlier).scalar_one() + 1}"
    connection.execute(short_names.insert().values(name=name, tournament=slug, batch=batch))


def is_named(name: str | sa.BindParameter[str]) -> sa.ColumnElement[bool]:
    """Of `batches`, the one with this id or short name."""
    named = sa.select(short_names.c.batch).where(short_names.c.name == name).scalar_subquery()
    return (batches.c.id == name) | (batches.c.id == named)
