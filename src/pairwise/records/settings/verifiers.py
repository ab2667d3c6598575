"""Hard verifiers as the tournament file lists them, and what they find."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    JsonValue,
    StringConstraints,
    Tag,
    model_validator,
)

from pairwise.records.base import Name, Record
from pairwise.records.settings.sign_in import EnvName

CRASH = "no_crash"
"""The name of the finding that an output with a `crash` fails."""

Status = Literal["pass", "fail", "error"]


class Finding(Record):
    """What one verifier says about one output."""

    verifier: str
    status: Status
    """`error`: the verifier itself broke, which says nothing about the output."""
    evidence: str = ""
    """One line, the same on every run."""


def status_of(findings: Iterable[Finding]) -> Status:
    """An output's standing. One fail settles it, whatever a broken verifier would have said."""
    statuses = {finding.status for finding in findings}
    return "fail" if "fail" in statuses else "error" if "error" in statuses else "pass"


class PassRate(Record):
    """How one candidate's outputs fared under one verifier, or under all of them."""

    passed: int
    failed: int
    errors: int

    @property
    def rate(self) -> float | None:
        """Errors are left out. None when there is nothing else."""
        decided = self.passed + self.failed
        return self.passed / decided if decided else None


class VerifierSummary(Record):
    """One candidate's results under the verifiers."""

    overall: PassRate
    """An output passes when it passes every verifier."""
    verifiers: dict[str, PassRate]
    pass_hat_k: tuple[float, ...]
    """For k = 1, 2, ...: the chance that k trials of a task all pass."""


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _check_pattern(pattern: str) -> str:
    import regex

    try:
        regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"`{pattern}` is not a regular expression: {error}") from None
    return pattern


def _check_path_pattern(pattern: str) -> str:
    from pathspec import GitIgnoreSpec

    pattern = pattern.removeprefix(".") if pattern.startswith("./") else pattern
    if all(line.include is None for line in GitIgnoreSpec.from_lines([pattern]).patterns):
        raise ValueError(f"`{pattern}` matches no path; write it as a line of a .gitignore")
    return pattern


def _check_schema(schema: dict[str, JsonValue]) -> dict[str, JsonValue]:
    from jsonschema import Draft202012Validator, SchemaError
    from jsonschema.validators import validator_for
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    if not isinstance(schema.get("$schema", ""), str):
        raise ValueError("not a JSON Schema: `$schema` must be the address of a draft")
    try:
        validator_for(schema, Draft202012Validator).check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"not a JSON Schema: at {error.json_path}, {error.message}") from None

    root = Resource.from_contents(schema, DRAFT202012)
    pending = [(root, Registry[Any]().resolver_with_root(root))]
    while pending:
        part, resolver = pending.pop()
        pending += [(child, resolver.in_subresource(child)) for child in part.subresources()]
        if isinstance(part.contents, dict) and isinstance(ref := part.contents.get("$ref"), str):
            try:
                resolver.lookup(ref)
            except Unresolvable:
                raise ValueError(
                    f"`$ref: {ref}` is not part of this schema, and pairwise fetches nothing; "
                    "put it under `$defs`"
                ) from None
    return schema


_Term = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Pattern = Annotated[str, StringConstraints(min_length=1), AfterValidator(_check_pattern)]
_PathPattern = Annotated[_Term, AfterValidator(_check_path_pattern)]
_OneOrMore = BeforeValidator(_listed)


class SchemaVerifier(Record):
    """The text is JSON that fits a schema."""

    name: Name = "json_schema"
    json_schema: Annotated[dict[str, JsonValue], AfterValidator(_check_schema)]


class BannedTermsVerifier(Record):
    """Neither the text nor the lines that a diff adds hold any of these words or phrases."""

    name: Name = "banned_terms"
    banned_terms: Annotated[tuple[_Term, ...], Field(min_length=1), _OneOrMore]


class RequiredPatternsVerifier(Record):
    """Each regular expression matches in the text or in the lines that a diff adds."""

    name: Name = "required_patterns"
    required_patterns: Annotated[tuple[_Pattern, ...], Field(min_length=1), _OneOrMore]


