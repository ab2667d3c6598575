"""The tables as they are today. Every change here needs a migration.

Records are kept as JSON text. A value has a column of its own only where a query needs it.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    text,
)

from pairwise.store.backends.text import Text as Text

REVISION = "0010"
"""The newest migration."""

MAX_INTEGER = 2**31 - 1
"""PostgreSQL refuses to compare an `Integer` with more."""

GROUP_SIZE = 1024
"""The most references in one of `reuse_groups`."""

metadata = MetaData()
Serial = BigInteger().with_variant(Integer, "sqlite")  # SQLite counts up only an INTEGER key.

blobs = Table(
    "blobs",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("body", Text, nullable=False),
)
"""Large values by content, so that each is stored once however many batches use it."""

batches = Table(
    "batches",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("headline", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("inputs", Text, ForeignKey("blobs.digest"), nullable=False, index=True),
    Column("anchors", Text, ForeignKey("blobs.digest"), nullable=False, index=True),
    Column("setup", Text, nullable=False),
    Column("plan", Text),
    Column("result", Text, nullable=False),
    Column("deleted", Double),  # When. See `batches/deleted.py`.
    Column("deleted_by", Text),
    Column("history_line", Text),  # Of a deleted batch, unless that is forgotten too.
    Index("ix_batches_created", "created", "id"),
    Index("ix_batches_status", "status", "created", "id"),
)
"""`inputs` is all but the tasks, the outputs and the anchors."""

short_names = Table(
    "short_names",
    metadata,
    Column("name", Text, primary_key=True),
    Column("tournament", Text, nullable=False),
    Column("batch", Text, nullable=False),  # No foreign key: a name is never given twice.
    Index("ix_short_names_tournament", "tournament"),
    Index("ix_short_names_batch", "batch", unique=True),
)

leases = Table(
    "leases",
    metadata,
    Column("batch", Text, ForeignKey("batches.id"), primary_key=True),
    Column("holder", Text),
    Column("until", Double, nullable=False),  # By the database's clock. Queued batches have one.
    Column("stop", Boolean, nullable=False),
    Column("writes", BigInteger, nullable=False),  # The number of the holder's last write.
    Column("committed_calls", BigInteger, nullable=False),
    Column("committed_cost", Double, nullable=False),
)
"""What changes with a driver's every write. A row of `batches` is too wide for that."""

stamps = Table(
    "stamps",
    metadata,
    Column("batch", Text, ForeignKey("leases.batch", ondelete="CASCADE"), primary_key=True),
    Column("outcomes", Text, nullable=False),
    Column("review", Text, nullable=False),
)

