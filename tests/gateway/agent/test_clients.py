from contextlib import nullcontext
from unittest import mock

import httpx2
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from openai.resources.chat import AsyncCompletions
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

from gateway.agent import openai_client
from gateway.agent.clients import close_model, make_provider

HISTORY = [
    ModelRequest(
        [UserPromptPart(["look", BinaryContent(b"\x89PNG", media_type="image/png")])], instructions="Be brief"
    ),
    ModelResponse([TextPart("One moment."), ToolCallPart("find", {"what": "é"}, "call_1")]),
    ModelRequest([ToolReturnPart("find", "found", "call_1")]),
]


@pytest.mark.parametrize("tools", [[], [ToolDefinition(name="find", description="Finds.")]])
async def test_the_quick_client_sends_what_the_sdk_would(model, tools, monkeypatch):
    create = AsyncCompletions.create
    monkeypatch.setattr(AsyncCompletions, "create", usual := mock.create_autospec(create, side_effect=create))
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "not-for-chat")
    monkeypatch.setattr(openai_client, "_limit_connecting", sent := mock.AsyncMock())
    arguments = {"base_url": f"{model.url}/v1", "api_key": "key"}
    settings = {"timeout": 77, "extra_body": {"top_k": 3}, "extra_headers": {"X-Team": "support"}}
    parameters = ModelRequestParameters(function_tools=tools)
    stock_provider = OpenAIProvider(**arguments, http_client=openai_client.http_client())
    for provider in (stock_provider, make_provider("openai-chat", arguments)):
        chat = OpenAIChatModel("fake", provider=provider)
        await model_request(chat, HISTORY, model_settings=settings, model_request_parameters=parameters)
        await close_model(chat)
        assert provider.client.is_closed()

    usual.assert_called_once()
    stock_request, quick_request = (each.args[0] for each in sent.call_args_list)
    assert quick_request.url == stock_request.url
    assert quick_request.headers == stock_request.headers
    assert quick_request.extensions["timeout"] == stock_request.extensions["timeout"]
    stock, quick = model.requests
    assert quick.body == stock.body
    assert len(quick.messages) == 4
    assert quick.tools == [each.name for each in tools]


async def test_connecting_has_a_shorter_limit_than_the_answer(model):
    async with openai_client.http_client() as http:
        response = await http.get(model.url, timeout=300)

    assert response.request.extensions["timeout"]["connect"] == openai_client.CONNECT_SECONDS
    assert response.request.extensions["timeout"]["read"] == 300


@pytest.mark.parametrize(("hang_ups", "is_answered"), [(1, True), (2, False)])
async def test_a_request_on_a_connection_that_the_server_closes_goes_again_once(hang_ups, is_answered):
    requests = []

    async def answer(request):
        requests.append(await request.read())
        if len(requests) <= hang_ups:
            request.transport.close()
        return web.Response()

    async with RawTestServer(answer) as server, openai_client.http_client() as http:
        with nullcontext() if is_answered else pytest.raises(httpx2.TransportError):
            await http.post(str(server.make_url("/")), content=b"question")

    assert requests == [b"question"] * 2
