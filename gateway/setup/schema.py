"""The JSON Schema of one configuration file. It is looser than the models, which describe all layers merged."""

import json
from typing import Any

from adapters.registry import channel_settings
from gateway.config.model import config_model

Schema = dict[str, Any]

VARIABLE = {"type": "string", "pattern": r"\$\{"}
_DROPPED = {"$ref", "$defs", "title", "format", "pattern", "writeOnly", "uniqueItems"}
"""Formats and patterns would refuse `${NAME}`, and a repeated item does no harm."""
_MOMENTS = [
    {"type": "string", "format": "date-time"},
    {"type": "string", "format": "date-time-local"},
    {"type": "string"},
]
"""Tombi takes TOML's own dates, which have no quotes, only under these formats."""


def config_schema() -> Schema:
    """Draft 7 with no references, which every TOML editor reads."""
    made = config_model().model_json_schema()
    schema = _as_written(made, made["$defs"], whole=False)
    for name, settings in channel_settings().items():
        keys = schema["properties"]["channels"]["properties"][name]["properties"]
        for key, variable in settings.environment.items():
            keys[key]["default"] = f"${{{variable}}}"
    return {"$schema": "http://json-schema.org/draft-07/schema#", "title": "gatehouse.toml", **schema}


def schema_text() -> str:
    return json.dumps(config_schema(), indent=1)


def _as_written(node: Schema, named: dict[str, Schema], *, whole: bool) -> Schema:
    """A table need not have its required keys, which another layer may give, unless it is taken `whole`."""
    node = (named[node["$ref"].rpartition("/")[2]] if "$ref" in node else {}) | node
    is_moment = node.get("format") == "date-time"
    node = {key: value for key, value in node.items() if key not in _DROPPED and value is not None}  # TOML has no null
    if is_moment:
        del node["type"]
        return node | {"anyOf": _MOMENTS}
    if "anyOf" in node:
        given = (_as_written(each, named, whole=whole) for each in node.pop("anyOf") if each.get("type") != "null")
        forms = [form for each in given for form in each.get("anyOf", [each]) if form != VARIABLE]
        if len(forms) == 1:
            return _or_variable(forms[0] | node)
        takes_text = any(form.get("type") == "string" and "enum" not in form for form in forms)
        return node | {"anyOf": forms if takes_text else [*forms, VARIABLE]}
    if "properties" in node:
        node["properties"] = {key: _as_written(each, named, whole=whole) for key, each in node["properties"].items()}
        required = node.get("required", [])
        has_recipes = "recipe" in node["properties"]  # a recipe fills in the required keys
        if required and (has_recipes or not whole):
            for key in node.pop("required"):
                node["properties"][key]["x-required"] = True
        if has_recipes:
            node |= {"if": {"required": ["recipe"]}, "else": {"required": required}}
    for key in ("items", "additionalProperties"):
        if isinstance(node.get(key), dict):
            node[key] = _as_written(node[key], named, whole=whole or key == "items")
    return _or_variable(node)


def _or_variable(node: Schema) -> Schema:
    if "enum" not in node and node.get("type") not in ("boolean", "integer", "number"):
        return node
    notes = {key: node.pop(key) for key in ("description", "default") if key in node}
    return notes | {"anyOf": [node, VARIABLE]}
