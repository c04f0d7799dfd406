import json
import re
import tomllib

import pytest
from jsonschema import Draft7Validator

from gateway.setup.reference import reference_text
from gateway.setup.schema import config_schema, schema_text
from tests.test_docs import PAGES, ROOT, blocks


@pytest.fixture(scope="module")
def mistakes():
    Draft7Validator.check_schema(schema := config_schema())
    validator = Draft7Validator(schema)
    # Editors hand a validator TOML's dates as text.
    return lambda text: [
        each.json_path for each in validator.iter_errors(json.loads(json.dumps(tomllib.loads(text), default=str)))
    ]


@pytest.mark.parametrize(("file", "make"), [("gatehouse.schema.json", schema_text), ("reference.md", reference_text)])
def test_the_published_copy_is_current(file, make):
    is_current = (ROOT / "docs" / file).read_text() == f"{make()}\n"
    assert is_current, f"docs/{file} is stale: run make reference"


def test_every_key_is_explained():
    assert re.findall(r"^\| `(\w+)` .*\|  \|$", reference_text(), re.MULTILINE) == []


def test_every_example_in_the_manual_fits_the_schema(mistakes):
    examples = [
        (ROOT / "deploy/gatehouse.toml").read_text(),
        *(text for page in PAGES for text in blocks(page, "toml")),
    ]
    assert len(examples) > 20
    assert {text: found for text in examples if (found := mistakes(text))} == {}


@pytest.mark.parametrize(
    "text",
    [
        "channels.telegram.allow = [12345]",
        'channels.slack.allow = "*"',
        'turns = { concurrent = "${N}", mid_turn = "${MODE:-steer}" }',
        'channels.discord.api_url = "${URL}"',
        'agents.a = { permissions = ["x"], schedule = "0 9 * * *", model = "ollama:qwen3" }',
        "mcp.servers.a.env = { PORT = 1, DEBUG = true }",
    ],
)
def test_an_editor_accepts_short_forms_variables_and_part_of_a_table(mistakes, text):
    assert mistakes(text) == []


@pytest.mark.parametrize(
    ("text", "where"),
    [
        ('http.listn = "a:1"', "$.http"),
        ('turns.concurrent = "many"', "$.turns.concurrent"),
        ("turns.concurrent = 0", "$.turns.concurrent"),
        ('gates.rules = [{ name = "a", action = "ban" }]', "$.gates.rules[0].action"),
        ('gates.rules = [{ name = "a" }]', "$.gates.rules[0]"),
        ("channels.irc = {}", "$.channels"),
    ],
)
def test_an_editor_marks_a_mistake(mistakes, text, where):
    assert mistakes(text) == [where]
