"""Checks on hosted models: each gets a tiny request, made as a turn makes it, with instructions and a tool."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack
from functools import partial

from pydantic_ai import exceptions
from pydantic_ai.messages import ModelRequest
from pydantic_ai.models import Model

from adapters.guide import Diagnosis, ok, problem, warning
from adapters.threads import in_thread
from gateway.agent.clients import close_model
from gateway.agent.cost.meter import MeteredRequest
from gateway.agent.endpoint import Endpoint, Prompt
from gateway.agent.model_errors import error_name, is_refusal, provider_message
from gateway.agent.models import load_model
from gateway.agent.ollama import window_of
from gateway.agent.settings import ModelSettings
from gateway.agent.tools.built_in import built_in
from gateway.agent.tools.memory import Query
from gateway.agent.tools.tool import Tool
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


def hosted_model_checks(config: Config) -> Iterator[Check]:
    """One for each model that an agent can come to use, fallbacks included."""
    found: dict[object, tuple[ModelSettings, Key]] = {}
    given_tools = set()
    for name, agent in config.roster.items():
        key: Key = ("agents", name, "model") if agent.model else ("model", "name")
        for each in () if agent.url else config.model.for_agent(agent.model).chain:
            if not each.is_local:
                model = each.name, each.base_url, each.api_key
                found.setdefault(model, (each, key))
                if agent.tools:
                    given_tools.add(model)
    for model_id, (settings, key) in found.items():
        yield Check("model", partial(_ask, config, settings, key, model_id in given_tools))


async def _ask(config: Config, settings: ModelSettings, key: Key, with_tools: bool) -> AsyncIterator[Diagnosis]:
    # A model that thinks needs room for that, or its provider rejects the request.
    brief = settings.model_copy(update={} if settings.thinking else {"max_output_tokens": FEWEST_TOKENS})
    try:
        async with AsyncExitStack() as stack:
            model = await in_thread(load_model, config, settings, key)
            stack.push_async_callback(close_model, model)
            endpoint = await in_thread(Endpoint, model, brief)
            try:
                await _request(endpoint, [_TOOL] if with_tools else [])
            except exceptions.ModelRequestRejectedError as rejection:
                if not (with_tools and is_refusal(rejection)):
                    raise
                await _request(endpoint, [])
                text = f"{settings.name} rejects requests that have tools{_reason(rejection, settings)}"
                yield problem(text, "Choose a model that can call tools, or set tools = false for its agent.")
                return
            window = await _ollama_window(model, settings)
    except ConfigError as error:
        yield problem(str(error), f"Correct the name {settings.name}, or put its provider's key in .env.")
    except Exception as error:
        cause = first_cause(error)
        if (known := next((each for kind, each in _FAILURES.items() if isinstance(cause, kind)), None)) is None:
            raise
        reason = _reason(cause, settings) if is_refusal(cause) else ""
        yield Diagnosis(known.status, f"{settings.name}: {known.text}{reason}", known.fix)
    else:
        yield ok(f"{settings.name} answers")
        if window:
            yield window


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
