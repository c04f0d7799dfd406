from unittest import mock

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

from gateway.agent import clients

HISTORY = [
    ModelRequest(
        [UserPromptPart(["look", BinaryContent(b"\x89PNG", media_type="image/png")])], instructions="Be brief"
    ),
    ModelResponse([TextPart("One moment."), ToolCallPart("find", {"what": "é"}, "call_1")]),
    ModelRequest([ToolReturnPart("find", "found", "call_1")]),
]


@pytest.mark.parametrize("tools", [[], [ToolDefinition(name="find", description="Finds.")]])
async def test_a_tuned_client_sends_what_the_sdk_would(model, tools, monkeypatch):
    monkeypatch.setattr(clients, "_create_untransformed", patch := mock.Mock(wraps=clients._create_untransformed))
    for change in (id, clients.tune):
        chat = OpenAIChatModel("fake", provider=OpenAIProvider(base_url=f"{model.url}/v1", api_key="key"))
        change(chat)
        async with chat:
            await model_request(chat, HISTORY, model_request_parameters=ModelRequestParameters(function_tools=tools))

    patch.assert_called_once()  # or the libraries no longer go through the method that is patched
    stock, tuned = model.requests
    assert tuned.body == stock.body
    assert len(tuned.messages) == 4
    assert tuned.tools == [each.name for each in tools]


async def test_connecting_has_a_shorter_limit_than_the_answer(model):
    async with clients.http_client_for("openai-chat") as http:
        response = await http.get(model.url, timeout=300)

    assert response.request.extensions["timeout"]["connect"] == clients.CONNECT_SECONDS
    assert response.request.extensions["timeout"]["read"] == 300
