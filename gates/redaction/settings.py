"""The `[gates.redact]` table: what is looked for, and what is done with it."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

import phonenumbers
import re2
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationInfo,
    model_validator,
)

from gates.redaction.entities import BUILT_IN, DEFAULT, HIDDEN_FOR_GOOD, OPTIONAL, type_name
from gates.redaction.finding import Treatment
from gates.redaction.view import normalised

if TYPE_CHECKING:
    from gates.redaction.recognizers.recognizer import Recognizer

QUIET_RE2 = re2.Options()
QUIET_RE2.log_errors = False


def phone_region(typed: str) -> str:
    region = typed.strip().upper().replace("UK", "GB")
    if region not in phonenumbers.SUPPORTED_REGIONS:
        raise ValueError(f"{typed!r} is not a phone region: use a two-letter country code, such as US or TW")
    return region


def _pattern(pattern: str) -> str:
    try:
        compiled = re2.compile(pattern, QUIET_RE2)
    except re2.error:
        raise ValueError(
            f"{pattern!r} is not an RE2 pattern: check its brackets; RE2 has no look-around or back-references"
        ) from None
    if compiled.fullmatch(""):
        raise ValueError(f"{pattern!r} matches an empty text: make it require at least one character")
    return pattern


def _as_list(value: object) -> object:
    """One item may stand without brackets, and a number without quotes."""
    items = [value] if isinstance(value, str | int) else value
    return [str(item) if type(item) is int else item for item in items] if isinstance(items, list | tuple) else items


def _without_blanks(words: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(word.strip() for word in words if normalised(word).strip())


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _one_key_each(table: object) -> object:
    """Of two spellings of one key, the later would silently replace the earlier."""
    seen = set()
    for key in table if isinstance(table, dict) else ():
        if (folded := re.sub(r"[ -]+", "_", str(key).strip()).upper()) in seen:
            raise ValueError(f"{key!r} is given twice, in different spellings: keep one")
        seen.add(folded)
    return table


def _unknown(name: str, known: Collection[str]) -> ValueError:
    near = sorted(other for other in known if name in other)[:5] or get_close_matches(name, known)
    hint = f"did you mean {' or '.join(near)}?" if near else "docs/detection.md lists the types"
    return ValueError(f"unknown type {name}: {hint}")


Listed = BeforeValidator(_as_list, json_schema_input_type=list[str | int] | str | int)
Keyed = BeforeValidator(_one_key_each)
TypeName = Annotated[str, AfterValidator(type_name)]
Words = Annotated[tuple[str, ...], Listed, AfterValidator(_without_blanks)]
Patterns = Annotated[tuple[Annotated[str, AfterValidator(_pattern)], ...], Listed]
Treatments = Annotated[dict[TypeName, Annotated[Treatment, BeforeValidator(_lower)]], Keyed]


class RedactSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    names: bool = Field(
        default=False, description="Hide every name, and not only those in records. It uses a local NER model."
    )
    names_model: str = Field(
        default="dslim/bert-base-NER", min_length=1, description="The hub name or folder of a BERT NER model."
    )
    phone_regions: Annotated[tuple[Annotated[str, AfterValidator(phone_region)], ...], Listed] = Field(
        default=("US", "CA", "TW", "GB", "AU", "FR", "JP", "IN", "DE"),
        description="Countries whose national phone forms are found with no word such as 'call' nearby.",
    )
    entities: Annotated[tuple[TypeName, ...], Listed] = Field(
        default=(), description="More of Presidio's types to find, such as IP_ADDRESS."
    )
    patterns: Annotated[dict[TypeName, Patterns], Keyed] = Field(
        default={}, description="Your own RE2 patterns, by type. A group named `value` narrows what is found."
    )
    words: Annotated[dict[TypeName, Words], Keyed] = Field(
        default={}, repr=False, description="Your own words and phrases, by type, found in any letter case."
    )
    recognizers: Words = Field(
        default=(),
        description="Your own Presidio recognizers: registry files (.yaml), or classes (package.module:Class).",
    )
    allow: Words = Field(default=(), repr=False, description="Values that are never findings, however written.")
    allow_patterns: Patterns = Field(default=(), description="RE2 patterns of whole values that are never findings.")
    treat: Treatments = Field(default={}, description="By type: placeholder, hide, hold, drop or leave.")
    channels: Annotated[dict[Annotated[str, BeforeValidator(_lower)], Treatments], Keyed] = Field(
        default={}, description="By channel, treatments that take the place of those in `treat`."
    )

    _brought: tuple["Recognizer", ...] = PrivateAttr(default=())

    @property
    def brought(self) -> tuple["Recognizer", ...]:
        """What `recognizers` names."""
        return self._brought

    @property
    def types(self) -> frozenset[str]:
        """The types that these settings can find."""
        brought = (each.supported_entities for each in self._brought) if self.recognizers else ()
        return DEFAULT.union(self.entities, self.patterns, self.words, *brought)

    def treatment(self, type_name: str, channel: str = "") -> Treatment:
        default: Treatment = "hide" if type_name in HIDDEN_FOR_GOOD else "placeholder"
        return self.channels.get(channel, {}).get(type_name) or self.treat.get(type_name, default)

    @model_validator(mode="after")
    def _load_recognizers(self, info: ValidationInfo) -> Self:
        """They are loaded with the settings, because only they know their types. The context is the settings' file."""
        if self.recognizers and not self._brought:
            from gates.redaction.brought import load_recognizers

            folder = info.context.parent if isinstance(info.context, Path) else Path()
            self._brought = tuple(each for source in self.recognizers for each in load_recognizers(source, folder))
        return self

    @model_validator(mode="after")
    def _check_types(self) -> Self:
        for name in self.entities:
            if name == "PERSON" and not self.names:
                raise ValueError("to find every PERSON, set names = true")
            if name not in BUILT_IN:
                raise _unknown(name, BUILT_IN)
        for treatments in (self.treat, *self.channels.values()):
            for name, treatment in treatments.items():
                if name not in BUILT_IN | self.types:
                    raise _unknown(name, BUILT_IN | self.types)
                if name not in self.types and treatment != "leave":
                    fix = "add it to `entities`" if name in OPTIONAL else "give the treatment to PERSON"
                    raise ValueError(f"{name} has a treatment but is not looked for: {fix}")
        return self
