"""The fields of a form that an MCP server asks a person to fill in, and how a typed answer becomes a field's value."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gateway.domain.notices import accounts as notices
from gateway.domain.notices.catalogue import Notice
from gateway.domain.notices.personal import ITEM

Value = str | int | float | bool | list[str]
_YES = {"yes", "y", "true", "ok", "ja", "j", "是", "是的", "好", "对", "對"}
_NO = {"no", "n", "false", "nein", "否", "不", "不是"}


@dataclass(frozen=True)
class FormField:
    name: str
    schema: Mapping[str, Any]
    required: bool

    @property
    def label(self) -> str:
        parts = (self.schema.get("title") or self.name, self.schema.get("description"))
        return ": ".join(str(each) for each in parts if each)

    @property
    def options(self) -> dict[str, str]:
        """The label of each value that may be chosen."""
        source = self.schema.get("items", {}) if self.schema.get("type") == "array" else self.schema
        if titled := source.get("oneOf") or source.get("anyOf"):
            return {str(each["const"]): str(each.get("title") or each["const"]) for each in titled}
        values = [str(each) for each in source.get("enum", ())]
        return dict(zip(values, map(str, source.get("enumNames") or values), strict=True))

    def expectation(self, option_labels: Sequence[str]) -> Notice:
        """`option_labels` are those of `options`, screened."""
        kind = self.schema.get("type")
        if option_labels:
            listed = [ITEM(id=number, text=label) for number, label in enumerate(option_labels, 1)]
            how = (notices.SOME_OF if kind == "array" else notices.ONE_OF)(options=listed)
        elif kind in ("number", "integer"):
            how = notices.A_NUMBER()
        else:
            how = notices.YES_OR_NO() if kind == "boolean" else notices.ANY_TEXT()
        return how if self.required else notices.OPTIONAL(how=how)

    def value_of(self, typed: str) -> Value | None:
        """None if the answer does not fit."""
        match self.schema.get("type"):
            case "boolean":
                word = typed.casefold().rstrip(".!。")
                return word in _YES if word in _YES | _NO else None
            case "number" | "integer":
                return self._number(typed)
            case "array":
                chosen = [self._option(each.strip()) for each in re.split("[,，、]", typed)]
                values = list(dict.fromkeys(each for each in chosen if each is not None))
                return values if None not in chosen and self._within(len(values), "minItems", "maxItems") else None
        if self.options:
            return self._option(typed)
        return typed if typed and self._within(len(typed), "minLength", "maxLength") else None

    def _option(self, typed: str) -> str | None:
        """By the number that was shown beside it, by its label or by its value."""
        for number, value in enumerate(self.options, 1):
            if typed == str(number):
                return value
        wanted = typed.casefold()
        return next(
            (value for value, label in self.options.items() if wanted in (label.casefold(), value.casefold())), None
        )

    def _number(self, typed: str) -> int | float | None:
        """A comma is refused, since 1,500 is another number in German than in English."""
        try:
            number = int(typed) if self.schema["type"] == "integer" else float(typed)
            return number if math.isfinite(number) and self._within(number, "minimum", "maximum") else None
        except (ValueError, OverflowError):
            return None

    def _within(self, amount: float, least: str, most: str) -> bool:
        return bool(self.schema.get(least, -math.inf) <= amount <= self.schema.get(most, math.inf))


AGREEMENT = FormField("", {"type": "boolean"}, required=True)
"""For a form without fields, which asks only whether to go on."""


def fields_of(schema: Mapping[str, Any]) -> list[FormField]:
    required = schema.get("required") or ()
    return [FormField(name, each, name in required) for name, each in (schema.get("properties") or {}).items()]
