import json

from pairwise.judges.trait_prompts import propose


def test_trait_loses_the_words_that_it_was_to_complete():
    said = ["This output lists its steps.", "the output ... hedges", "quotes the output of a tool"]
    read = propose([("task", "a", "b")]).read(json.dumps({"traits": said}), "")
    assert read == ("lists its steps", "hedges", "quotes the output of a tool")
