import polars as pl
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pairwise.ranking.factorise import factorise


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.none() | st.text("ab", max_size=8), max_size=200))
@example([str(i % 40_000) for i in range(50_000)])
def test_each_value_gets_exactly_one_number(values):
    distinct, positions = factorise(pl.Series(values, dtype=pl.String))
    assert len(distinct) == len(set(values))
    assert distinct.gather(positions).to_list() == values
