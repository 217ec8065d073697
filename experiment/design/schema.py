"""The JSON Schema of a study file in format 2, with which editors complete and explain its keys."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from experiment.design.stored import StudyWithKinds
from experiment.spec.materials import ListFile
from experiment.spec.parts import as_list, dotted
from experiment.spec.step import FIXED_KEYS
from experiment.spec.wording import DEFAULTS, REQUIRED

_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum"}


class _AsWritten(GenerateJsonSchema):
    """Generates the schema of the file as people write it, with its shorthands, and without null, which TOML lacks."""

    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        """Give bounds their JSON Schema names. pydantic keeps its own for a bound that comes after a validator."""
        found = super().generate_inner(schema)
        return {_BOUNDS.get(key, key): value for key, value in found.items()}

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        found = super().default_schema(schema)
        if found.get("default") in (None, []) or isinstance(found["default"], dict):
            found.pop("default", None)
        return found

    def literal_schema(self, schema: core_schema.LiteralSchema) -> JsonSchemaValue:
        return {"enum": list(schema["expected"])}

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        return {"oneOf": super().tagged_union_schema(schema)["oneOf"]}

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        found = super().dict_schema(schema)
        for pattern, values in found.pop("patternProperties", {}).items():
            found |= {"propertyNames": {"pattern": pattern}, "additionalProperties": values}
        return found

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        found, function = super().function_before_schema(schema), schema["function"]["function"]
        if function is as_list:
            return {"anyOf": [found, found["items"]]}
        if function is dotted:
            return found | {"additionalProperties": {"anyOf": [found["additionalProperties"], found]}}
        return found


def json_schema() -> JsonSchemaValue:
    schema = StudyWithKinds.model_json_schema(ref_template="#/definitions/{model}", schema_generator=_AsWritten)
    tables = schema["definitions"] = schema.pop("$defs")
    keys = schema["properties"]

    tables["ListFile"] = ListFile.model_json_schema(schema_generator=_AsWritten)
    keys["lists"]["additionalProperties"] = {
        "anyOf": [keys["lists"]["additionalProperties"], {"$ref": "#/definitions/ListFile"}]
    }
    tables["Draw"]["properties"]["where"]["additionalProperties"] = {"type": ["string", "number", "boolean"]}
    for table in tables.values():
        if variants := table["properties"].get("variants"):
            own = {key: value for key, value in table["properties"].items() if key not in FIXED_KEYS}
            variants["items"] = _table(own, ["when"])
    texts = {key: {"type": "string"} for key in REQUIRED}
    texts |= {key: {"type": "string", "default": words} for key, words in DEFAULTS.items()}
    keys["text"] |= _table(texts, list(REQUIRED))
    return {"$schema": "http://json-schema.org/draft-07/schema#", **schema}


def _table(keys: dict[str, Any], required: list[str]) -> JsonSchemaValue:
    return {"type": "object", "properties": keys, "required": required, "additionalProperties": False}
