"""Each provider's real SDK reads a usage reply, and the cost is what was worked out by hand from the price list."""

import json

import pytest
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart
from pydantic_ai.usage import RequestUsage

from gateway.agent.clients import close_model
from gateway.agent.cost.meter import MeteredRequest
from gateway.agent.endpoint import Endpoint
from gateway.agent.models import load_model
from gateway.agent.settings import ModelSettings
from gateway.common.errors import ConfigError
from gateway.config.load import load_config
from gateway.config.prices import cost_of, price_of
from gateway.domain.usage import Total, dollars
from tests.gateway.agent.cost.spending import DIME, PRICE, answer_to, requests_of
from tests.platforms.providers import Provider

# Tokens times dollars a million, which gives micro-dollars: uncached, read from the cache, written to it, output.
WORKED = {
    "anthropic:claude-haiku-4-5": (10_500, 1000 * 1 + 20_000 * 0.1 + 4000 * 1.25 + 500 * 5),
    "openai:gpt-6.2-sol": (17_300, 1000 * 2 + 8000 * 0.1 + 3000 * 2.5 + 700 * 10),
    "openai-chat:gpt-4.1": (17_600, 4000 * 2 + 8000 * 0.5 + 700 * 8),
    "google:gemini-3.5-flash-lite": (4380, 4000 * 0.3 + 6000 * 0.03 + (300 + 900) * 2.5),
}


async def metered(config, settings):
    """One request that is not streamed."""
    model = load_model(config, settings, ())
    response = await model_request(model, [ModelRequest.user_text_prompt("hi")])
    await close_model(model)
    return MeteredRequest(str, response, whole=True).usage(config, settings, "", "turn")


async def test_cost_matches_the_figures_worked_out_above(world, telegram):
    async with Provider() as provider:
        agents = "".join(
            f'[agents.a{n}]\nmodel = {{ name = "{name}", base_url = "{provider.url}", api_key = "fake" }}\n'
            f"[[gates.rules]]\nname = 'to-{n}'\nwhen = 'text == \"{n}\"'\naction = 'route'\nagent = 'a{n}'\n"
            for n, name in enumerate(WORKED)
        )
        async with world.running(agents):
            for n in range(len(WORKED)):
                assert "Hello" in await answer_to(world, telegram, str(n))
            requests = requests_of(world)
        config = load_config(world.config_file)
        unstreamed = [await metered(config, agent.model) for agent in config.agents.values()]

    assert provider.streamed == [True] * 5 + [False] * 3  # Pydantic AI always streams from Anthropic
    assert {each.model: (each.cost / 1000,) * 2 for each in requests} == WORKED
    assert [(each.input_tokens, each.cache_read_tokens, each.cache_write_tokens) for each in requests] == [
        (25_000, 20_000, 4000),
        (12_000, 8000, 3000),
        (12_000, 8000, 0),
        (10_000, 6000, 0),
    ]
    assert "Spent in this run: $0.0498 in 4 model requests." in world.log
    assert "Spent so far in this run: $0.0105 in 1 model request" in world.log
    assert [Total.of(each) for each in unstreamed] == [Total.of(each) for each in requests]
    to_anthropic, *to_others = provider.bodies[:4]
    assert all(
        "cache_control" in each for each in (to_anthropic, to_anthropic["system"][-1], to_anthropic["tools"][-1])
    )
    assert not any("cache" in json.dumps(body) for body in to_others)


async def test_caching_is_asked_of_openai_itself_unless_it_is_turned_off(world):
    def caches(**keys):
        settings = ModelSettings(name="openai:gpt-6.2-sol", api_key="never-sent", **keys)
        return Endpoint(load_model(load_config(world.configure()), settings, ()), settings).caches

    assert [caches(), caches(cache=False)] == [True, False]


