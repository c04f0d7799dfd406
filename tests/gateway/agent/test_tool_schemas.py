from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.tools import ToolDefinition

from gateway.agent.tool_schemas import remembering_schemas


def parameters(kind):
    schema = {"type": "object", "title": "Find", "properties": {"what": {"type": kind}}}
    return ModelRequestParameters(function_tools=[ToolDefinition(name="find", parameters_json_schema=schema)])


def test_a_schema_is_fitted_once_and_again_when_it_changes():
    stock = OpenAIChatModel("fake", provider=OpenAIProvider(api_key="key"))
    model = remembering_schemas(stock)

    first, again, changed = (
        model.customize_request_parameters(parameters(kind)) for kind in ("string", "string", "integer")
    )

    assert first == stock.customize_request_parameters(parameters("string")) != parameters("string")
    assert again.function_tools[0] is first.function_tools[0]
    assert changed == stock.customize_request_parameters(parameters("integer"))
