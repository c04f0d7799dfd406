"""Registers the gateway's own sentences by key.

A key is stored with each message, so it never changes. Code that needs to recognise a message compares its key and
never its wording, which is free to be reworded or translated.
"""

import importlib
import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from string import Formatter
from types import MappingProxyType

_SENTENCES: dict[str, "Sentence"] = {}


@dataclass(frozen=True)
class Sentence:
    """One entry of the catalogue. Call it with its parameters to get a notice."""

    key: str
    template: str
    """English, with named parameters as in `str.format`."""
    restores: bool
    """A parameter may hold the model's words, so the placeholders in it are restored for the reader."""
    private: bool = False
    """It concerns only the person who asked, so only they see it where the platform can do that."""
    secret: str = ""
    """The name of a parameter that is stored only encrypted, and is shown to nobody but the reader."""

    @property
    def parameter_names(self) -> frozenset[str]:
        return frozenset(name for _, name, _, _ in Formatter().parse(self.template) if name)

    def __call__(self, **parameters: "Parameter") -> "Notice":
        if parameters.keys() != self.parameter_names:
            raise TypeError(f"The notice {self.key} takes {sorted(self.parameter_names)}, not {sorted(parameters)}.")
        return Notice(self, MappingProxyType(parameters))


@dataclass(frozen=True)
class Notice:
    """A sentence with its parameters. It is shown as plain text, so no parameter is ever read as markup."""

    sentence: Sentence
    parameters: Mapping[str, "Parameter"] = field(repr=False, hash=False)

    @property
    def key(self) -> str:
        return self.sentence.key

    @property
    def text(self) -> str:
        """In English, for the console, the log and the model. `Wording.text` is for a chat."""
        return self.sentence.template.format_map({name: _filled(value) for name, value in self.parameters.items()})

    def without_secret(self) -> "Notice":
        secret = self.sentence.secret
        return self.sentence(**{**self.parameters, secret: "[hidden]"}) if secret else self

    @property
    def restores(self) -> bool:
        inner = (each for value in self.parameters.values() for each in notices_in(value))
        return self.sentence.restores or any(each.restores for each in inner)


Parameter = str | int | float | Notice | Sequence[Notice]
"""A notice may stand inside another. Several are shown one to a line."""


def sentence(key: str, template: str, *, restores: bool = False, private: bool = False, secret: str = "") -> Sentence:
    """Adds a sentence to the catalogue. Only the modules of this package call it."""
    if key in _SENTENCES:
        raise ValueError(f"The catalogue already has a sentence with the key {key}.")
    _SENTENCES[key] = Sentence(key, template, restores, private, secret)
    return _SENTENCES[key]


@cache
def all_sentences() -> Mapping[str, Sentence]:
    """The whole catalogue, by key."""
    package = importlib.import_module(__name__.rpartition(".")[0])
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
    return MappingProxyType(_SENTENCES)


def notices_in(value: Parameter) -> Sequence[Notice]:
    if isinstance(value, str | int | float):
        return ()
    return (value,) if isinstance(value, Notice) else value


def _filled(value: Parameter) -> str | int | float:
    if isinstance(value, str | int | float):
        return value
    return "\n".join(each.text for each in notices_in(value))
