"""Generates the JSON Schemas from the models, and finds the published copies."""

import json
from pathlib import Path
from typing import Any, get_args

from pydantic import TypeAdapter, with_config
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from specrunner.matchers.text import Text
from specrunner.result import Run
from specrunner.spec.test import ProjectFile, SpecFile

_PLACEHOLDER = {"$ref": "#/$defs/Placeholder"}
_DRAFT = "http://json-schema.org/draft-07/schema#"


class _AsTyped(GenerateJsonSchema):
    """Describes files as people type them, which is looser than what the models hold afterwards."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        described = self.generate_inner(schema["schema"])
        default = schema.get("default")
        return {**described, "default": default} if default and type(default) in (str, int, bool) else described

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": ["string", "number", "boolean"]}

    def tagged_union_schema(self, schema: Any) -> JsonSchemaValue:
        return {"anyOf": [self.generate_inner(choice) for choice in schema["choices"].values()]}

    def dict_schema(self, schema: Any) -> JsonSchemaValue:
        described = {"type": "object", "additionalProperties": self.generate_inner(schema["values_schema"]) or True}
        self.update_with_validations(described, schema, self.ValidationsMapping.object)
        return described

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        mapping, model = super().model_schema(schema), schema["cls"]
        keys = [key for key in (*model.scalar_means[:1], model.list_means) if key]
        if not keys:
            return mapping
        short_forms = [_without(mapping["properties"][key], "description", "default") for key in keys]
        if model.scalar_means and Text in get_args(model.model_fields[keys[0]].annotation):
            # Only bare text is short for it. The keys of a matcher are not.
            short_forms[0] = self.str_schema(None)
        about: dict[str, Any] = {key: mapping.pop(key) for key in ("title", "description") if key in mapping}
        return {**about, "anyOf": [*short_forms, mapping]}


def _without(schema: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in schema.items() if key not in keys}


def _allow_placeholders(schema: Any) -> Any:
    """Let `{{ name }}` stand for any value inside `schema`."""
    if not isinstance(schema, dict):
        return schema
    schema = dict(schema)
    if "anyOf" in schema:
        schema["anyOf"] = [_allow_placeholders(option) for option in schema["anyOf"]]
    if "properties" in schema:
        schema["properties"] = {key: _or_placeholder(value) for key, value in schema["properties"].items()}
    for key in ("items", "additionalProperties"):
        if key in schema:
            schema[key] = _or_placeholder(schema[key])
    return schema


def _or_placeholder(schema: Any) -> Any:
    if not isinstance(schema, dict) or not schema or isinstance(schema.get("type"), list):
        return schema
    about = {key: schema[key] for key in ("description", "default") if key in schema}
    inner = _allow_placeholders(_without(schema, *about))
    return {**about, "anyOf": [*(inner["anyOf"] if inner.keys() == {"anyOf"} else [inner]), _PLACEHOLDER]}


def _typed_schema(model: Any) -> dict[str, Any]:
    schema = model.model_json_schema(schema_generator=_AsTyped)
    definitions = {name: _allow_placeholders(each) for name, each in schema.pop("$defs").items()}
    definitions["Placeholder"] = {"description": "A {{ variable }}.", "type": "string", "pattern": r"\{[{%]"}
    return {"$schema": _DRAFT, **_allow_placeholders(schema), "$defs": definitions}


def generate(kind: str) -> str:
    if kind == "results":
        # Only here, as reading the fields' docstrings from the source is slow.
        described = with_config(use_attribute_docstrings=True)(Run)
        schema = {"$schema": GenerateJsonSchema.schema_dialect, **TypeAdapter(described).json_schema()}
    else:
        schema = _typed_schema({"spec": SpecFile, "project": ProjectFile}[kind])
    return json.dumps(schema, indent=1, ensure_ascii=False) + "\n"


def published(kind: str) -> Path:
    """The schema's file: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).parents[1]
    folder = package / "schemas" if (package / "schemas").is_dir() else package.parent / "schemas"
    return folder / f"{kind}.schema.json"
