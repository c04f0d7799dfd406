"""Checks calls against an OpenAPI description, more strictly than it asks: a field that it does not list is an error.

These descriptions allow any further field, so a misspelt one would otherwise pass.
"""

import re
from contextlib import suppress

from jsonschema import Draft202012Validator, validators
from jsonschema.exceptions import ValidationError, best_match


class Description:
    def __init__(self, document, prefix=""):
        self._document = document
        self._prefix = prefix
        self._requests = _validator(document, needs_every_field=True)
        # A fake gives only the fields that the adapter reads.
        self._answers = _validator(document, needs_every_field=False)

    def operation(self, call):
        """Its operation with all the parameters, and the values in its path. None if there is no such operation."""
        found = []
        for template, item in self._document["paths"].items():
            pattern = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^/]+)", re.escape(self._prefix + template))
            if (match := re.fullmatch(pattern, call.path)) and (operation := item.get(call.method.lower())):
                parameters = [*item.get("parameters", ()), *operation.get("parameters", ())]
                found.append((operation | {"parameters": parameters}, match.groupdict()))
        return min(found, key=lambda each: len(each[1]), default=None)  # "/users/@me" before "/users/{user_id}"

    def request_errors(self, call, operation, in_path):
        given = {"path": in_path, "query": dict(call.query), "header": dict(call.headers)}
        for parameter in operation["parameters"]:
            name = parameter["name"].lower() if parameter["in"] == "header" else parameter["name"]
            if (text := given[parameter["in"]].pop(name, None)) is not None:
                yield from _errors(self._requests, parameter["schema"], _typed(text, parameter["schema"]), name)
            elif parameter.get("required"):
                yield f"{name} is missing"
        yield from (f"{name} is not a parameter" for name in given["query"])
        bodies = operation.get("requestBody", {})
        if call.body is None:
            yield from ["the body is missing"] if bodies.get("required") else []
        elif accepted := bodies.get("content", {}).get(call.media_type):
            yield from _errors(self._requests, accepted["schema"], call.body, "body")
        else:
            yield f"it takes no body of {call.media_type}"

    def answer_errors(self, call, operation):
        successes = (each for status, each in operation["responses"].items() if status.startswith("2"))
        schemas = [json["schema"] for each in successes if (json := each.get("content", {}).get("application/json"))]
        if call.answer is not None and schemas:
            yield from _errors(self._answers, {"anyOf": schemas}, call.answer, "the fake's answer")


def _typed(text, schema):
    """The value that a parameter's text stands for."""
    with suppress(ValueError, KeyError):
        return {"integer": int, "boolean": {"true": True, "false": False}.__getitem__}[schema["type"]](text)
    return text


def _errors(validator, schema, value, name):
    for error in validator.evolve(schema=_whole(schema, validator.schema)).iter_errors(value):
        cause = best_match([error])
        where = re.sub(r"\[\d+\]", "[]", cause.json_path.removeprefix("$"))
        yield f"{name}{where}: {re.sub(r'[0-9]{5,}', 'N', cause.message)[-200:]}"


def _validator(document, *, needs_every_field):
    """Its own schema is only a place where references can be looked up."""
    schemas = {name: _strict(each, document) for name, each in document["components"]["schemas"].items()}

    def required(validator, names, value, schema):
        if needs_every_field and isinstance(value, dict):
            yield from (ValidationError(f"{name} is missing") for name in names if name not in value)

    kind = validators.extend(Draft202012Validator, {"required": required})
    return kind({"components": {"schemas": schemas}}, format_checker=Draft202012Validator.FORMAT_CHECKER)


def _whole(schema, document):
    """The schema of a value as a whole, as opposed to one of several that describe it together."""
    target = document["components"]["schemas"].get(schema.get("$ref", "").rpartition("/")[2], {})
    if choice := target.get("discriminator"):
        kinds = choice["mapping"].items()
        schema = {
            "anyOf": [{"$ref": ref, "properties": {choice["propertyName"]: {"const": kind}}} for kind, ref in kinds]
        }
    return _strict(schema, document) | {"unevaluatedProperties": False}


def _strict(schema, document):
    strict = dict(schema)
    if "properties" in schema:
        strict["properties"] = {name: _whole(each, document) for name, each in schema["properties"].items()}
    if "items" in schema:
        strict["items"] = _whole(schema["items"], document)
    for keyword in schema.keys() & {"allOf", "anyOf", "oneOf"}:
        # Where required fields may be missing, several alternatives can fit.
        strict["allOf" if keyword == "allOf" else "anyOf"] = [_strict(each, document) for each in strict.pop(keyword)]
    if schema.get("nullable") and "type" in schema:  # OpenAPI 3.0's spelling
        strict["type"] = [schema["type"], "null"]
    return strict
