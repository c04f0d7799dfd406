"""The configuration's reference page, written from its JSON Schema."""

import json
from collections.abc import Iterator

from gateway.setup.schema import VARIABLE, Schema, config_schema

HEAD = """\
# Configuration reference

Every key of `gatehouse.toml`. `make reference` writes this page from the models that read the file.
[Configuration](configuration.md) covers files, layers and variables. `NAME` stands for a name of your choice.

## Top level
"""
_TYPES = {"string": "text", "boolean": "true or false", "array": "list", "object": "table"}
_BOUNDS = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "up to", "exclusiveMaximum": "below"}


def reference_text() -> str:
    lines = [HEAD]
    first_seen: dict[str, str] = {}
    for header, table in _tables(config_schema(), ""):
        keys = {key: each for key, each in table["properties"].items() if "properties" not in each}
        if not keys:
            continue
        lines += [f"{each}\n" for each in (header and f"## `{header}`", table.get("description")) if each]
        if (same := first_seen.setdefault(json.dumps(keys), header)) != header:
            lines.append(f"The keys are those of `{same}`.\n")
            continue
        lines += ["| key | takes | default | meaning |", "| --- | --- | --- | --- |"]
        lines += [_row(key, each, required=key in table.get("required", ())) for key, each in keys.items()]
        lines.append("")
    return "\n".join(lines).rstrip()


def _tables(node: Schema, path: str, *, listed: bool = False) -> Iterator[tuple[str, Schema]]:
    """Each table with keys of its own at or below `node`, under its TOML header."""
    for form in _forms(node):
        if "properties" in form:
            yield path and (f"[[{path}]]" if listed else f"[{path}]"), form
            for key, inner in form["properties"].items():
                yield from _tables(inner, f"{path}.{key}".lstrip("."))
        elif isinstance(inner := form.get("additionalProperties"), dict):
            yield from _tables(inner, f"{path}.NAME")
        elif "items" in form:
            yield from _tables(form["items"], path, listed=True)


def _forms(node: Schema) -> list[Schema]:
    return [form for form in node.get("anyOf", [node]) if form != VARIABLE]


def _row(key: str, node: Schema, *, required: bool) -> str:
    default = "required" if required or node.get("x-required") else ""
    if node.get("default") not in (None, "", [], {}):
        default = f"`{json.dumps(node['default'], ensure_ascii=False)}`"
    cells = (f"`{key}`", _takes(node), default, " ".join(node.get("description", "").split()))
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _takes(node: Schema) -> str:
    forms = _forms(node)
    if forms[0].get("type") == "array":  # any other form is one item without its brackets
        forms = forms[:1]
    return " or ".join(dict.fromkeys(map(_form_in_words, forms)))


def _form_in_words(form: Schema) -> str:
    if "enum" in form:
        return ", ".join(f"`{each}`" for each in form["enum"])
    if "properties" in form.get("items", {}):
        return "list of tables"
    kind: str = form.get("type", "anything")
    bounds = (f"{word} {form[key]:,}" for key, word in _BOUNDS.items() if key in form)
    return " ".join([_TYPES.get(kind, kind), *bounds])
