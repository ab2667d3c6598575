"""The verifiers that only read an output. Each is built once, then applied to many outputs."""

import json
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NoReturn

from pairwise.records.inputs.tasks import Output
from pairwise.records.settings import verifiers
from pairwise.verifiers.diffs import DiffStats, MalformedDiff, added_lines, diff_of, read_diff

PATTERN_SECONDS = 2.0
_CITATION = r"https?://[^\s<>\"'\])]*[\w/]|\b10\.\d{4,9}/[^\s<>\"']*\w|\[\^?\d{1,3}\](?!\()"
# These scripts put no spaces between words, so a term needs no word boundary beside them.
_WORD = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}_]]"


@dataclass
class Subject:
    """An output, with what several verifiers need of it worked out once."""

    output: Output

    @cached_property
    def diff(self) -> DiffStats | MalformedDiff:
        return read_diff(diff_of(self.output))

    @cached_property
    def written(self) -> str:
        """The text and the lines that the diff adds."""
        diff = diff_of(self.output)
        text = "" if self.output.text == diff else self.output.text
        return "\n".join(part for part in (text, added_lines(diff)) if part)


Rule = Callable[[Subject], tuple[bool, str]]
"""Whether the output passes, and the evidence."""


def build_rule(verifier: verifiers.Verifier) -> Rule | None:
    """None for a command, which has to be run."""
    match verifier:
        case verifiers.SchemaVerifier():
            return _fits_schema(verifier.json_schema)
        case verifiers.BannedTermsVerifier():
            return _avoids_terms(verifier.banned_terms)
        case verifiers.RequiredPatternsVerifier():
            return _matches_patterns(verifier.required_patterns)
        case verifiers.LengthVerifier():
            return _is_short(verifier.max_chars)
        case verifiers.CitationsVerifier():
            return _cites(verifier.min_citations, verifier.pattern or _CITATION)
        case verifiers.SecretsVerifier():
            return _exposes_no_secret
        case verifiers.ForbiddenPathsVerifier():
            return _avoids_paths(verifier.forbidden_paths)
        case verifiers.DiffSizeVerifier():
            return _has_small_diff(verifier.max_diff_lines)
        case verifiers.CommandVerifier():
            return None


def _fits_schema(schema: dict[str, Any]) -> Rule:
    import regex
    from jsonschema import Draft202012Validator, ValidationError
    from jsonschema.validators import extend, validator_for
    from referencing import Registry

    def timed_pattern(_: Any, pattern: str, value: Any, __: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and not regex.search(pattern, value, timeout=PATTERN_SECONDS):
            yield ValidationError(f"{value!r} does not match {pattern!r}")

    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is not a JSON value")

    draft = validator_for(schema, Draft202012Validator)
    validator = extend(draft, {"pattern": timed_pattern})(  # type: ignore[no-untyped-call]
        # At `$ref: "#"`, a `$schema` would switch back to the draft without the time limit.
        {key: value for key, value in schema.items() if key != "$schema"},
        registry=Registry(),  # The default one fetches remote references.
    )

    def rule(subject: Subject) -> tuple[bool, str]:
        try:
            value = json.loads(subject.output.text, parse_constant=refuse)
        except (ValueError, RecursionError) as error:
            return False, f"not JSON: {error}"
        if problem := next(validator.iter_errors(value), None):
            return False, f"at {problem.json_path}: {problem.message}"
        return True, ""

    return rule


def _avoids_terms(terms: tuple[str, ...]) -> Rule:
    import regex

    def whole(term: str) -> str:
        start = rf"(?<!{_WORD})" if regex.match(_WORD, term[0], regex.V1) else ""
        end = rf"(?!{_WORD})" if regex.match(_WORD, term[-1], regex.V1) else ""
        return start + regex.escape(term) + end

    folded = {term: _fold(term) for term in terms}
    patterns = {term: regex.compile(whole(form), regex.V1) for term, form in folded.items()}

    def rule(subject: Subject) -> tuple[bool, str]:
        text = _fold(subject.written)
        used = [term for term in folded if folded[term] in text and patterns[term].search(text)]
        return not used, _listing("uses", used)

    return rule


def _fold(text: str) -> str:
    """Case, spacing, full-width letters and curly apostrophes do not make another word."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'").split())


def _matches_patterns(patterns: tuple[str, ...]) -> Rule:
    import regex

    compiled = [regex.compile(pattern) for pattern in patterns]

    def rule(subject: Subject) -> tuple[bool, str]:
        text = subject.written
        missing = [p.pattern for p in compiled if not p.search(text, timeout=PATTERN_SECONDS)]
        return not missing, _listing("has no match for", missing)

    return rule


def _is_short(limit: int) -> Rule:
    def rule(subject: Subject) -> tuple[bool, str]:
        length = len(subject.output.text)
        return length <= limit, f"{length:,} characters, limit {limit:,}"

    return rule


def _cites(minimum: int, pattern: str) -> Rule:
    import regex

    compiled = regex.compile(pattern)

    def rule(subject: Subject) -> tuple[bool, str]:
        cited = {m[0] for m in compiled.finditer(subject.output.text, timeout=PATTERN_SECONDS)}
        count = len(cited - {""})
        if pattern == _CITATION:
            # A marker and the address that it stands for are one citation.
            markers = sum(citation.startswith("[") for citation in cited)
            count = max(markers, count - markers)
        return count >= minimum, f"{count} cited, {minimum} required"

    return rule


def _exposes_no_secret(subject: Subject) -> tuple[bool, str]:
    return not subject.output.secrets, _listing("exposes", subject.output.secrets)


def _avoids_paths(patterns: tuple[str, ...]) -> Rule:
    from pathspec import GitIgnoreSpec

    forbidden = GitIgnoreSpec.from_lines(patterns)

    def rule(subject: Subject) -> tuple[bool, str]:
        if subject.output.changes:
            paths: Iterable[str] = subject.output.changes
        elif isinstance(subject.diff, MalformedDiff):
            return False, str(subject.diff)
        else:
            paths = subject.diff.paths
        touched = [path for path in paths if forbidden.match_file(path)]
        return not touched, _listing("touches", touched)

    return rule


def _has_small_diff(limit: int) -> Rule:
    def rule(subject: Subject) -> tuple[bool, str]:
        if isinstance(subject.diff, MalformedDiff):
            return False, str(subject.diff)
        lines = subject.diff.added + subject.diff.removed
        return lines <= limit, f"{lines:,} lines changed, limit {limit:,}"

    return rule


def _listing(verb: str, items: Iterable[str]) -> str:
    shown = [f'"{item}"' for item in islice(items, 6)]
    return f"{verb} {', '.join(shown[:5])}{' and more' if shown[5:] else ''}" if shown else ""
