"""Builds a pipeline from TOML, and sends made-up messages through it."""

import tomllib
from dataclasses import replace
from functools import cache

from gates.people import ChannelAccess, Role
from gates.pipeline import Pipeline
from gates.redaction.detector import Detector
from gates.redaction.marked import counting
from gates.redaction.settings import RedactSettings
from gates.sample import Sample
from gates.settings import gate_settings
from gates.verdict import Facts


@cache
def _detector(settings_json):
    return Detector(RedactSettings.model_validate_json(settings_json))


def pipeline(toml="", **access):
    table = tomllib.loads(toml)
    settings = gate_settings().model_validate(table.get("gates", {}))
    roles = {name: Role(**keys) for name, keys in table.get("roles", {}).items()}
    channels = {"slack": ChannelAccess(**(access or {"allow": "*"}))}
    return Pipeline(settings, _detector(settings.redact.model_dump_json()), channels, roles)


def message(text="hello", *, sender=None, mentioned=True, **fields):
    made = Sample(**{"text": text, "channel": "slack", "chat_id": "C1", "user_id": "U1", **fields}).message()
    return replace(made, sender=replace(made.sender, **(sender or {})), mentioned=mentioned)


def screen(gates, text="hello", *, facts=None, source="message", **fields):
    return gates.screen(message(text, **fields), facts or Facts(), source)


def read(result):
    return result.text.fill(counting())
