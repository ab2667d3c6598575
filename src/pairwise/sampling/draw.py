"""One pass over the logs: select by hash, mask, and hand what is new to the folder."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from pairwise.readers import limits
from pairwise.readers.formats.log_files import Unusable
from pairwise.records.base import digest
from pairwise.records.files.samples import SampleResult, Skipped
from pairwise.sampling.folder import Folder
from pairwise.sampling.log_records import Exchange
from pairwise.sampling.masking.masks import Masks

MAX_CHARS = limits.MB
"""Of one drawn record's prompt and output together."""
_PLACES = 20


class Draw:
    """`answered` says that the logs have responses, so that a record without one is no use."""

    def __init__(self, folder: Folder, rate: float, masks: Masks, answered: bool) -> None:
        self._folder, self._rate, self._masks, self._answered = folder, rate, masks, answered
        self._records = self._drawn = self._repeats = 0
        self._masked: Counter[str] = Counter()
        self._reasons: Counter[str] = Counter()
        self._places: defaultdict[str, list[str]] = defaultdict(list)

    def of(self, records: Iterable[Exchange | Unusable]) -> SampleResult:
        for record in records:
            self._records += 1
            if isinstance(record, Unusable):
                self._skip(record.place, record.reason)
            elif self._answered and record.answer is None:
                self._skip(record.row.place, "it has no response")
            elif int((key := _key(record))[:13], 16) < self._rate * 16**13:
                self._take(record, key)
        return SampleResult(
            records=self._records,
            drawn=self._drawn,
            repeats=self._repeats,
            skipped=tuple(
                Skipped(reason=reason, count=count, places=tuple(self._places[reason]))
                for reason, count in self._reasons.most_common()
            ),
            masked=dict(self._masked.most_common()),
            tasks=self._folder.tasks,
            outputs=self._folder.outputs if self._answered else None,
        )

    def _take(self, record: Exchange, key: str) -> None:
        if self._folder.has(key):
            self._repeats += 1
            return
        texts = [*(text for _, text in record.asked), record.answer or ""]
        name = record.id or record.time or ""
        if sum(map(len, [*texts, name])) > MAX_CHARS:
            self._skip(record.row.place, f"it is over {MAX_CHARS:,} characters")
            return
        try:
            (*asked, answer), counts = self._masks.apply(texts)
            masked_name, _ = self._masks.apply([name])
        except TimeoutError:
            self._skip(record.row.place, "a pattern to mask took too long on it")
            return
        # From masked text alone: a hash of a phone number can be undone by trying them all.
        id = digest(masked_name, asked, answer)[:16]
        self._folder.note(key)
        if not self._folder.note(id):
            self._repeats += 1
            return
        roles = [role for role, _ in record.asked]
        self._folder.add(id, _task(roles, asked), answer if self._answered else None)
        self._drawn += 1
        self._masked += counts

    def _skip(self, place: str, reason: str) -> None:
        self._reasons[reason] += 1
        if len(self._places[reason]) < _PLACES:
            self._places[reason].append(place)


def _key(record: Exchange) -> str:
    """What a record is known by, whatever its file, place, format and other columns.

    The prompt counts even beside an id, since ids start again and a conversation may share one.
    A change here would draw every user's records a second time.
    """
    name = [record.id] if record.id else [record.time or "", record.answer or ""]
    parts = [*name, *(part for message in record.asked for part in message)]
    text = "\0".join(part.strip() for part in parts).replace("\r\n", "\n")
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _task(roles: list[str], texts: list[str]) -> dict[str, Any]:
    if roles == ["user"]:
        return {"prompt": texts[0]}
    return {"messages": [{"role": r, "content": t} for r, t in zip(roles, texts, strict=True)]}
