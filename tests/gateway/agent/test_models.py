"""A provider's usual key is enough. Each provider's real SDK is pointed at a stand-in that streams one answer."""

import pytest

from gateway.agent.models import Models
from gateway.common.errors import ConfigError
from gateway.config.load import load_config
from tests.platforms.platform import AMY
from tests.platforms.providers import ANSWER, Provider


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
