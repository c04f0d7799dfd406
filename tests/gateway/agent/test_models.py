"""A provider's usual key is enough. Each provider's real SDK is pointed at a fake that streams one answer."""

import pytest

from gateway.agent.models import Models
from gateway.common.errors import ConfigError
from gateway.config.load import load_config
from gateway.setup.models import hosted_model_checks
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
        monkeypatch.setenv(key, "a-fake-key")
        monkeypatch.setenv(address, provider.url)
        async with world.running():
            for text in ("I am jo@example.com", "again"):
                said = await telegram.say(AMY, text)
                await world.taken_in(len(provider.requests) + 1)
                await world.settled()

    assert telegram.texts(said) == ["Hello, jo@example.com"] * 2
    expected = ("a-fake-key", "a team's assistant", "I am [EMAIL_ADDRESS_1]", ANSWER, "list_schedules")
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


async def test_openai_is_asked_to_store_nothing_and_gets_no_id_without_its_reasoning(world, telegram):
    async with Provider() as provider:
        world.model_keys = {"name": "openai:gpt-6.2-sol", "base_url": provider.url, "api_key": "a-fake-key"}
        world.model_keys |= {"max_output_tokens": 2000, "thinking": "low"}
        async with world.running("agents.plain.tools = false"):
            for count in (1, 2):
                await telegram.say(AMY, "hello")
                await world.taken_in(count)
                await world.settled()

    first, second = provider.bodies
    assert (first["store"], first["max_output_tokens"], first["reasoning"]["effort"]) == (False, 2000, "low")
    [answer] = [item for item in second["input"] if item.get("role") == "assistant"]
    assert "id" not in answer


async def test_ollama_is_never_sent_more_than_its_window(world, telegram, model):
    world.model_keys = {"name": "ollama:qwen3", "base_url": f"{model.url}/v1"}
    model.ollama_window = 3072
    async with world.running("gates.size.max_characters = 20000"):
        await telegram.reply(await telegram.say(AMY, "hello"), "Heard: hello")
        await telegram.reply(await telegram.say(AMY, "lengthy " * 1200), "too long")
    assert not model.saw("lengthy")


@pytest.mark.parametrize(
    ("window", "status", "words"), [(4096, "warning", "4,096"), (None, "warning", "assumed"), (65536, "ok", "65,536")]
)
async def test_doctor_reports_ollamas_window(world, model, window, status, words):
    world.model_keys = {"name": "ollama:qwen3", "base_url": f"{model.url}/v1"}
    model.ollama_window = window
    [check] = hosted_model_checks(load_config(world.configure()))
    _, diagnosis = [each async for each in check.run()]
    assert (diagnosis.status, words in diagnosis.text) == (status, True)
