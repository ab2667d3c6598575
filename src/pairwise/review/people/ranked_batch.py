"""A ranked batch as arrays, to which labels are joined, and what its result claims."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from pairwise.batch.results.columns import counted_outcomes
from pairwise.ranking.intervals import Bools, Ints
from pairwise.ranking.outcomes import encode
from pairwise.ranking.people.claims import Claim, lead_claim
from pairwise.ranking.people.sample import Sample
from pairwise.ranking.people.verdict import Comparison
from pairwise.records.base import digest
from pairwise.records.judging.calls import PairId
from pairwise.records.results.stopping import risk_share
from pairwise.records.review.queue import RandomLabel
from pairwise.records.settings.gates import WinRateGate
from pairwise.store.store import Store

_PAIR = pl.Schema({"task": pl.String, "trial": pl.Int64, "left": pl.String, "right": pl.String})


class RankedBatch:
    def __init__(self, store: Store, batch: str, stamp: str) -> None:
        result = store.batches.result(batch)
        assert result.rankings, "only a ranked batch has a claim"
        self._ranking = result.rankings.overall
        self._frame = counted_outcomes(store, batch, stamp, result.stopping).with_row_index("row")
        unlabelled = self._frame.with_columns(human=None, judged=pl.col("basis") == "judge")
        self.names, outcomes = encode(unlabelled, risk_share(result.stopping))
        self._unlabelled = Sample.of(outcomes)
        outputs = sorted(candidate.fingerprint for candidate in result.candidates)
        self.seed = int(digest(result.task_set, outputs), 16)
        """Of its draws. The same outputs draw the same pairs again, which then have labels."""

    def __len__(self) -> int:
        return len(self._frame)

    def sample(self, labels: Sequence[RandomLabel]) -> Sample:
        rows, blank = self._rows([label.pair for label in labels]), self._unlabelled.labels
        human, aimed = np.full(len(self._frame), np.nan), np.zeros(len(self._frame), dtype=bool)
        human[rows], aimed[rows] = [each.score for each in labels], [each.aimed for each in labels]
        swapped = (self._frame["left"] > self._frame["right"]).to_numpy()
        known = blank._replace(human=np.abs(swapped - human)[blank.row], aimed=aimed[blank.row])
        return replace(self._unlabelled, labels=known)

    def marked(self, pairs: Sequence[PairId]) -> Bools:
        marks = np.zeros(len(self._frame), dtype=bool)
        marks[self._rows(pairs)] = True
        return marks

    def pairs(self, rows: Ints) -> list[PairId]:
        return [PairId(*row) for row in self._frame[rows].select(list(_PAIR)).iter_rows()]

    def claims(self, incumbent: str | None, gates: Sequence[WinRateGate]) -> list[Claim]:
        """The one to confirm, and then any other that people can refute.

        A release rests on the gates that the judge's verdicts meet. Without any, the claim is
        the lead or, where even the judge cannot tell who leads, the win over the incumbent.
        """
        lead, leader = lead_claim(self.names, self._ranking), self._ranking.leader
        separated = leader is not None and leader.separated
        if incumbent in self.names and (met := list(self._gates_met(incumbent, gates))):
            text = " and ".join(dict.fromkeys(text for text, _ in met))
            return [Claim(text, tuple(each for _, each in met)), *[lead] * separated]
        return [lead if separated else lead_claim(self.names, self._ranking, incumbent)]

    def _gates_met(
        self, incumbent: str, gates: Sequence[WinRateGate]
    ) -> Iterator[tuple[str, Comparison]]:
        totals, rival = self._unlabelled.totals, self.names.index(incumbent)
        both_failed = self._frame.filter(basis="both_failed")
        for gate in gates:
            for own, name in enumerate(self.names):
                if not (pairs := totals.pairs[own, rival]) or name not in (
                    gate.candidates or [name]
                ):
                    continue
                # The gate leaves out the pairs in which both failed. Here they are ties.
                met = (pl.col(side).is_in([name, incumbent]) for side in ("left", "right"))
                ties = len(both_failed.filter(*met))
                above = gate.win_rate_above + (0.5 - gate.win_rate_above) * ties / pairs
                rate = (totals.judge_score[own, rival] + totals.verifier_score[own, rival]) / pairs
                if rate > above:
                    text = f"{name} wins over {100 * gate.win_rate_above:g}% against {incumbent}"
                    if gate.win_rate_above == 0.5:
                        text = f"{name} beats {incumbent}"
                    yield text, Comparison(own, rival, rate, above)

    def _rows(self, pairs: Sequence[PairId]) -> Ints:
        wanted = pl.DataFrame(pairs, _PAIR, orient="row")
        return wanted.join(self._frame, list(_PAIR), maintain_order="left")["row"].to_numpy()


def ranked_batch(store: Store, batch: str) -> RankedBatch:
    """Labelling asks for it with each label."""
    stamp = store.derived.stamps(batch).outcomes
    make = partial(RankedBatch, store, batch, stamp)
    return store.memory.get(("ranked batch", batch), stamp, make, lambda it: 150 * len(it))
