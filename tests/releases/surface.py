"""What the installed pairwise offers to programs, as one fact a line.

Facts name things by how a user reaches them, so moving or renaming a class inside the package
changes none. An addition only adds facts, and of those only one that ends in `REQUIRED` can break
a program.
"""

import ast
import inspect
import json
import re
import tempfile
import typing
from pathlib import Path
from unittest.mock import patch

import polars
import typer
import uvicorn
from fastapi.routing import iter_route_contexts
from typer.testing import CliRunner

import pairwise
from tests.releases.client import command, command_line

REQUIRED = " is required"
ANY_TEXT = " = any text"
"""Stands for every value that a list of choices had."""

_VARIABLE = re.compile(r"PAIRWISE_[A-Z_]+|RAY_AUTH_[A-Z_]+|[A-Z]+_API_KEY")


def python():
    for name in pairwise.__all__:
        value, path = getattr(pairwise, name), f"pairwise.{name}"
        yield path
        if not inspect.isclass(value):
            yield from _function(path, value)
        elif issubclass(value, Exception):
            yield from (f"{path} is a {base.__name__}" for base in value.__mro__[1:-2])
        else:
            yield from _members(path, value, ())


def _function(path, function, within=()):
    # Records import polars only for the type checker.
    hints = typing.get_type_hints(function, localns={"pl": polars})
    parameters = inspect.signature(function).parameters
    for position, each in enumerate(p for p in parameters.values() if p.name != "self"):
        argument = f"{path}({each.name})"
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{argument} is argument {position + 1}"
        if each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{argument} is a keyword"
        if each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield argument + REQUIRED
        yield from _annotation(argument, hints.get(each.name), within)
    yield from _annotation(f"{path}()", hints.get("return"), within)


def _annotation(path, hint, within):
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Literal:
        yield from (f"{path} = {value}" for value in parts)
    elif hint is str:
        yield path + ANY_TEXT
    elif origin:
        holds = inspect.isclass(origin) and hasattr(origin, "__iter__")
        for part in parts:
            yield from _annotation(f"{path}[]" if holds else path, part, within)
    elif isinstance(hint, list):  # The arguments of a callback.
        for part in hint:
            yield from _annotation(path, part, within)
    elif _is_ours(hint):
        exported = [name for name in pairwise.__all__ if getattr(pairwise, name) in hint.__mro__]
        yield from (f"{path} is a pairwise.{name}" for name in exported)
        if not exported and hint not in within:
            yield from _members(path, hint, within)


def _is_ours(hint):
    return inspect.isclass(hint) and hint.__module__.startswith("pairwise.")


def _members(path, kind, within):
    within = (*within, kind)
    if fields := getattr(kind, "model_fields", None):
        hints = {name: field.annotation for name, field in fields.items()}
    else:
        hints = typing.get_type_hints(kind)
    for name, hint in hints.items():
        yield f"{path}.{name}"
        yield from _annotation(f"{path}.{name}", hint, within)
    for base in filter(_is_ours, kind.__mro__):
        for name, member in vars(base).items():
            if name.startswith(("_", "model_")):
                continue
            if isinstance(member, property):
                yield f"{path}.{name}"
            elif inspect.isfunction(member):
                yield f"{path}.{name}"
                yield from _function(f"{path}.{name}", member, within)


def commands():
    return _command("pairwise", typer.main.get_command(command_line()))


def _command(path, found):
    yield path
    arguments = [each for each in found.params if each.param_type_name == "argument"]
    for each in found.params:
        if each in arguments:
            names = [f"<{arguments.index(each) + 1}>"]
        else:
            names = [*each.opts, *each.secondary_opts]
        for name in (f"{path} {name}" for name in names):
            yield f"{name} is a switch" if getattr(each, "is_flag", False) else name
            if each.multiple or each.nargs == -1:
                yield f"{name} repeats"
            if each.required:
                yield name + REQUIRED
            if choices := each.type_descriptor.choices:
                yield from (f"{name} = {choice}" for choice in choices)
            else:
                yield name + ANY_TEXT
    for name, below in getattr(found, "commands", {}).items():
        yield from _command(f"{path} {name}", below)


