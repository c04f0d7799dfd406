"""`gatehouse config`."""

import json as jsonlib
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gateway.cli.common import AsJson, ConfigFile, say, say_json, say_table

if TYPE_CHECKING:
    from gateway.config.show import Setting

MAX_WIDTH = 60


def config(
    action: Annotated[Literal["show", "schema", "reference"], typer.Argument(case_sensitive=False)] = "show",
    json: AsJson = False,
    file: ConfigFile = None,
) -> None:
    """Show each value in force and where it came from, with secrets masked; or print the JSON Schema or reference."""
    if action != "show":
        from gateway.setup.reference import reference_text
        from gateway.setup.schema import schema_text

        say(schema_text() if action == "schema" else reference_text())
        return
    from gateway.config.load import trace_config
    from gateway.config.show import settings_in_force

    settings = list(settings_in_force(trace_config(file)))
    if json:
        for each in settings:
            say_json(asdict(each))
    else:
        say_table(("KEY", "VALUE", "FROM"), ((each.key, _value(each), _source(each)) for each in settings))


def _value(setting: "Setting") -> str:
    text = "not set" if setting.value is None else jsonlib.dumps(setting.value, ensure_ascii=False)
    return text if len(text) <= MAX_WIDTH else f"{text[: MAX_WIDTH - 3]}..."


def _source(setting: "Setting") -> str:
    line = f", line {setting.line}" if setting.line else ""
    variables = (f"{name} in {where}" for name, where in setting.variables.items())
    layer = [f"{setting.layer}: {setting.file}{line}"] if setting.file else []
    return "; ".join([*layer, *variables]) or setting.layer
