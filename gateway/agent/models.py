"""Makes the models that `[model]` and the agents name."""

import os
from typing import Any

from genai_prices.data_snapshot import get_snapshot
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, infer_model
from pydantic_ai.providers import Provider, infer_provider, infer_provider_class

from adapters.threads import in_thread
from gateway.agent.context import TurnContext
from gateway.agent.model_client import Link, ModelClient
from gateway.agent.settings import LOCAL, ModelSettings
from gateway.common.errors import ConfigError
from gateway.config.model import Config
from gateway.config.problems import located

OLLAMA_URL = "http://127.0.0.1:11434/v1"


class Models:
    def __init__(self, config: Config) -> None:
        """It blocks, to make every agent's model now: a mistake should stop the start, and not a turn."""
        self._usual = config.model
        self._askers: dict[ModelSettings, ModelClient] = {}
        for name, agent in config.roster.items():
            if not agent.url:
                self._make(config, name)

    async def client(self, context: TurnContext) -> ModelClient:
        return self._askers.get(self._usual.for_agent(context.agent.model)) or await in_thread(
            self._make, context.config, context.name
        )

    def _make(self, config: Config, agent: str) -> ModelClient:
        own = config.roster[agent].model
        if (settings := self._usual.for_agent(own)) not in self._askers:
            table = ("agents", agent, "model") if isinstance(own, ModelSettings) else ("model",)
            keys: list[tuple[str | int, ...]] = [("agents", agent, "model") if own else ("model", "name")]
            keys += [(*table, "fallbacks", index) for index in range(len(settings.fallbacks))]
            chain = zip(settings.chain, keys, strict=True)
            self._askers[settings] = ModelClient([Link(load_model(config, each, key), each) for each, key in chain])
        return self._askers[settings]


def load_model(config: Config, settings: ModelSettings, key: tuple[str | int, ...]) -> Model:
    """The first use of the local model downloads it."""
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
        arguments = {key: value for key, value in given.items() if value}
        return infer_provider_class(name)(**arguments) if arguments else infer_provider(name)

    try:
        return infer_model(settings.name, provider)
    except TypeError:
        problem = 'this provider takes no base_url or api_key here: use its own variables, or "openai-chat:"'
    except ValueError:
        problem = "there is no such provider: try anthropic, openai, openai-chat, google or ollama"
    except (UserError, ImportError) as error:  # these name the missing variable or package
        problem = str(error).partition(" To try")[0].splitlines()[0]
    raise ConfigError(located(config.file, key, problem))
