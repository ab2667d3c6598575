"""The tournament file's JSON Schema, for editors.

pydantic describes a record once it is read. A file may also use the short forms that the records'
own validators accept, so those are added here.
"""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from pairwise.records.settings.gates import FIGURES
from pairwise.records.settings.tournament import Tournament

_WITH_UNIT = {"type": "string", "pattern": r"^\s*\$?[0-9]*\.?[0-9]+\s*[%s]?\s*$"}


class _AsTyped(GenerateJsonSchema):
    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        """pydantic leaves a bound that comes after a validator under its own name."""
        names = {"gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}
        return {names.get(key, key): value for key, value in super().generate_inner(schema).items()}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """The reader keeps `name: 7` and `command: [true]` as the text that was typed."""
        text = super().str_schema(schema)
        return text if "pattern" in text else text | {"type": ["string", "number", "boolean"]}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """A key with nothing under it, as when its lines are commented out, has its default."""
        described = super().default_schema(schema)
        value = described.pop("default", None)
        default = {} if value is None or isinstance(value, dict | list) else {"default": value}
        return self.get_union_of_schemas([described, {"type": "null"}]) | default

    def function_before_schema(
        self, schema: core_schema.BeforeValidatorFunctionSchema
    ) -> JsonSchemaValue:
        """Such a validator takes one item for a list, or a number with its unit: `40%`."""
        read = super().function_before_schema(schema)
        forms = read.get("anyOf", [read])
        if read.get("type") == "array":
            return {"anyOf": [read, read["items"]]}
        if any(form.get("type") == "number" for form in forms):
            return {"anyOf": [*forms, _WITH_UNIT]}
        return read

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        kinds = [self.generate_inner(kind) for kind in schema["choices"].values()]
        bare = [{"const": "secrets"}] if "<secrets>" in schema["choices"] else []
        return {"anyOf": [*kinds, *bare]}


def tournament_schema() -> dict[str, Any]:
    """Rules across keys, such as that `incumbent` names a candidate, are left to the reader."""
    schema = Tournament.model_json_schema(schema_generator=_AsTyped)
    records = schema["$defs"]
    schema["properties"]["candidates"]["minItems"] = 2
    records["SecretsVerifier"]["required"] = ["secrets"]
    records["FigureGate"]["oneOf"] = [{"required": [figure]} for figure in FIGURES]
    for record in schema, *records.values():
        for key in record.get("properties", {}).values():
            # A key without words of its own has those of what it holds, or of what it is part of.
            held = key.get("anyOf", [key])[0].get("$ref", "").rpartition("/")[2]
            key.setdefault("description", records.get(held, record)["description"])
    return {"$schema": _AsTyped.schema_dialect, **schema}