derived = Table(
    "derived",
    metadata,
    Column("batch", Text, ForeignKey("leases.batch", ondelete="CASCADE"), primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("stamp", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
)
"""Only saves time. Its rows go with the batch's lease, since some hold copies of the outputs."""

totals = Table(
    "totals",
    metadata,
    Column("batch", Text, ForeignKey("batches.id"), primary_key=True),
    Column("judge", Text, primary_key=True),  # Empty for what candidates cost.
    Column("calls", BigInteger, nullable=False),
    Column("unpriced_calls", BigInteger, nullable=False),
    Column("input_tokens", BigInteger, nullable=False),
    Column("output_tokens", BigInteger, nullable=False),
    Column("cost", Double, nullable=False),
    Column("verdicts", BigInteger, nullable=False),
)
"""Sums over `calls` and `outputs`, which grow in the same transaction as those."""

tasks = Table(
    "tasks",
    metadata,
    Column("batch", Text, ForeignKey("batches.id"), primary_key=True),
    Column("id", Text, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("digest", Text, ForeignKey("blobs.digest"), nullable=False, index=True),
)

outputs = Table(
    "outputs",
    metadata,
    Column("batch", Text, ForeignKey("batches.id"), primary_key=True),
    Column("candidate", Text, primary_key=True),
    Column("task", Text, primary_key=True),
    Column("trial", Integer, primary_key=True),
    Column("digest", Text, ForeignKey("blobs.digest"), nullable=False, index=True),
    Column("reuse_key", Text, index=True),
    Column("paid", Double, nullable=False),
    Column("findings", Text, nullable=False),
)

row_sets = Table(
    "row_sets",
    metadata,
    Column("batch", Text, ForeignKey("batches.id"), primary_key=True),
    Column("part", Text, primary_key=True),
    Column("candidate", Text, primary_key=True),  # Empty but for outputs.
    Column("owner", Text, ForeignKey("batches.id"), nullable=False, index=True),
    Column("digest", Text, nullable=False, index=True),
)
"""Under which batch the rows of `tasks`, `outputs` or `outcomes` are. Without a row: its own."""

# The two large tables have no foreign key, which would cost a look-up for each row. No query can be
# answered from the wrong one of their indexes: PostgreSQL takes a new batch for an empty one, and
# would as soon read all of it.
calls = Table(
    "calls",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("batch", Text, nullable=False),
    Column("judge", Text, nullable=False),
    Column("purpose", Text, nullable=False),
    Column("check_of", Text),  # The batch again, on a call of any purpose but "pair".
    Column("pair", BigInteger, index=True),  # See `call_numbers.py`.
    Column("settles", Text),  # The question's key, on the one call whose reply counts.
    Column("packet", Text),  # Only where a later batch may reuse the reply.
    Column("body", Text, nullable=False),
    Index("ix_calls_order", "batch", "id"),
    Index(
        "ix_calls_settles",
        "batch",
        "settles",
        unique=True,
        sqlite_where=text("settles IS NOT NULL"),
        postgresql_where=text("settles IS NOT NULL"),
    ),
    Index(
        "ix_calls_checks",
        "check_of",
        "purpose",
        "judge",
        "id",
        sqlite_where=text("check_of IS NOT NULL"),
        postgresql_where=text("check_of IS NOT NULL"),
    ),
)

reuse_groups = Table(
    "reuse_groups",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("batch", Text, ForeignKey("batches.id"), nullable=False, index=True),
    Column("judge", Text, nullable=False),
    Column("after", BigInteger, nullable=False),  # The batch's last call before these, or 0.
)
"""What the references of one write have in common."""

reused_calls = Table(
    "reused_calls",
    metadata,
    Column("id", Serial, primary_key=True, autoincrement=False),  # From its group's * GROUP_SIZE.
    Column("call", BigInteger, ForeignKey("calls.id"), nullable=False, index=True),
    Column("number", BigInteger, nullable=False, index=True),  # See `call_numbers.py`.
    Column("differences", Text),
)
"""References to the calls of other batches. An imported batch has whole copies in `calls`."""

provider_jobs = Table(
    "provider_jobs",
    metadata,
    Column("batch", Text, ForeignKey("batches.id"), primary_key=True),
    Column("id", Text, primary_key=True),
    Column("open", Boolean, nullable=False, index=True),
    Column("cancelled", Boolean, nullable=False),
    Column("body", Text, nullable=False),
)

job_requests = Table(
    "job_requests",
    metadata,
    Column("batch", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("job", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("tries", Integer, nullable=False),
    Column("cost", Double, nullable=False),
    Column("reply", Text),
)
"""A provider job's requests, until their replies are in `calls` or `outputs`."""

outcomes = Table(
    "outcomes",
    metadata,
    Column("batch", Text, primary_key=True),
    Column("task", Text, primary_key=True),
    Column("trial", Integer, primary_key=True),
    Column("left", Text, primary_key=True),
    Column("right", Text, primary_key=True),
    Column("score", Double),
    Column("basis", Text, nullable=False),
    Column("judge_score", Double),
    Column("confidence", Double),
    Column("flip", Boolean, nullable=False),
    Column("disagreement", Boolean, nullable=False),
    Column("kind", BigInteger, nullable=False),
    Column("position", Integer, nullable=False),  # In the batch, the clearest outcome first.
    Index("ix_outcomes_kind", "kind", "position"),
    Index("ix_outcomes_left", "left", "kind", "position"),
    Index("ix_outcomes_right", "right", "kind", "position"),
)

outcome_kinds = Table(
    "outcome_kinds",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("batch", Text, ForeignKey("batches.id"), nullable=False, index=True),
    Column("score", Double),
    Column("basis", Text, nullable=False),
    Column("flip", Boolean, nullable=False),
    Column("disagreement", Boolean, nullable=False),
)
"""The few combinations that occur in a batch. Any filter on these is a choice among them."""

failed_checks = Table(
    "failed_checks",
    metadata,
    Column("batch", Text, ForeignKey("batches.id"), primary_key=True),
    Column("judge", Text, primary_key=True),
    Column("body", Text, nullable=False),
)
"""A judge's health, from the moment that it fails a check until the quarantine is stored."""

quarantines = Table(
    "quarantines",
    metadata,
    Column("batch", Text, ForeignKey("batches.id"), primary_key=True),
    Column("view", Text, nullable=False),
    Column("provisional", Text),
    Column("if_released", Text, nullable=False),
)

explanations = Table(
    "explanations",
    metadata,
    Column("batch", Text, ForeignKey("batches.id"), primary_key=True),
    Column("first", Text, primary_key=True),  # The two candidates, in alphabetical order.
    Column("second", Text, primary_key=True),
    Column("body", Text, nullable=False),
    Column("holder", Text),  # This and the rest are as in `leases`.
    Column("until", Double, nullable=False),
    Column("committed_calls", BigInteger, nullable=False),
    Column("committed_cost", Double, nullable=False),
)

explanation_calls = Table(
    "explanation_calls",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("batch", Text, ForeignKey("batches.id"), nullable=False, index=True),
    Column("body", Text, nullable=False),
)
"""They are apart from `calls`, since they are no verdicts, and no part of the batch's cost."""

judge_versions = Table(
    "judge_versions",
    metadata,
    Column("name", Text, primary_key=True),
    Column("version", Text, primary_key=True),
    Column("body", Text, nullable=False),
)

judge_uses = Table(
    "judge_uses",
    metadata,
    Column("batch", Text, ForeignKey("batches.id"), primary_key=True),
    Column("name", Text, primary_key=True, index=True),
    Column("version", Text, nullable=False),
    Column("baseline", Text),
    Column("accuracy", Double),
    Column("mean_confidence", Double),
)

baselines = Table(
    "baselines",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("judge", Text, nullable=False, index=True),
    Column("version", Text, nullable=False),
    Column("approved", Boolean, nullable=False),
    Column("body", Text, nullable=False),
)

calibrations = Table(
    "calibrations",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("judge", Text, nullable=False, index=True),
    Column("criterion", Text, nullable=False),
    Column("body", Text, nullable=False),
)

overlaps = Table(
    "overlaps",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("judge", Text, nullable=False, index=True),
    Column("body", Text, nullable=False),
)

sitting_calls = Table(
    "sitting_calls",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("sitting", Text, nullable=False, index=True),
    Column("body", Text, nullable=False),
)
"""Calls that belong to no batch. They are apart from `calls` so that no cache can read them."""

decisions = Table(
    "decisions",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("batch", Text, ForeignKey("batches.id"), index=True),
    Column("judge", Text, index=True),
    Column("body", Text, nullable=False),
)
