from functools import partial

import pytest
from pydantic_ai.direct import model_request
from pydantic_ai.messages import (
    BinaryContent,
    ModelRequest,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.tools import ToolDefinition

from gateway.agent.clients import tune

HISTORY = [
    ModelRequest(
        [UserPromptPart(["look", BinaryContent(b"\x89PNG", media_type="image/png")])], instructions="Be brief"
    ),
    ModelResponse([TextPart("One moment."), ToolCallPart("find", {"what": "é"}, "call_1")]),
    ModelRequest([ToolReturnPart("find", "found", "call_1")]),
]


@pytest.mark.parametrize("tools", [[], [ToolDefinition(name="find", description="Finds.")]])
async def test_a_tuned_client_sends_what_the_sdk_would(model, tools):
    for change in (id, tune):
        chat = OpenAIChatModel("stand-in", provider=OpenAIProvider(base_url=f"{model.url}/v1", api_key="key"))
        change(chat)
        async with chat:
            await model_request(chat, HISTORY, model_request_parameters=ModelRequestParameters(function_tools=tools))

    assert isinstance(chat.client.chat.completions.create, partial)
    stock, tuned = model.requests
    assert tuned.body == stock.body
    assert len(tuned.messages) == 4
    assert tuned.tools == [each.name for each in tools]
