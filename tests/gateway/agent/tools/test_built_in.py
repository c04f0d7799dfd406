import ast
import re
from importlib import import_module
from pathlib import Path

from pydantic import BaseModel

from gateway.agent.tools.built_in import RefusedCallError, async_built_in
from gateway.agent.tools.tool import ToolResult
from gateway.agent.tools.visible import SEARCH

ROOT = Path(__file__).parents[4]


class Chart(BaseModel):
    title: str
    format: str | None = None
    minimum: list[int] = []


async def draw(chart):
    if chart.format == "gif":
        raise RefusedCallError("no such format")
    return ToolResult(chart.title)


CHART = async_built_in("chart", "", Chart, draw, read_only=True, within_chat=True)


def test_a_parameter_may_have_the_name_of_a_schema_keyword():
    properties = {"title": {"type": "string"}, "format": {"type": "string"}}
    properties["minimum"] = {"type": "array", "items": {"type": "integer"}}
    assert CHART.parameters == {"type": "object", "properties": properties, "required": ["title"]}


async def test_bad_arguments_and_refusals_become_results():
    assert await CHART.call({"title": "Sales"}) == ToolResult("Sales")
    assert (await CHART.call({})).text == "Not done: title: Field required."
    assert (await CHART.call({"title": "", "format": "gif"})).failed


def names_defined_in(file):
    """Read from the source, since no one turn is offered every tool."""
    for node in ast.walk(ast.parse(file.read_text())):
        match node:
            case ast.Call(ast.Name(function), [ast.Constant(name), *_]) if function.endswith("built_in"):
                yield name
            case ast.Call(ast.Name("built_in" | "async_built_in"), [ast.Name(constant), *_]) if constant.isupper():
                yield getattr(import_module(".".join(file.relative_to(ROOT).with_suffix("").parts)), constant)


def test_built_in_tools_have_distinct_names_and_the_manual_lists_them_all():
    names = [SEARCH, *(name for file in ROOT.glob("gateway/agent/**/*.py") for name in set(names_defined_in(file)))]
    table = (ROOT / "docs/tools.md").read_text().partition("| Tools | What they do |")[2].partition("\n\n")[0]
    listed = [name for row in table.strip().splitlines() for name in re.findall(r"`(\w+)`", row.split("|")[1])]

    assert len(names) == len(set(names))
    assert sorted(listed) == sorted(names)
