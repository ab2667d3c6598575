"""Arena-Hard's and MT-Bench's recorded judgments in `pairwise rank`."""

import pairwise
from tests.readers.projects import refusal, write


def records(tmp_path, rows):
    ranking = pairwise.rank(write(tmp_path / "judgments.jsonl", rows))
    return {r.candidate: (r.wins, r.ties, r.losses) for r in ranking.ranking}, ranking


def game(uid, first, second):
    games = [score and {"score": score} for score in (first, second)]
    return {"uid": uid, "model": "new", "baseline": "old", "games": games}


def match(id, first, second):
    sides = {"model_1": "new", "model_2": "old"}
    return {"question_id": id, "turn": 1, **sides, "g1_winner": first, "g2_winner": second}


def test_arena_hards_first_game_has_the_baseline_as_a(tmp_path):
    rows = [game("a", "B>>A", "A>B"), game("b", "A<B", "B<<A"), game("c", "A>B", "A>B")]
    found, ranking = records(tmp_path, [*rows, game("d", "A>B", None)])
    assert found == {"new": (2, 1, 0), "old": (0, 1, 2)}
    assert ranking.ranking[0].candidate == "new"


def test_mt_benchs_winners_are_not_swapped_again_and_a_rerun_counts_once(tmp_path):
    rows = [match(1, "model_2", "model_2"), match(1, "model_1", "model_1")]
    rows += [match(2, "model_1", "model_2"), match(3, "model_2", "error")]
    assert records(tmp_path, rows)[0] == {"new": (1, 1, 0), "old": (0, 1, 1)}


def test_unknown_score_names_its_line(tmp_path):
    rows = [game("a", "A>B", "A>B"), game("b", "A~B", "A>B")]
    assert 'line 2: "A~B" is not a known result' in refusal(records, tmp_path, rows)
