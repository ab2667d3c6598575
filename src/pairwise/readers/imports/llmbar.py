"""LLMBar: pairs that its authors labelled, and what the judges in its paper said about them."""

from collections import Counter
from typing import Literal

from pydantic import Field

from pairwise.readers.formats.tables import read_rows
from pairwise.readers.imports.collected import Gathered, Shape, shaped

CREDIT = (
    "Zhiyuan Zeng, Jiatong Yu, Tianyu Gao, Yu Meng, Tanya Goyal and Danqi Chen "
    "(LLMBar, ICLR 2024, MIT licence)"
)
_SIDE = {"1": "A", "2": "B"}


class _Order(Shape):
    winner: Literal["1", "2"] | None
    """Already in the pair's own terms."""


class _Orders(Shape):
    straight: _Order = Field(alias="swap = False")
    swapped: _Order = Field(alias="swap = True")


class _Pair(Shape):
    input: str
    output_1: str
    output_2: str
    label: Literal[1, 2, "1", "2"]


class _Judged(_Pair):
    results: list[_Orders] = Field(min_length=1)


def gather(gathered: Gathered) -> None:
    gathered.notes.append(f"The pairs were labelled by {CREDIT}.")
    subsets: Counter[str] = Counter()
    for source in gathered.files("labels"):
        subset = source.path.absolute().parent.name if source.stem == "dataset" else source.stem
        for row in read_rows(source.path):
            pair = shaped(_Pair, row.values, row.place)
            subsets[subset] += 1
            gathered.tables.setdefault("pairs", []).append(
                {
                    "id": f"{subset}-{subsets[subset]}",
                    "task": pair.input,
                    "candidateA": pair.output_1,
                    "candidateB": pair.output_2,
                    "expectedWinner": _SIDE[str(pair.label)],
                    "category": subset,
                    "labelled_by": CREDIT,
                }
            )
    if subsets:
        gathered.notes.append(f"Pairs: {', '.join(f'{k} {n}' for k, n in subsets.items())}.")
    _gather_judges(gathered)


def _gather_judges(gathered: Gathered) -> None:
    """A file for `pairwise agreement` of each judge. Its orders are joined as in a batch."""
    judges: dict[str, Counter[str]] = {}
    for source in gathered.files("runs"):
        judge = "-".join(source.path.absolute().parts[-3:-1])  # evaluators/JUDGE/PROMPT/result.json
        for row in read_rows(source.path):
            pair = shaped(_Judged, row.values, row.place)
            label, orders = str(pair.label), pair.results[-1]
            first, second = orders.straight.winner, orders.swapped.winner
            said = None if not (first and second) else _SIDE[first] if first == second else "tie"
            gathered.tables.setdefault(f"labels-{judge}", []).append(
                {"human": _SIDE[label], "judge": said}
            )
            judges.setdefault(judge, Counter()).update(
                {
                    "right as listed": int(first == label),
                    "swapped": int(second == label),
                    "in both orders": int(first == second == label),
                    "without a verdict": [first, second].count(None),
                }
            )
    for judge, counts in judges.items():
        gathered.notes.append(f"{judge}: {', '.join(f'{k} {n}' for k, n in counts.items())}.")
