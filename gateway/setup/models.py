"""Checks on hosted models: each gets a tiny request, made as a turn makes it, with instructions and a tool."""

from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

from pydantic_ai import exceptions
from pydantic_ai.messages import ModelRequest
from pydantic_ai.models import Model

from adapters.guide import Diagnosis, ok, problem, warning
from adapters.threads import in_thread
from gateway.agent.clients import close_model
from gateway.agent.cost.meter import MeteredRequest
from gateway.agent.endpoint import Endpoint, Prompt
from gateway.agent.mcp.descriptions import without_words
from gateway.agent.model_errors import error_name, is_refusal, provider_message
from gateway.agent.models import load_model
from gateway.agent.ollama import window_of
from gateway.agent.settings import ModelSettings
from gateway.agent.tools.built_in import built_in
from gateway.agent.tools.memory import Query
from gateway.agent.tools.tool import Tool
from gateway.agent.tools.visible import MOST_LOADED
from gateway.common.errors import ConfigError
from gateway.common.logs import first_cause
from gateway.config.model import Config
from gateway.config.origin import Key
from gateway.setup.checks import OUT_OF_REACH, Check

FEWEST_TOKENS = 16
"""OpenAI's Responses API takes no lower limit."""
SMALLEST_USEFUL_WINDOW = 16_000
_TOOL = built_in("recall", "Searches what was remembered in this chat.", Query, lambda *_: "")
_FAILURES: dict[type[Exception], Diagnosis] = {
    exceptions.ModelAuthenticationError: problem(
        "the provider rejects the key", "Make a new key, and put it in the provider's variable or in api_key."
    ),
    exceptions.ModelQuotaExceededError: problem("the account is out of credit", "Add credit at the provider."),
    exceptions.ModelNotFoundError: problem(
        "the provider does not know this model", "Check name and base_url. For Ollama, `ollama pull` it."
    ),
    exceptions.ModelRateLimitError: warning("the provider is limiting the rate", "Run this again in a minute."),
    exceptions.ModelConnectionError: problem("the provider cannot be reached", OUT_OF_REACH),
    exceptions.ModelRequestRejectedError: problem(
        "the provider rejects the request", 'Check name and the key. A server like OpenAI\'s needs "openai-chat:".'
    ),
    exceptions.AgentRunError: problem("the provider gave no usable answer", "Check base_url, or try again later."),
}


@dataclass
class _Hosted:
    settings: ModelSettings
    key: Key
    """Where the configuration names it."""
    gets_tools: bool = False


def hosted_model_checks(config: Config) -> Iterator[Check]:
    for hosted in _hosted_models(config):
        yield Check("model", partial(_ask, config, hosted))


def mcp_schema_checks(config: Config, tools: Mapping[str, Sequence[Tool]]) -> Iterator[Check]:
    """For models that have passed their own check. `tools` are those of each server."""
    for hosted in _hosted_models(config):
        for server, offered in tools.items():
            if hosted.gets_tools and offered:
                yield Check(f"mcp:{server}", partial(_offer, config, hosted, offered))


def _hosted_models(config: Config) -> list[_Hosted]:
    """Each that an agent or the judge can come to use, fallbacks included."""
    uses: list[_Hosted] = []
    for name, agent in config.roster.items():
        key: Key = ("agents", name, "model") if agent.model else ("model", "name")
        if not agent.url:
            uses += [_Hosted(each, key, agent.tools) for each in config.model.for_agent(agent.model).chain]
    if config.needs_judge:
        uses += [_Hosted(each, ("judge", "model")) for each in config.model.for_agent(config.judge.model).chain]
    distinct: dict[object, _Hosted] = {}
    for use in uses:
        first = distinct.setdefault((use.settings.name, use.settings.base_url, use.settings.api_key), use)
        first.gets_tools |= use.gets_tools
    return [each for each in distinct.values() if not each.settings.is_local]


