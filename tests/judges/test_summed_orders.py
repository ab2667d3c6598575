"""Which embedded judges sum their orders, given what was stored before."""

import pytest
from pydantic import ValidationError

from pairwise.batch.judging.version_state import member_for
from pairwise.records.judging.checks import Baseline
from pairwise.records.judging.pairs import Pair, Side
from pairwise.records.settings.judges import Judge
from pairwise.records.versions.history import BaselineFile, KeptBaseline
from pairwise.store.store import open_store

PAIR = Pair(task="t", a=Side(text="one"), b=Side(text="two"))
UNSUMMED = "6443a6a2"
KEPT = KeptBaseline(key="k", baseline=Baseline(version=UNSUMMED, anchors={}))
BASELINES = BaselineFile(judges={"j": KEPT})


@pytest.mark.parametrize(
    ("setting", "file", "began", "summed"),
    [
        (None, None, None, True),
        (None, None, UNSUMMED, False),
        (None, BASELINES, None, False),
        (None, BASELINES, "another", True),
        (True, BASELINES, None, True),
        (False, None, None, False),
    ],
)
def test_orders_are_summed_unless_a_batch_or_baseline_began_without(
    tmp_path, setting, file, began, summed
):
    judge = Judge(provider="local", model="m", sum_orders=setting)
    with open_store(tmp_path / "store.db", create=True) as store:
        member = member_for("j", judge, store, file, began=began)
    assert (member.version != UNSUMMED) == summed
    assert (member.packets.pair(PAIR).prompt.other_order is not None) == summed


def test_hosted_judge_has_no_odds_to_sum():
    with pytest.raises(ValidationError, match="remove `sum_orders`"):
        Judge(provider="openai", model="m", sum_orders=True)
