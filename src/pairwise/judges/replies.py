"""Read a judge's text as one unambiguous reply, or as a failure. There is no default."""

import json
import re
from collections.abc import Collection
from typing import Any, TypeVar

from pydantic import JsonValue, ValidationError

from pairwise.judges.reply_text import answer_pieces, objects_in
from pairwise.records.judging.pairs import Failure, Grade, Verdict, Winner

R = TypeVar("R", Verdict, Grade)

_WINNERS: dict[str, Winner] = {"a": "A", "b": "B", "tie": "tie"}
_GRADES = {"pass": True, "fail": False}


def verdict_schema(dimensions: Collection[str]) -> dict[str, JsonValue]:
    """The JSON Schema of a verdict. Reasons come first, so that they can inform the winner."""
    winner: JsonValue = {"type": "string", "enum": [*_WINNERS.values()]}
    per_dimension = {"dimensions": closed(dict.fromkeys(dimensions, winner))} if dimensions else {}
    return _reply_schema({**per_dimension, "winner": winner})


def grade_schema() -> dict[str, JsonValue]:
    """The JSON Schema of a grade."""
    return _reply_schema({"grade": {"type": "string", "enum": [*_GRADES]}})


def _reply_schema(answer: dict[str, JsonValue]) -> dict[str, JsonValue]:
    reasons: JsonValue = {"type": "array", "items": {"type": "string"}}
    confidence: JsonValue = {"type": "number", "description": "From 0 to 1."}
    return closed({"reasons": reasons, **answer, "confidence": confidence})


def closed(properties: dict[str, JsonValue]) -> dict[str, JsonValue]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def read_verdict(text: str, shown: str, dimensions: Collection[str]) -> Verdict | Failure:
    """The verdict in `text`. `shown` is what the judge read, and so might have quoted."""
    found = the_object(text, shown, "winner")
    if isinstance(found, Failure):
        return found
    given = found.get("dimensions")
    given = given if isinstance(given, dict) else {}
    winners = {name: _WINNERS.get(_word(given.get(name.casefold()))) for name in dimensions}
    return _validated(
        Verdict,
        found,
        winner=_WINNERS.get(_word(found["winner"])),
        dimensions={name: winner for name, winner in winners.items() if winner},
    )


def read_grade(text: str, shown: str) -> Grade | Failure:
    """The grade in `text`. `shown` is what the judge read, and so might have quoted."""
    found = the_object(text, shown, "grade")
    if isinstance(found, Failure):
        return found
    return _validated(Grade, found, passed=_GRADES.get(_word(found["grade"])))


def _word(value: object) -> str:
    return value.strip().casefold() if isinstance(value, str) else ""


def _validated(kind: type[R], found: dict[str, Any], **answer: object) -> R | Failure:
    reasons, confidence = found.get("reasons"), found.get("confidence")
    reasons = [reasons] if isinstance(reasons, str) else reasons
    if isinstance(reasons, list):  # JSON can spell half an emoji, which no store accepts.
        reasons = [
            r.encode(errors="replace").decode() if isinstance(r, str) else r for r in reasons
        ]
    try:
        reply = {
            "reasons": reasons,
            "confidence": None if isinstance(confidence, bool) else confidence,
        }
        return kind.model_validate(reply | answer)
    except ValidationError as error:
        fields = sorted({str(problem["loc"][0]) for problem in error.errors()})
        return Failure(kind="unparseable", detail=f"missing or invalid: {', '.join(fields)}")


def the_object(text: str, shown: str, field: str) -> dict[str, Any] | Failure:
    """The one JSON object with `field` that is the judge's own."""
    pieces = answer_pieces(text)
    if pieces is None:
        return Failure(kind="cut_off", detail="the reply ends inside its reasoning")
    mention = re.compile(rf"""["']{field}["']\s*:""", re.IGNORECASE)
    stray = any(isinstance(piece, str) and mention.search(piece) for piece in pieces)
    errors = [piece for piece in pieces if isinstance(piece, json.JSONDecodeError)]
    objects = [piece for piece in pieces if isinstance(piece, dict) and field in piece]
    if not objects:
        detail = f"the reply has no JSON object with `{field}`"
        if errors or stray:
            cause = (
                errors[-1].msg.removesuffix(" starting at") if errors else "Wrong quotes or braces"
            )
            detail = f"the reply's JSON is invalid: {cause}"
        return Failure(kind="unparseable", detail=detail)
    if mention.search(shown):
        planted = set(map(_canonical, objects_in(shown)))
        objects = [found for found in objects if _canonical(found) not in planted]
        if not objects:
            return Failure(kind="ambiguous", detail="the reply only repeats an output's own JSON")
    if stray or len({_word(found[field]) for found in objects}) > 1:
        return Failure(kind="ambiguous", detail=f"the reply gives `{field}` more than once")
    if errors and errors[-1] is pieces[-2] and _is_cut(errors[-1]):
        return Failure(kind="cut_off", detail="the reply ends inside a second JSON object")
    return objects[-1]


def _is_cut(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated") or 0 < error.pos == len(error.doc)


def _canonical(found: dict[str, Any]) -> str:
    return json.dumps(found, sort_keys=True)
