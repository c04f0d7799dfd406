"""Makes the model that `[model]` names."""

import os
from typing import Any

from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, infer_model
from pydantic_ai.providers import Provider, infer_provider, infer_provider_class

from gateway.agent.settings import LOCAL
from gateway.config.model import Config
from gateway.config.problems import located
from gateway.errors import ConfigError

OLLAMA_URL = "http://127.0.0.1:11434/v1"


def load_model(config: Config) -> Model:
    """It blocks: the first use of the local model downloads it."""
    settings = config.model
    if settings.is_local:
        from gateway.agent.local import LocalModel
        from gateway.weights.chat import chat_folder

        return LocalModel(chat_folder(config.model_source(settings.name.removeprefix(LOCAL))))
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
    raise ConfigError(located(config.file, ("model", "name"), problem))
