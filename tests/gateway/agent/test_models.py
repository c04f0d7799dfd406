"""A provider's usual key is enough. Each provider's real SDK is pointed at a stand-in that streams one answer."""

import json

import pytest
from aiohttp import web

from gateway.agent.models import Models
from gateway.config.load import load_config
from gateway.errors import ConfigError
from tests.platforms.loopback import LoopbackServer
from tests.platforms.platform import AMY

ANSWER, TOKENS = "Hello, [EMAIL_ADDRESS_1]", {"input_tokens": 7, "output_tokens": 3}
_MESSAGE = {"id": "m", "type": "message", "role": "assistant", "content": [], "model": "m", "status": "completed"}
_RESPONSE = {"id": "r", "object": "response", "created_at": 1, "model": "m", "output": [], "status": "completed"}
_PLACE = {"item_id": "m", "output_index": 0, "content_index": 0}
EVENTS = {
    "messages": [
        {"type": "message_start", "message": _MESSAGE | {"usage": TOKENS}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": ANSWER}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": TOKENS},
        {"type": "message_stop"},
    ],
    "responses": [
        {"type": "response.created", "response": _RESPONSE | {"status": "in_progress"}},
        {"type": "response.output_item.added", "output_index": 0, "item": _MESSAGE},
        {"type": "response.output_text.delta", "delta": ANSWER, "logprobs": [], **_PLACE},
        {"type": "response.completed", "response": _RESPONSE},
    ],
    "streamGenerateContent": [
        {"candidates": [{"content": {"role": "model", "parts": [{"text": ANSWER}]}, "finishReason": "STOP"}]}
    ],
}


class Provider(LoopbackServer):
    def __init__(self):
        self.requests = []

    def routes(self):
        return [web.post("/{path:.*}", self._answer)]

    async def _answer(self, request):
        self.requests.append(f"{dict(request.headers)} {await request.text()}")
        [events] = [events for ending, events in EVENTS.items() if request.path.endswith(ending)]
        named = (f"event: {each['type']}\n" if "type" in each else "" for each in events)
        body = "".join(f"{name}data: {json.dumps(each)}\n\n" for name, each in zip(named, events, strict=True))
        return web.Response(text=body, content_type="text/event-stream")


@pytest.mark.parametrize(
    ("key", "address"),
    [
        ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
        ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
        ("GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL"),
    ],
)
async def test_a_usual_key_chooses_its_provider(world, telegram, monkeypatch, key, address):
    world.model_keys = {}
    async with Provider() as provider:
        monkeypatch.setenv(key, "a-stand-in-key")
        monkeypatch.setenv(address, provider.url)
        async with world.running():
            for text in ("I am jo@example.com", "again"):
                said = await telegram.say(AMY, text)
                await world.taken_in(len(provider.requests) + 1)
                await world.settled()

    assert telegram.texts(said) == ["Hello, jo@example.com"] * 2
    expected = ("a-stand-in-key", "a team's assistant", "I am [EMAIL_ADDRESS_1]", ANSWER, "list_schedules")
    assert [each for each in expected if each not in provider.requests[1]] == []


@pytest.mark.parametrize(
    ("name", "complaint"), [("nobody:x", "no such provider"), ("anthropic:x", "ANTHROPIC_API_KEY")]
)
async def test_a_model_that_cannot_be_made_is_a_configuration_error(world, name, complaint):
    world.model_keys = {"name": name}
    with pytest.raises(ConfigError, match=rf"line \d+: model.name: .*{complaint}"):
        Models(load_config(world.configure()))


async def test_ollama_needs_no_key(world, telegram, model):
    world.model_keys = {"name": "ollama:qwen3", "base_url": f"{model.url}/v1"}
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "hello"), "Heard: hello")
    assert model.requests[0].body["model"] == "qwen3"
