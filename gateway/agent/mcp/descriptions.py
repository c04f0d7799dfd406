"""Screens what a server says of its tools before a model reads it, and reports when that changes.

A description is outside text that enters every prompt, so a server can leak through it, or plant instructions in it
after an admin has looked it over.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gateway.agent.tools.tool import Tool
from gateway.domain.envelope import escape
from gateway.domain.notices.tools import DESCRIPTIONS_CHANGED, INSTRUCTIONS_CHANGED
from gateway.inbound.screener import Screener
from gateway.runtime.admin_alerts import alert_admins
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, Transaction

LONGEST_TEXT = 50_000
MOST_NAMED = 10
_INSTRUCTIONS = ""  # in the place of a tool's name, which is never empty
_SCHEMAS_BY_NAME = {"properties", "patternProperties", "$defs", "definitions"}
_VALUES = {"enum", "const", "default", "example", "examples"}
_STRUCTURE = {"type", "required", "$ref", "$schema", "format"}


@dataclass(frozen=True)
class Descriptions:
    """All that a model is told of one server."""

    tools: Sequence[Tool] = ()
    instructions: str = ""


def without_words(tool: Tool) -> Tool:
    """Only its names and the structure of its schema, for a request that is made where no gates run."""
    return replace(tool, description="A tool.", parameters=_structure(tool.parameters))


def _structure(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_structure(each) for each in schema]
    if not isinstance(schema, Mapping):
        return schema
    kept = {}
    for keyword, value in schema.items():
        if keyword in _SCHEMAS_BY_NAME:
            kept[keyword] = {name: _structure(each) for name, each in value.items()}
        elif keyword in _STRUCTURE or not (keyword in _VALUES or isinstance(value, str)):
            kept[keyword] = _structure(value)
    return kept


class DescriptionReview:
    """For one server."""

    def __init__(self, server: str, store: Store, live: LiveConfig) -> None:
        self._server = server
        self._store = store
        self._live = live
        self._screened: dict[str, str] = {}

    async def of(self, given: Descriptions) -> Descriptions:
        await self._store.run(lambda tx: self._report_changes(tx, given))
        self._screened = {}  # tools share many of their texts
        tools = [
            replace(
                tool, description=await self._text(tool.description), parameters=await self._schema(tool.parameters)
            )
            for tool in given.tools
        ]
        return Descriptions(tuple(tools), await self._text(given.instructions))

    def _report_changes(self, tx: Transaction, given: Descriptions) -> None:
        texts = {tool.name: json.dumps([tool.description, tool.parameters], sort_keys=True) for tool in given.tools}
        changed = tx.tool_descriptions.compare_and_keep(self._server, texts | {_INSTRUCTIONS: given.instructions})
        if _INSTRUCTIONS in changed:
            changed.remove(_INSTRUCTIONS)
            alert_admins(tx, self._live.config, INSTRUCTIONS_CHANGED(server=self._server))
        if changed:
            named = ", ".join(changed[:MOST_NAMED]) + (", …" if len(changed) > MOST_NAMED else "")
            alert_admins(tx, self._live.config, DESCRIPTIONS_CHANGED(server=self._server, tools=named))

    async def _text(self, text: str) -> str:
        if text and text not in self._screened:
            masked = await Screener(self._store, self._live).mask("tool_description", text[:LONGEST_TEXT])
            self._screened[text] = escape(masked)
        return self._screened.get(text, text)

    async def _schema(self, schema: Any) -> Any:
        if isinstance(schema, str):
            return await self._text(schema)
        if isinstance(schema, list):
            return [await self._schema(each) for each in schema]
        if not isinstance(schema, Mapping):
            return schema
        screened = {}
        for keyword, value in schema.items():
            if keyword in _SCHEMAS_BY_NAME and isinstance(value, Mapping):
                screened[keyword] = {name: await self._schema(each) for name, each in value.items()}
            elif keyword in _VALUES:
                # With a value hidden it would lead the model to send "[hidden]", so the keyword is left out.
                written = json.dumps(value, ensure_ascii=False)
                if await self._text(written) == written:
                    screened[keyword] = value
            else:
                screened[keyword] = value if keyword in _STRUCTURE else await self._schema(value)
        return screened
