"""Repairs a tool's input schema. Every request to the model carries it, so one bad schema would fail them all."""

import json
import re
from typing import Any

from gateway.domain.tool_names import LONGEST, fitted

MAX_DEPTH = 32
MAX_CHARACTERS = 200_000
Schema = dict[str, Any]

_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_ONE = ("items", "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else")
_CHOICES = ("allOf", "anyOf", "oneOf")
_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_VALUES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("title", "description", "format", "pattern", "x-mcp-header"), (str,)),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"), (int, float)),
    **dict.fromkeys(("uniqueItems", "deprecated", "additionalProperties"), (bool,)),
    **dict.fromkeys(("enum", "examples"), (list,)),
}
_NOT_AT_THE_ROOT = (*_CHOICES, "not", "if", "then", "else", "enum", "const", "$ref")
_ARGUMENT = re.compile(r"[A-Za-z0-9_.-]{1,64}")


def acceptable(schema: Any) -> Schema:
    """A plain object's schema. What is dropped only loosens it, and the server still checks the arguments."""
    if len(written := json.dumps(schema)) > MAX_CHARACTERS:
        return {"type": "object", "properties": {}, "additionalProperties": True}
    finite = json.loads(written, parse_constant=lambda _: None)  # JSON has no infinity, but Python writes one
    root = _flattened(_repaired(finite, MAX_DEPTH))
    _drop_dangling(root, root)
    return root


def with_plain_arguments(schema: Schema) -> tuple[Schema, dict[str, str]]:
    """Renames arguments such as `$filter`, which Anthropic refuses. Also gives the server's name for each new one."""
    new = {name: fitted(name, LONGEST) for name in schema["properties"] if not _ARGUMENT.fullmatch(name)}
    renamed = schema | {"properties": {new.get(name, name): each for name, each in schema["properties"].items()}}
    if "required" in schema:
        renamed["required"] = [new.get(name, name) for name in schema["required"]]
    if new:
        _drop_dangling(renamed, renamed)
    return renamed, {plain: name for name, plain in new.items()}


def _repaired(node: Any, depth: int) -> Schema:
    if not (isinstance(node, dict) and depth):
        return {}
    repaired: Schema = {}
    for key, value in node.items():
        if _is_sound(key, value):
            repaired[key] = value
        elif key in _ONE and isinstance(value, dict):
            repaired[key] = _repaired(value, depth - 1)
        elif key in (*_CHOICES, "prefixItems", "items") and isinstance(value, list) and value:
            repaired["prefixItems" if key == "items" else key] = [_repaired(each, depth - 1) for each in value]
        elif key in _BY_NAME and isinstance(value, dict):
            repaired[key] = {name: _repaired(each, depth - 1) for name, each in value.items()}
        elif key == "required" and isinstance(value, list):
            repaired[key] = list(dict.fromkeys(each for each in value if isinstance(each, str)))
        elif key == "type" and (types := [each for each in _TYPES if each in _listed(value)]):
            repaired[key] = types if len(types) > 1 else types[0]
        elif key == "$ref" and isinstance(value, str) and value != "#":  # llama.cpp's server refuses that one
            repaired[key] = value
    if "array" in _listed(repaired.get("type")):
        repaired.setdefault("items", {})  # OpenAI refuses an array without
    if (pattern := repaired.get("pattern")) is not None and not (pattern.startswith("^") and pattern.endswith("$")):
        # llama.cpp's server refuses a pattern that leaves an end open, so the model is told of it in words.
        del repaired["pattern"]
        repaired["description"] = f"{repaired.get('description', '')} (pattern: {pattern})".lstrip()
    return repaired


def _is_sound(key: str, value: Any) -> bool:
    """Whether it is a keyword that holds no schema, with a value that the keyword can have."""
    if key in _COUNTS:
        return type(value) is int and value >= 0
    if key in ("enum", "multipleOf"):
        return type(value) in _VALUES[key] and (value if key == "multipleOf" else len(value)) > 0
    return key in ("default", "const") or type(value) in _VALUES.get(key, ())


def _flattened(root: Schema) -> Schema:
    """Providers take no choice or reference at the root, so the arguments of all its branches are offered together."""

    def resolved(nodes: list[Schema]) -> list[Schema]:
        return [*nodes, *(_target(root, node["$ref"]) or {} for node in nodes if "$ref" in node)]

    certain = resolved([root, *root.get("allOf", ())])
    possible = resolved([each for node in certain for key in ("anyOf", "oneOf") for each in node.get(key, ())])
    properties: dict[str, Schema] = {}
    for node in {id(node): node for node in (*certain, *possible)}.values():
        for name, each in node.get("properties", {}).items():
            # Branches often differ in one constant, and any of those must remain possible.
            first = properties.setdefault(name, each)
            if first != each:
                properties[name] = {"anyOf": [*(first["anyOf"] if first.keys() == {"anyOf"} else [first]), each]}
    required = [name for node in certain for name in node.get("required", ()) if name in properties]
    kept = {key: value for key, value in root.items() if key not in (*_NOT_AT_THE_ROOT, "required")}
    kept |= {"type": "object", "properties": properties}
    return kept | {"required": list(dict.fromkeys(required))} if required else kept


def _drop_dangling(node: Schema, root: Schema) -> None:
    end: Schema | None = node
    for _ in range(MAX_DEPTH):
        end = _target(root, end["$ref"]) if end and "$ref" in end else end
    if end is None or "$ref" in end:  # it leads nowhere, or in a circle
        del node["$ref"]
    for key, value in node.items():
        if key in (*_ONE, *_CHOICES, "prefixItems", *_BY_NAME):
            for child in value.values() if key in _BY_NAME else _listed(value):
                if isinstance(child, dict):
                    _drop_dangling(child, root)


def _target(root: Schema, reference: str) -> Schema | None:
    """The schema that a reference within this one points at."""
    start, *path = (step.replace("~1", "/").replace("~0", "~") for step in reference.split("/"))
    steps = iter(path)
    node: Any = root if start == "#" else None
    try:
        for key in steps:
            if key in _BY_NAME:
                node = node[key][next(steps)]
            elif key in (*_CHOICES, "prefixItems"):
                node = node[key][int(next(steps))]
            else:
                node = node[key] if key in _ONE else None
    except (LookupError, TypeError, ValueError, StopIteration):
        return None
    return node if isinstance(node, dict) else None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
