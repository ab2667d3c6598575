"""Every command, flag, link and tournament in the README and the manual is real."""

import itertools
import re
import shlex
from urllib.parse import unquote

import pytest
import typer
import yaml
from jsonschema import Draft202012Validator
from markdown_it import MarkdownIt
from pydantic import ValidationError

import pairwise
from pairwise.cli.app import app
from pairwise.readers.formats.yaml_files import read_yaml
from pairwise.records.settings.json_schema import tournament_schema
from pairwise.records.settings.tournament import Tournament
from tests.manual import ROOT, blocks

PAGES = sorted(
    str(page.relative_to(ROOT))
    for pattern in (
        "README.md",
        "docs/**/*.md",
        "anchors/*.md",
        "examples/*/*.md",
        "cluster/**/*.md",
    )
    for page in ROOT.glob(pattern)
)
CLI = typer.main.get_command(app)
SCHEMA = Draft202012Validator(tournament_schema())
REQUIRED = {
    "name": "any",
    "tasks": "tasks.jsonl",
    "candidates": [{"name": "a", "outputs": "a.jsonl"}, {"name": "b", "outputs": "b.jsonl"}],
    "judge": {"provider": "openai", "model": "any"},
    "anchors": "starter",
}

each_page = pytest.mark.parametrize("page", PAGES)


def tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text())


def inline(page, *kinds):
    return [part for token in tokens(page) for part in token.children or () if part.type in kinds]


def flags_of(command):
    options = [each for each in command.params if each.param_type_name == "option"]
    return {flag for each in options for flag in (*each.opts, *each.secondary_opts)} | {"--help"}


def commands_below(command, path=()):
    yield path, command
    for name, below in getattr(command, "commands", {}).items():
        yield from commands_below(below, (*path, name))


def invocations(page):
    """The words after each `pairwise` that starts a command."""
    scripts = [code.content for code in inline(page, "code_inline")]
    for block in blocks(page):
        if block.language == "console":
            scripts += re.findall(r"^\$ (.*)", block.text.replace("\\\n", " "), re.M)
        elif block.language in ("sh", "yaml", "cron"):
            scripts += block.text.replace("\\\n", " ").splitlines()
    start = r"(?:^|[;&|(*]|run:|entrypoint:)\s*(?:\w+=\S+ )*pairwise (?=[a-z-])"
    for script in scripts:
        for rest in re.split(start, re.sub(r"(^|\s)#.*", "", script))[1:]:
            words = shlex.shlex(rest, posix=True, punctuation_chars=";&|>)")
            words.whitespace_split = True
            found = []
            for word in words:
                if word[:1] in ";&|>)" and word:
                    break
                found.append(word.strip("[]"))
            yield found


def mistake_in(words):
    command, rest = CLI, list(words)
    while rest and hasattr(command, "commands") and re.fullmatch(r"[a-z][a-z-]*", rest[0]):
        if (command := command.commands.get(rest.pop(0))) is None:
            return "no such command"
    flags = {word.partition("=")[0] for word in rest if re.match(r"--?[a-z]", word)}
    if unknown := flags - flags_of(command):
        return f"no flag {min(unknown)}"
    return None


def anchors_of(page):
    found = []
    for opening, heading in itertools.pairwise(tokens(page)):
        if opening.type == "heading_open":
            text = "".join(part.content for part in heading.children)
            found.append(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-"))
    return {*found, *(f"{a}-{n}" for a in found for n in range(1, found.count(a)))}


def tournament_blocks(page):
    for block in blocks(page):
        for data in yaml.safe_load_all(block.text) if block.language == "yaml" else ():
            if isinstance(data, dict) and data.keys() & Tournament.model_fields.keys() - {"name"}:
                yield block, data


def completed(part):
    return (REQUIRED | part) | {
        "judge": REQUIRED["judge"] | part.get("judge", {}),
        "candidates": [*part.get("candidates", []), *REQUIRED["candidates"]],
    }


@each_page
def test_commands_and_their_flags_exist(page):
    mistakes = {shlex.join(words): mistake_in(words) for words in invocations(page)}
    assert {command: why for command, why in mistakes.items() if why} == {}


def test_wrong_commands_and_flags_are_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("`pairwise judge fix`\n```sh\npairwise run -y && pairwise show --dry-run\n```")
    mistakes = list(map(mistake_in, invocations(page)))
    assert mistakes == ["no such command", None, "no flag --dry-run"]


@each_page
def test_flags_named_alone_belong_to_some_command(page):
    known = {flag for _, command in commands_below(CLI) for flag in flags_of(command)}
    named = (re.match(r"(?:\.\.\. )?(--[a-z-]+)", c.content) for c in inline(page, "code_inline"))
    benchmarks = "".join(script.read_text() for script in ROOT.glob("benchmarks/*.py"))
    assert {flag[1] for flag in named if flag and f'"{flag[1]}"' not in benchmarks} <= known


@each_page
def test_relative_links_and_their_anchors_exist(page):
    broken = []
    for link in inline(page, "link_open", "image"):
        target = unquote(link.attrGet("href") or link.attrGet("src"))
        if re.match(r"[a-z]+:", target):
            continue
        path, _, anchor = target.partition("#")
        file = (ROOT / page).parent / path if path else ROOT / page
        if not file.exists() or (anchor and anchor not in anchors_of(file)):
            broken.append(target)
    assert broken == []


@each_page
def test_tournaments_and_parts_of_them_pass_the_reader_and_the_schema(page, tmp_path):
    for block, data in tournament_blocks(page):
        (tmp_path / "part.yaml").write_text(block.text)
        typed = read_yaml(tmp_path / "part.yaml").data()
        whole = REQUIRED.keys() <= data.keys()
        try:
            Tournament.model_validate(typed if whole else completed(typed))
        except ValidationError as failure:
            # A part may name candidates and verifiers that only the whole file would have.
            errors = [error for error in failure.errors() if whole or error["loc"]]
            assert errors == [], block.place
        problems = [each.message for each in SCHEMA.iter_errors(data if whole else completed(data))]
        assert problems == [], block.place


def test_the_page_on_commands_has_every_command_and_public_function():
    named = {code.content for code in inline("docs/reference/commands.md", "code_inline")}
    assert {name for name, command in CLI.commands.items() if not command.hidden} <= named
    assert {name for name in pairwise.__all__ if name.islower()} <= named


def test_the_page_on_the_tournament_file_has_every_key():
    named = {
        code.content.split(".")[0] for code in inline("docs/reference/tournament.md", "code_inline")
    }
    assert Tournament.model_fields.keys() <= named