def tournament():
    schema = json.loads(command("schema")[1])
    yield "tournament"
    yield from _keys("tournament", schema, schema)


def _forms(schema, document):
    """The alternatives that a JSON Schema allows."""
    if "$ref" in schema:
        found = document
        for step in schema["$ref"].split("/")[1:]:
            found = found[step]
        return _forms(found, document)
    choices = None if "properties" in schema else schema.get("anyOf") or schema.get("oneOf")
    return [form for each in choices for form in _forms(each, document)] if choices else [schema]


def _keys(path, schema, document, depth=8, *, read=True):
    """`read`: pairwise reads this document, so a required key is a demand on the user."""
    forms = _forms(schema, document)
    objects = [form for form in forms if "properties" in form]
    if read and objects:
        required = set.intersection(*(set(form.get("required", ())) for form in objects))
        yield from (f"{path}.{key}{REQUIRED}" for key in required)
    for form in forms:
        values = [form["const"]] if "const" in form else form.get("enum", ())
        yield from (f"{path} = {value}" for value in values)
        if not values and "string" in form.get("type", "") and "pattern" not in form:
            yield path + ANY_TEXT
        for held in form.get("items"), form.get("additionalProperties"):
            if isinstance(held, dict):
                yield from _keys(f"{path}[]", held, document, depth, read=read)
        # Kinds of candidate, verifier and gate share keys, and are told apart by the required one.
        kind = min(set(form.get("required", ())) - {"name"}, default="no required key")
        for key, value in form.get("properties", {}).items() if depth else ():
            yield f"{path}.{key}"
            if read and len(objects) > 1:
                yield f"{path}.{key} goes with {kind}"
            yield from _keys(f"{path}.{key}", value, document, depth - 1, read=read)


def routes():
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.object(uvicorn.Server, "run", autospec=True) as served,
        patch("logging.basicConfig"),
    ):
        serve = ["serve", "--port", "0", "--store", f"{folder}/store.db"]
        CliRunner().invoke(command_line(), serve, catch_exceptions=False)
    app = served.call_args.args[0].config.app
    yield from _paths(app)
    document = app.openapi()
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            yield from _operation(f"{method.upper()} {_unnamed(path)}", operation, document)


def _paths(app):
    """With the pages, which the OpenAPI document leaves out."""
    for route in iter_route_contexts(app.routes):
        yield from (f"{method} {_unnamed(route.path)}" for method in route.methods)


def _unnamed(path):
    return re.sub(r"\{.*?\}", "*", path)


def _operation(route, operation, document):
    for each in operation.get("parameters", ()):
        if each["in"] != "path":
            name = f"{route} {each['in']}.{each['name']}"
            yield from (name, name + REQUIRED) if each["required"] else [name]
            yield from _keys(name, each["schema"], document)
    if body := operation.get("requestBody"):
        name = f"{route} body"
        yield from (name, name + REQUIRED) if body.get("required") else [name]
        for content in body["content"].values():
            yield from _keys(name, content["schema"], document)
    for status, response in operation["responses"].items():
        for content in response.get("content", {}).values() if status.startswith("2") else ():
            # Deeper down lie the records that `python` lists.
            yield from _keys(f"{route} {status}", content["schema"], document, 2, read=False)


def variables():
    """The environment variables that the code names."""
    for file in Path(pairwise.__file__).parent.rglob("*.py"):
        if _VARIABLE.search(source := file.read_text(encoding="utf-8")):
            for node in ast.walk(ast.parse(source)):
                name = node.arg if isinstance(node, ast.keyword) else getattr(node, "value", None)
                if isinstance(name, str) and _VARIABLE.fullmatch(name):
                    yield name


PARTS = {part.__name__: part for part in (python, commands, tournament, routes, variables)}


def write_surface(folder, manual):
    """A variable that the text `manual` does not name is pairwise's own business."""
    folder.mkdir()
    for name, part in PARTS.items():
        facts = {fact for fact in part() if not fact.endswith(ANY_TEXT)}
        if part is variables:
            facts &= set(_VARIABLE.findall(manual))
        (folder / f"{name}.txt").write_text("".join(f"{fact}\n" for fact in sorted(facts)))
