"""Makes the models that `[model]` and the agents name."""

import os
from typing import Any

from genai_prices.data_snapshot import get_snapshot
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, infer_model
from pydantic_ai.providers import Provider

from adapters.threads import in_thread
from gateway.agent.clients import close_model, make_provider
from gateway.agent.context import TurnContext
from gateway.agent.endpoint import Endpoint, is_compatible_server
from gateway.agent.model_client import ModelClient
from gateway.agent.settings import LOCAL, ModelSettings
from gateway.common.errors import ConfigError
from gateway.config.model import Config
from gateway.config.problems import located

OLLAMA_URL = "http://127.0.0.1:11434/v1"


class Models:
    """Holds one client for each distinct model setting, so that agents with the same model share it."""

    def __init__(self, config: Config) -> None:
        """Makes every agent's model now, so that a mistake stops the start. Call it from a worker thread."""
        self._default = config.model
        self._clients: dict[ModelSettings, ModelClient] = {}
        for name, agent in config.roster.items():
            if not agent.url:
                self._make(config, name)

    async def client(self, context: TurnContext) -> ModelClient:
        if client := self._clients.get(self._default.for_agent(context.agent.model)):
            return client
        return await in_thread(self._make, context.config, context.name)

    async def aclose(self) -> None:
        for client in self._clients.values():
            for endpoint in client.endpoints:
                await close_model(endpoint.model)

    def _make(self, config: Config, agent: str) -> ModelClient:
        own = config.roster[agent].model
        settings = self._default.for_agent(own)
        if settings not in self._clients:
            table = ("agents", agent, "model") if isinstance(own, ModelSettings) else ("model",)
            keys: list[tuple[str | int, ...]] = [("agents", agent, "model") if own else ("model", "name")]
            keys += [(*table, "fallbacks", index) for index in range(len(settings.fallbacks))]
            chain = zip(settings.chain, keys, strict=True)
            self._clients[settings] = ModelClient(
                [Endpoint(load_model(config, each, key), each, config.data_folder) for each, key in chain]
            )
        return self._clients[settings]


def load_model(config: Config, settings: ModelSettings, key: tuple[str | int, ...]) -> Model:
    """`key` locates the model in the configuration, for errors. The local model is downloaded at its first use."""
    if settings.is_local:
        from gateway.agent.local import LocalModel
        from gateway.weights.chat import chat_folder

        return LocalModel(chat_folder(config.model_source(settings.name.removeprefix(LOCAL))))
    get_snapshot()  # the list of prices is slow to load, and the first answer would do that on the event loop
    given = {
        "base_url": settings.base_url and str(settings.base_url).rstrip("/"),
        "api_key": settings.api_key and settings.api_key.get_secret_value(),
    }

    def provider(name: str) -> Provider[Any]:
        if name == "ollama":
            given["base_url"] = given["base_url"] or os.environ.get("OLLAMA_BASE_URL", OLLAMA_URL)
        return make_provider(name, {key: value for key, value in given.items() if value})

    try:
        return _without_storage(infer_model(settings.name, provider))
    except TypeError:
        problem = 'this provider takes no base_url or api_key here: use its own variables, or "openai-chat:"'
    except ValueError:
        problem = "there is no such provider: try anthropic, openai, openai-chat, google or ollama"
    except (UserError, ImportError) as error:  # these name the missing variable or package
        problem = str(error).partition(" To try")[0].splitlines()[0]
    raise ConfigError(located(config.file, key, problem))


def _without_storage(model: Model) -> Model:
    """OpenAI keeps each request for 30 days or more, unless the request says not to."""
    if model.system not in ("openai", "azure"):
        return model
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIResponsesModelSettings

    # A compatible server's chat API stores nothing, and some reject the field.
    if isinstance(model, OpenAIResponsesModel) or (
        isinstance(model, OpenAIChatModel) and not is_compatible_server(model)
    ):
        assert model.provider
        settings = OpenAIResponsesModelSettings(openai_store=False)
        return type(model)(model.model_name, provider=model.provider, settings=settings)
    return model
