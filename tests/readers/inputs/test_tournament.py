import pytest

from pairwise.readers import limits
from pairwise.readers.formats.yaml_files import locate
from pairwise.readers.inputs.tournament import load_inputs, read_tournament
from pairwise.records.inputs.frozen import Inputs
from tests.readers.projects import TASKS, load, project, refusal, write

FILE = """\
name: bot
tasks: tasks.jsonl
candidates:
  - {name: v1, outputs: v1.jsonl}
  - name: v2
    command: [python, agent.py]
judge:
  provider: openai
  model: m
anchors: starter
"""


def edited(folder, old, new):
    project(folder)
    assert old in FILE
    return write(folder / "tournament.yaml", FILE.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("  model: m", "  modle: m", 9, "Did you mean `model`?"),
        ("outputs: v1", "output: v1", 4, "Did you mean `outputs`?"),
        ("v1.jsonl}", "v1.jsonl, mising: lose}", 4, "Did you mean `missing`?"),
        ("tasks.jsonl", "{path: tasks.jsonl, columns: {promt: q}}", 2, "Did you mean `prompt`?"),
        ("  model: m", "  model: m\n  model: n", 10, "already set on line 9"),
        ("  model: m", "  model: m\n  concurrency: many", 10, "must be a whole number"),
        ("  model: m", "  model: m\n  concurrency: 0", 10, "greater than or equal to 1"),
        ("  model: m", "  model:", 9, "`model` is missing"),
        ("  model: m", "\tmodel: m", 9, "not valid YAML"),
        ("  model: m", "  model: !!python/name:os.system", 9, "as a tag"),
        ("[python, agent.py]", "python agent.py", 6, "must be a list"),
        ("name: v2", "name: v1", 5, 'two `candidates` are named "v1"'),
        ("  - {name: v1, outputs: v1.jsonl}\n", "", 3, "at least two"),
        ("starter", "startr", 10, "Did you mean starter?"),
        ("v1.jsonl", "v1.json", 4, "Did you mean v1.jsonl?"),
        ("agent.py]", "agent.py]\n    files: [agent.py]", 7, "does not exist"),
    ],
)
def test_a_mistake_is_refused_once_with_its_line(tmp_path, old, new, line, words):
    message = refusal(load_inputs, edited(tmp_path, old, new))
    assert message.startswith(f"{tmp_path / 'tournament.yaml'}, line {line}: ")
    assert words in message
    assert "\n\n" not in message


def test_several_mistakes_are_reported_together(tmp_path):
    path = edited(tmp_path, "name: bot", "name: bot\nseed: x\nschedual: auto")
    assert refusal(read_tournament, path).count("tournament.yaml, line") == 2


@pytest.mark.parametrize(
    "line",
    [
        "api_key: sk-%s",
        "api_key_env: sk-%s",
        "api_key_env: gsk_%s",
        "api_key_env: [sk-%s",
        "api_key_env: *%s",
        "base_url: https://me:%s@example.test",
        "price: {api_key:%s}",
        "sk-%s: x",
    ],
)
def test_a_pasted_key_is_refused_and_never_repeated(tmp_path, line):
    secret = "Zq7" * 10
    path = edited(tmp_path, "  model: m", "  model: m\n  " + line % secret)
    assert "Zq7" not in refusal(load_inputs, path)


def test_what_was_typed_stays_text_except_where_json_is_meant(tmp_path):
    text = (
        FILE.replace("name: v1", "name: 1.10")
        .replace("[python, agent.py]", "[true, 007, no, 12:30]")
        .replace("provider: openai", "provider: OpenAI")
        .replace("model: m", "model: m\n  extra_body: {k: 1, p: 0.90, ok: True, s: '1', e: none}")
    ) + "budget:\nverifiers: [{secrets: true}, {json_schema: {minItems: 2}}]\n"
    tournament = read_tournament(write(tmp_path / "t.yaml", text))
    assert tournament.candidates[0].name == "1.10"
    assert tournament.candidates[1].command == ("true", "007", "no", "12:30")
    assert tournament.judge.extra_body == {"k": 1, "p": 0.9, "ok": True, "s": "1", "e": "none"}
    assert tournament.verifiers[1].json_schema == {"minItems": 2}


def test_aliases_and_merges_share_settings(tmp_path):
    text = FILE.replace("judge:", "judge: &judge") + "panel: [{<<: *judge, model: other}]\n"
    [member] = read_tournament(write(tmp_path / "t.yaml", text)).panel
    assert (member.provider, member.model) == ("openai", "other")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "aliases written out",
        ),
        (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 200}]", "aliases written out"),
        ("a: &a [*a]", "alias"),
        ("a: " + "[" * 100_000, "limit of 100 levels"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200)),
            "limit of 100 levels",
        ),
        ("", "pairwise init"),
    ],
    ids=["doubling", "long text", "circle", "deep", "deep by aliases", "empty"],
)
def test_yaml_past_a_limit_is_refused(tmp_path, text, words):
    assert words in refusal(read_tournament, write(tmp_path / "t.yaml", text))


def test_locate_names_the_line_of_a_key_or_of_its_parent(tmp_path):
    path = write(tmp_path / "t.yaml", FILE)
    assert locate(path, ("candidates", 1, "command")) == f"{path}, line 6"
    assert locate(path, ("judge", "api_key_env")) == f"{path}, line 7"
    assert locate(path, ("budget",)) == str(path)


def test_a_tournament_object_reads_from_the_working_directory(tmp_path, monkeypatch):
    path = project(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert load_inputs(read_tournament(path)) == load_inputs(path)


def in_workspace(name):
    return [task | {"workspace": name} for task in TASKS]


def test_workspaces_and_files_are_frozen_by_value(tmp_path):
    for name in "src/a.py", ".git/HEAD", "src/__pycache__/a.pyc", ".env":
        write(tmp_path / "repo" / name, "text")
    write(tmp_path / "agents/run.sh", b"\xff").chmod(0o755)
    (tmp_path / "repo/link").symlink_to("src")
    verifier = {"command": ["sh"], "files": ["./agents/run.sh", "repo"]}
    inputs = load(tmp_path, in_workspace("repo"), verifiers=[verifier])
    assert set(inputs.folders[inputs.tasks[0].workspace]) == {"src/a.py", "link/a.py"}
    assert set(inputs.folders["repo"]) == {"repo/src/a.py", "repo/link/a.py"}
    script = inputs.folders["./agents/run.sh"]["agents/run.sh"]
    assert (script.content, script.executable) == (b"\xff", True)
    assert any(".env may hold keys" in note for note in inputs.notes)
    assert Inputs.model_validate_json(inputs.model_dump_json()) == inputs


@pytest.mark.parametrize("workspace", ["../private", "way_out", "leaky", "circle"])
def test_nothing_outside_a_workspace_is_frozen(tmp_path, workspace):
    secret, folder = write(tmp_path / "private/key", "secret"), tmp_path / "project"
    write(folder / "leaky/a", "")
    write(folder / "circle/a", "")
    (folder / "way_out").symlink_to(secret.parent)
    (folder / "leaky/key").symlink_to(secret)
    (folder / "circle/again").symlink_to(".")
    message = refusal(load, folder, in_workspace(workspace))
    assert "tasks.jsonl, line 1" in message
    assert "leads out of" in message


def test_a_workspace_past_the_limit_is_refused(tmp_path):
    with write(tmp_path / "repo/weights", "").open("wb") as sparse:
        sparse.truncate(limits.FOLDER_BYTES + 1)
    assert "200 MB" in refusal(load, tmp_path, in_workspace("repo"))
