"""The `[language]` table."""

from difflib import get_close_matches
from string import Formatter
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from gateway.domain.language.tags import ENGLISH, language_of
from gateway.domain.language.translations import TRANSLATED
from gateway.domain.notices.catalogue import all_sentences


def _language(tag: str) -> str:
    if not (language := language_of(tag)):
        raise ValueError('write a language tag, such as "en", "de", "zh-Hans" or "zh-Hant"')
    return language


def _flattened(table: object) -> object:
    """TOML reads a key such as `admission.held` as two tables, unless it is in quotes."""
    if not isinstance(table, dict):
        return table
    flat: dict[str, object] = {}
    for key, value in table.items():
        flat |= {f"{key}.{name}": each for name, each in value.items()} if isinstance(value, dict) else {key: value}
    return flat


def _checked(sentences: dict[str, str]) -> dict[str, str]:
    for key, template in sentences.items():
        if key not in all_sentences():
            guess = "".join(f" (did you mean {each}?)" for each in get_close_matches(key, all_sentences(), n=1))
            raise ValueError(f"there is no sentence {key}{guess}; `gatehouse sentences` lists them")
        if not template.strip():
            raise ValueError(f"{key} is empty: write the sentence, or remove the line")
        original = all_sentences()[key]
        try:
            used = parameters_in(template)
        except ValueError:
            raise ValueError(f"{key} has a brace that is not closed; write {{{{ or }}}} for a brace") from None
        allowed = parameters_in(original.template) | {f"{{{name}}}" for name in original.parameter_names}
        if unknown := used - allowed:
            offered = ", ".join(f"{{{name}}}" for name in sorted(original.parameter_names)) or "no parameters"
            raise ValueError(f"{key} cannot use {min(unknown)}: it has {offered}")
    return sentences


def parameters_in(template: str) -> set[str]:
    """Each as it is written, such as `{limit:,}`."""
    return {
        "{" + name + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "") + "}"
        for _, name, spec, conversion in Formatter().parse(template)
        if name is not None
    }


Language = Annotated[str, AfterValidator(_language)]
_Sentences = Annotated[
    dict[str, str],
    BeforeValidator(_flattened, json_schema_input_type=dict[str, str | dict[str, str]]),
    AfterValidator(_checked),
]


class LanguageSettings(BaseModel, extra="forbid", frozen=True):
    default: Language = Field(
        default=ENGLISH,
        description="Of Gatehouse's own sentences, where the reader's is not known or offered.",
    )
    sentences: dict[Language, _Sentences] = Field(
        default={}, description="Your own wording, by language and then by the key that `gatehouse sentences` shows."
    )

    @property
    def offered(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([ENGLISH, *TRANSLATED, *self.sentences]))

    @model_validator(mode="after")
    def _default_is_offered(self) -> Self:
        if self.default not in self.offered:
            raise ValueError(
                f"default: there are no sentences in {self.default}; use one of {', '.join(self.offered)}, "
                f"or add [language.sentences.{self.default}]"
            )
        return self
