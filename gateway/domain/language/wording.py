"""Words a notice for its reader: the admin's wording if there is one, else the translation, else English."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from string import Formatter

from adapters.message import Address
from gateway.domain.language.settings import LanguageSettings
from gateway.domain.language.tags import language_of
from gateway.domain.language.translations import grouped, translated
from gateway.domain.notices.catalogue import Notice, Parameter, Sentence, notices_in


@dataclass(frozen=True)
class Wording:
    settings: LanguageSettings = field(default_factory=LanguageSettings)
    chat_languages: Mapping[str, str] = field(default_factory=dict)
    """By `channel:chat_id`, for the chats that an admin has given a language."""

    def of_chat(self, address: Address) -> str:
        here = f"{address.channel}:{address.chat_id}".casefold()
        return next((language for chat, language in self.chat_languages.items() if chat.casefold() == here), "")

    def choose(self, *tags: str) -> str:
        """The first of these languages that there are sentences in, or else the default."""
        offered = self.settings.offered
        return next((each for each in map(language_of, tags) if each in offered), self.settings.default)

    def template(self, sentence: Sentence, language: str) -> str:
        return self.settings.sentences.get(language, {}).get(sentence.key) or translated(sentence, language)

    def text(self, notice: Notice, language: str) -> str:
        pieces = []
        for literal, name, spec, _ in Formatter().parse(self.template(notice.sentence, language)):
            pieces.append(literal)
            if name:
                pieces.append(self._parameter(notice.parameters[name], spec or "", language))
        return "".join(pieces)

    def _parameter(self, value: Parameter, spec: str, language: str) -> str:
        if isinstance(value, int | float) and spec == ",":
            return grouped(value, language)
        if isinstance(value, str | int | float):
            return format(value, spec)
        return "\n".join(self.text(each, language) for each in notices_in(value))
