import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic_ai.profiles.google import GoogleJsonSchemaTransformer
from pydantic_ai.profiles.openai import OpenAIJsonSchemaTransformer

from gateway.agent.mcp.schemas import acceptable, with_plain_arguments
from tests.platforms.mcp_remote import RemoteServer
from tests.platforms.mcp_server import logged, tool

EMPTY, TEXT = {"type": "object", "properties": {}}, {"type": "string"}
KEYS = (
    "type properties items required $ref $defs definitions anyOf allOf oneOf not enum default minimum minItems "
    "additionalProperties prefixItems description multipleOf pattern patternProperties a $a"
)
WORDS = ["object", "array", "string", "any", "a", "(", "#", "#/$defs/a", "#/properties/a", "#/anyOf/0", "http://x/y"]
junk = st.recursive(
    st.sampled_from([None, True, 0, -1, 1.5, float("inf"), *WORDS]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=6),
    max_leaves=25,
)


def of(**properties):
    return {"type": "object", "properties": properties}


@pytest.mark.parametrize(
    ("odd", "repaired"),
    [
        (None, EMPTY),
        ({"type": "string"}, EMPTY),
        ({"$schema": "http://json-schema.org/draft-07/schema#", "type": "object", "required": ["gone"]}, EMPTY),
        (of(a={"type": "array"}), of(a={"type": "array", "items": {}})),
        (of(a={"type": "any", "required": True, "exclusiveMinimum": True}), of(a={})),
        (of(a={"$ref": "https://example.com/a.json"}, b={"$ref": "#/$defs/gone"}), of(a={}, b={})),
        (of(a={"minItems": -1, "multipleOf": 0, "maximum": float("inf"), "enum": []}), of(a={})),
        (of(a={"$ref": "#/properties/a"}), of(a={})),
        (of(a={"$ref": "#", "description": "The same again."}), of(a={"description": "The same again."})),
        (
            of(a={"pattern": "^https://", "description": "A link."}, b={"pattern": "x$"}, c={"pattern": "^x$"}),
            of(
                a={"description": "A link. (pattern: ^https://)"},
                b={"description": "(pattern: x$)"},
                c={"pattern": "^x$"},
            ),
        ),
        ({"$ref": "#/$defs/A", "$defs": {"A": of(a=TEXT)}}, of(a=TEXT) | {"$defs": {"A": of(a=TEXT)}}),
        ({"allOf": [of(a=TEXT) | {"required": ["a"]}, of(b=TEXT)]}, of(a=TEXT, b=TEXT) | {"required": ["a"]}),
        (
            {"oneOf": [of(kind={"const": 1}, a=TEXT) | {"required": ["a"]}, of(kind={"const": 2})]},
            of(kind={"anyOf": [{"const": 1}, {"const": 2}]}, a=TEXT),
        ),
    ],
)
def test_odd_schemas_are_repaired(odd, repaired):
    assert acceptable(odd) == repaired


def test_a_sound_schema_is_left_alone():
    node = of(name=TEXT | {"description": "d", "default": None}, more={"type": "array", "items": {"$ref": "#/$defs/N"}})
    sound = of(tree={"$ref": "#/$defs/N"}, type=TEXT, same={"$ref": "#/properties/type"})
    sound |= {"$defs": {"N": node}, "required": ["tree"], "additionalProperties": False}
    assert acceptable(sound) == sound


def test_size_and_depth_are_bounded():
    deep = TEXT
    for _ in range(150):
        deep = of(a=deep)
    assert json.dumps(acceptable(deep)).count('"a"') == 32
    assert acceptable(of(a={"enum": list(range(100_000))}))["properties"] == {}


@given(junk | st.fixed_dictionaries({"properties": st.fixed_dictionaries({"a": junk, "$a": junk}), "$defs": junk}))
def test_anything_becomes_a_valid_schema_that_providers_can_transform(odd):
    schema, _ = with_plain_arguments(acceptable(odd))
    Draft202012Validator.check_schema(schema, format_checker=None)
    json.dumps(schema, allow_nan=False)
    for transformer in (OpenAIJsonSchemaTransformer, GoogleJsonSchemaTransformer):
        assert transformer(schema).walk()["type"] == "object"


async def test_a_renamed_argument_reaches_the_server_under_its_own_name(pool, calls):
    listed = [tool("query", **{"$filter": "string", "top": "integer"})]
    async with RemoteServer("http", calls, listed) as server, pool(mail=server.settings()) as servers:
        [query] = servers.tools()
        renamed, top = query.parameters["required"]
        assert renamed.startswith("filter_")
        await query.call({renamed: "unread", top: 3})
    assert logged(calls)[0]["arguments"] == {"$filter": "unread", "top": 3}
