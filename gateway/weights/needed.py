"""The local models that a configuration can come to load."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gateway.agent.settings import LOCAL
from gateway.config.model import Config
from gateway.weights.chat import chat_folder
from gateway.weights.names import names_folder
from gateway.weights.whisper import whisper_folder


@dataclass(frozen=True)
class Needed:
    kind: str
    name: str
    folder: Callable[[str], Path]
    """Given the name, it downloads and converts what the cache lacks."""


def needed_models(config: Config) -> list[Needed]:
    """Speech is always among them, since anyone may send a voice note."""
    models = [config.model.for_agent(agent.model) for agent in config.roster.values() if not agent.url]
    wanted = [("chat", each.name.removeprefix(LOCAL), chat_folder) for each in models if each.is_local]
    wanted.append(("speech", config.voice.model, whisper_folder))
    if config.gates.redact.names:
        wanted.append(("names", config.gates.redact.names_model, names_folder))
    return list(dict.fromkeys(Needed(kind, config.model_source(name), folder) for kind, name, folder in wanted))