@pytest.mark.parametrize(
    ("name", "prices", "micro_dollars"),
    [
        ("openai-chat:nobody-knows", "", None),
        ("ollama:gpt-4.1", "", None),
        ("cerebras:qwen-3-coder-480b", "", None),  # listed, with no price
        ("local:some/model", "", 0),
        ("ollama:qwen3", '[prices."ollama:qwen3"]\ninput = 0\noutput = 0', 0),
        ("openai:gpt-4.1", '[prices."OpenAI:GPT-4.1"]\ninput = "$1"\noutput = 3', 1000 + 300),
        ("a:b", '[prices."a:b"]\ninput = 1\noutput = 3\ncache_read = 0.1\ncache_write = 2', 300 + 50 + 400 + 300),
    ],
)
async def test_an_admins_price_comes_first_and_an_unknown_model_has_none(world, name, prices, micro_dollars):
    used = RequestUsage(input_tokens=1000, cache_read_tokens=500, cache_write_tokens=200, output_tokens=100)
    cost = cost_of(price_of(load_config(world.configure(prices)), ModelSettings(name=name)), used)
    assert cost == (micro_dollars and micro_dollars * 1000)


@pytest.mark.parametrize(
    ("counts", "tokens"),
    [
        ({"input_tokens": 10, "cache_read_tokens": 90, "output_tokens": 10}, (100, 10)),
        ({"input_tokens": -100, "output_tokens": -10}, (100, 10)),
        ({"input_tokens": 100}, (100, 10)),
    ],
)
async def test_a_count_that_cannot_be_right_is_estimated_so_that_budgets_still_see_it(world, counts, tokens):
    config = load_config(world.configure(PRICE))
    response = ModelResponse([TextPart("four" * 10)], usage=RequestUsage(**counts))
    used = MeteredRequest(lambda: "four" * 100, response, whole=True).usage(config, config.model, "", "turn")
    assert ((used.input_tokens, used.output_tokens), used.cost, used.estimated) == (tokens, DIME, True)


def test_no_total_reads_as_free_unless_it_is():
    assert [*map(dollars, (0, 7, 12_345, 12_345_678, 100_000_000, 1_234_567_000_000))] == [
        *("$0.00", "$0.000000007", "$0.000012", "$0.0123", "$0.10", "$1,234.57")
    ]
    assert (str(total := Total(requests=2, unpriced=2)), total.usd) == ("unpriced", None)
    assert str(Total(requests=3, unpriced=2, estimated=1, cost=10**9)) == "about $1.00 + 2 unpriced"


@pytest.mark.parametrize(
    ("keys", "text", "complaint"),
    [
        ({}, "budgets.turn = 1", r'openai-chat:fake has no price. Add \[prices."openai-chat:fake"]'),
        ({"fallbacks": ["ollama:spare"]}, f"budgets.user.day = 1\n{PRICE}", "ollama:spare has no price"),
        ({}, f"budgets.total.month = 0\nagents.a.model = 'ollama:own'\n{PRICE}", "ollama:own has no price"),
        ({}, f"budgets.agents.nobody.day = 1\n{PRICE}", "no agent named nobody"),
        ({}, f"budgets.users.U1.day = 1\n{PRICE}", "channel before the id"),
        ({}, f"budgets.chats.'slak:C1'.day = 1\n{PRICE}", "no channel named slak"),
        ({}, "budgets.turn = -1", "budgets.turn: .*greater than or equal to 0"),
        ({}, "budgets.turn = nan", "budgets.turn: .*finite"),
        ({}, "budgets.turn = '1,50'", "budgets.turn: .*plain number"),
        ({}, "[prices.'a:b']\ninput = 1", "output: it is missing"),
        ({"fallbacks": ["local:x"]}, "", "fallbacks.*cannot take a turn over"),
    ],
)
async def test_mistakes_are_configuration_errors(world, keys, text, complaint):
    world.model_keys |= keys
    with pytest.raises(ConfigError, match=complaint):
        load_config(world.configure(text))
