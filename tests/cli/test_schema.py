import json

import pytest
import yaml
from jsonschema import Draft202012Validator
from typer.testing import CliRunner

from pairwise.cli.app import app
from pairwise.errors import InputError
from pairwise.readers.inputs.tournament import read_tournament
from tests.manual import ROOT

BASE = """\
name: 2026
tasks: tasks.jsonl
incumbent: 1.5
candidates: [{name: 1.5, outputs: a.jsonl}, {name: b, command: [true]}]
judge: {provider: openai, model: any}
anchors: starter
"""


@pytest.fixture(scope="module")
def schema():
    printed = json.loads(CliRunner().invoke(app, ["schema"]).stdout)
    Draft202012Validator.check_schema(printed)
    return Draft202012Validator(printed)


def test_examples_fit(schema):
    files = list(ROOT.glob("examples/*/*.yaml"))
    assert len(files) >= 4
    for file in files:
        schema.validate(yaml.safe_load(file.read_text()))


@pytest.mark.parametrize(
    ("more", "valid"),
    [
        ("budget:\nverifiers:", True),
        ("verifiers: [secrets, {banned_terms: pdb}, {command: [make], files: tests}]", True),
        ("verifiers: [{name: leaks, secrets: true}, {json_schema: {type: object}}]", True),
        ("gates: [{win_rate_above: 40%, confidence: 0.9, candidates: b}, {pass_rate: 90%}]", True),
        ("gates: [{mean_cost: $0.02}, {p95_seconds: 2.5s}, {retries: not_higher}]", True),
        ("budgett: {max_calls: 1}", False),
        ("budget: {max_call: 1}", False),
        ("budget: {max_calls: 0}", False),
        ("schedule: swiss", False),
        ("panel: [{provider: openai, model: m, api_key: x}]", False),
        ("verifiers: [secret]", False),
        ("verifiers: [{name: nothing}]", False),
        ("verifiers: [{max_chars: 5, min_citations: 1}]", False),
        ("gates: [{win_rate_above: most}]", False),
        ("gates: [{win_rate_above: 40}]", False),
        ("gates: [{inform: true}]", False),
        ("gates: [{retries: 1, tool_calls: 2}]", False),
    ],
)
def test_schema_and_reader_agree(schema, tmp_path, more, valid):
    (tmp_path / "t.yaml").write_text(BASE + more)
    assert schema.is_valid(yaml.safe_load(BASE + more)) == valid
    if valid:
        read_tournament(tmp_path / "t.yaml")
    else:
        with pytest.raises(InputError):
            read_tournament(tmp_path / "t.yaml")


def test_top_level_keys_each_have_a_description_of_their_own(schema):
    described = [key["description"] for key in schema.schema["properties"].values()]
    assert len({*described, schema.schema["description"]}) == len(described) + 1


def test_init_points_editors_to_the_schema_that_it_writes(schema, tmp_path):
    assert CliRunner().invoke(app, ["init", str(tmp_path)]).exit_code == 0
    text = (tmp_path / "tournament.yaml").read_text()
    name = text.splitlines()[0].removeprefix("# yaml-language-server: $schema=")
    assert json.loads((tmp_path / name).read_text()) == schema.schema
    schema.validate(yaml.safe_load(text))
