"""The local models that a configuration may load."""

from dataclasses import dataclass
from pathlib import Path

from gateway.agent.settings import LOCAL
from gateway.config.model import Config
from gateway.weights.cache import cached_folder
from gateway.weights.chat import chat_folder
from gateway.weights.embeddings import embeddings_folder
from gateway.weights.names import names_folder
from gateway.weights.whisper import whisper_folder, whisper_name

_FOLDERS = {"search": embeddings_folder, "chat": chat_folder, "speech": whisper_folder, "names": names_folder}


@dataclass(frozen=True)
class NeededModel:
    """A local model. Both methods raise `WeightsError` if the name is neither a folder nor a hub name."""

    kind: str
    name: str

    def is_ready(self) -> bool:
        return cached_folder(self.name, self.kind).is_dir()

    def pull(self) -> Path:
        return _FOLDERS[self.kind](self.name)


def needed_models(config: Config) -> list[NeededModel]:
    """Speech is always among them, since anyone may send a voice note."""
    names = [each.name.removeprefix(LOCAL) for each in config.models if each.is_local]
    needed = [NeededModel("chat", config.model_source(name)) for name in names]
    needed.append(NeededModel("speech", whisper_name(config.model_source(config.voice.model))))
    if config.gates.redact.names:
        needed.append(NeededModel("names", config.model_source(config.gates.redact.names_model)))
    if config.knowledge:
        needed.append(NeededModel("search", config.model_source(config.search.model)))
    return list(dict.fromkeys(needed))