@asynccontextmanager
async def _connected(config: Config, hosted: _Hosted) -> AsyncIterator[Endpoint]:
    settings = hosted.settings
    # A model that thinks needs room for that, or its provider rejects the request.
    brief = settings.model_copy(update={} if settings.thinking else {"max_output_tokens": FEWEST_TOKENS})
    model = await in_thread(load_model, config, settings, hosted.key)
    try:
        yield await in_thread(Endpoint, model, brief)
    finally:
        await close_model(model)


async def _ask(config: Config, hosted: _Hosted) -> AsyncIterator[Diagnosis]:
    settings = hosted.settings
    try:
        async with _connected(config, hosted) as endpoint:
            try:
                await _request(endpoint, [_TOOL] if hosted.gets_tools else [])
            except exceptions.ModelRequestRejectedError as rejection:
                if not (hosted.gets_tools and is_refusal(rejection)):
                    raise
                await _request(endpoint, [])
                text = f"{settings.name} rejects requests that have tools{_reason(rejection, settings)}"
                yield problem(text, "Choose a model that can call tools, or set tools = false for its agent.")
                return
            window = await _ollama_window(endpoint.model, settings)
    except ConfigError as error:
        yield problem(str(error), f"Correct the name {settings.name}, or put its provider's key in .env.")
    except Exception as error:
        yield _diagnosis_of(error, settings)
    else:
        yield ok(f"{settings.name} answers")
        if window:
            yield window


async def _offer(config: Config, hosted: _Hosted, tools: Sequence[Tool]) -> AsyncIterator[Diagnosis]:
    """A provider that rejects one tool's schema fails every turn in which that tool is shown."""
    settings = hosted.settings
    try:
        async with _connected(config, hosted) as endpoint:
            for start in range(0, len(tools), MOST_LOADED):
                await _request(endpoint, [without_words(each) for each in tools[start : start + MOST_LOADED]])
    except Exception as error:
        if is_refusal(cause := first_cause(error)):
            text = f"{settings.name} rejects its tools{_reason(cause, settings)}"
            yield warning(text, "Deny the tool at fault in [[tools.rules]], unless you have, or choose another model.")
        else:
            yield _diagnosis_of(error, settings)
    else:
        yield ok(f"{settings.name} accepts its tools")


def _diagnosis_of(error: Exception, settings: ModelSettings) -> Diagnosis:
    """Raises an error that is not a provider's again."""
    cause = first_cause(error)
    if (known := next((each for kind, each in _FAILURES.items() if isinstance(cause, kind)), None)) is None:
        raise error
    reason = _reason(cause, settings) if is_refusal(cause) else ""
    return Diagnosis(known.status, f"{settings.name}: {known.text}{reason}", known.fix)


async def _request(endpoint: Endpoint, tools: Sequence[Tool]) -> None:
    prompt = Prompt("Answer briefly.", [ModelRequest.user_text_prompt("Say OK.")], tools)
    await endpoint.request(prompt, MeteredRequest(lambda: prompt.text), cache=True, on_event=lambda _: None)


def _reason(error: BaseException, settings: ModelSettings) -> str:
    """The provider's own words. The request held nothing private but the key."""
    words = provider_message(error, "")
    if secret := settings.api_key and settings.api_key.get_secret_value():
        words = words.replace(secret, "[hidden]")
    return f" ({error_name(error)}: {words})" if words else ""


async def _ollama_window(model: Model, settings: ModelSettings) -> Diagnosis | None:
    server = await in_thread(window_of, model)
    if server is None:
        return None
    tokens = await server.tokens() or settings.context_tokens
    if tokens is None:
        return warning(
            f"{settings.name}: Ollama reports no context window, so {server.DEFAULT_TOKENS:,} tokens are assumed",
            "Set context_tokens in [model] to the window that the server uses.",
        )
    if tokens < SMALLEST_USEFUL_WINDOW:
        return warning(
            f"{settings.name}: its context window of {tokens:,} tokens is too small for files, tools and long chats",
            "Start Ollama with OLLAMA_CONTEXT_LENGTH=64000, or set num_ctx in the model's Modelfile.",
        )
    return ok(f"{settings.name} has a context window of {tokens:,} tokens")
