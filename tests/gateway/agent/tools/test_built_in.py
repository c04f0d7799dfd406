from pydantic import BaseModel

from gateway.agent.tools.built_in import RefusedCallError, async_built_in
from gateway.agent.tools.tool import ToolResult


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