class LengthVerifier(Record):
    """The text has at most this many characters."""

    name: Name = "max_chars"
    max_chars: int = Field(ge=1)


class CitationsVerifier(Record):
    """The text has at least this many different citations."""

    name: Name = "min_citations"
    min_citations: int = Field(ge=1)
    pattern: _Pattern | None = None
    """What a citation looks like. Default: a URL, a DOI, or a marker such as `[1]`."""


class SecretsVerifier(Record):
    """The candidate exposed no key, token or password. Those found are masked."""

    name: Name = "secrets"
    secrets: Literal[True] = True

    @model_validator(mode="before")
    @classmethod
    def _accept_the_bare_word(cls, value: Any) -> Any:
        return {} if value == "secrets" else value


class ForbiddenPathsVerifier(Record):
    """The diff touches no path that matches these .gitignore patterns."""

    name: Name = "forbidden_paths"
    forbidden_paths: Annotated[tuple[_PathPattern, ...], Field(min_length=1), _OneOrMore]


class DiffSizeVerifier(Record):
    """The diff adds and removes at most this many lines in all."""

    name: Name = "max_diff_lines"
    max_diff_lines: int = Field(ge=0)


class CommandVerifier(Record):
    """A command exits with 0 in the workspace that the candidate left."""

    name: Name = "command"
    command: tuple[str, ...] = Field(min_length=1)
    files: Annotated[tuple[str, ...], _OneOrMore] = ()
    """Files and folders laid over the workspace last, so that a candidate cannot edit them."""
    env: Annotated[tuple[EnvName, ...], _OneOrMore] = ()
    """The environment variables that it may see."""
    timeout: float = Field(default=600, gt=0)
    """Seconds for one output. Running longer is a fail: the candidate's code may hang."""
    error_codes: tuple[Annotated[int, Field(ge=1, le=255)], ...] = (126, 127)
    """Exit statuses that mean the verifier broke. Default: a shell's "cannot run that"."""


_KINDS = (
    "json_schema",
    "banned_terms",
    "required_patterns",
    "max_chars",
    "min_citations",
    "secrets",
    "forbidden_paths",
    "max_diff_lines",
    "command",
)


def _kind(verifier: Any) -> str | None:
    if verifier == "secrets":
        return "<secrets>"
    keys = verifier if isinstance(verifier, dict) else getattr(verifier, "__dict__", {})
    kinds = [kind for kind in _KINDS if kind in keys]
    return f"<{kinds[0]}>" if len(kinds) == 1 else None


def _check_names(verifiers: tuple["Verifier", ...]) -> tuple["Verifier", ...]:
    names = Counter(verifier.name for verifier in verifiers)
    if CRASH in names:
        raise ValueError(f'"{CRASH}" is the name of a built-in verifier; choose another `name`')
    if repeated := [name for name, count in names.items() if count > 1]:
        raise ValueError(f'two verifiers are named "{repeated[0]}"; give each its own `name`')
    return verifiers


Verifier = Annotated[
    Annotated[SchemaVerifier, Tag("<json_schema>")]
    | Annotated[BannedTermsVerifier, Tag("<banned_terms>")]
    | Annotated[RequiredPatternsVerifier, Tag("<required_patterns>")]
    | Annotated[LengthVerifier, Tag("<max_chars>")]
    | Annotated[CitationsVerifier, Tag("<min_citations>")]
    | Annotated[SecretsVerifier, Tag("<secrets>")]
    | Annotated[ForbiddenPathsVerifier, Tag("<forbidden_paths>")]
    | Annotated[DiffSizeVerifier, Tag("<max_diff_lines>")]
    | Annotated[CommandVerifier, Tag("<command>")],
    Discriminator(
        _kind,
        custom_error_type="verifier_kind",
        custom_error_message="a verifier needs exactly one of "
        + ", ".join(f"`{kind}`" for kind in _KINDS),
    ),
]
Verifiers = Annotated[tuple[Verifier, ...], AfterValidator(_check_names)]
"""A tournament's `verifiers` list, in which no name repeats."""
