"""Works out what a tool call would carry out of its chat: which real values, and to which addresses.

A tool gets real values or is not called, because it would take a placeholder for the value. And once outside text has
been read, an address that the model made up may be an attacker's, with the chat's words written into it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import anyio

from gates.redaction.entities import BUILT_IN as BUILT_IN_TYPES
from gates.redaction.placeholders import placeholders_in, restore
from gateway.agent.context import TurnContext
from gateway.agent.tools.addresses import links_in, mail_addresses_in, recipients_in, strings_in
from gateway.agent.tools.provenance import Provenance, read_provenance
from gateway.agent.tools.settings import named_by
from gateway.agent.tools.tool import Tool
from gateway.domain.disclosure import Disclosure
from gateway.outbound.tool_arguments import with_values
from gateway.store.database import Store

MAX_ADDRESSES_TRACED = 500
"""In one call. Each costs a search of all that was read, and any further one counts as unknown."""
_ADDRESS_TYPES = {"EMAIL_ADDRESS", "PHONE_NUMBER", "IBAN_CODE", "IP_ADDRESS", "US_BANK_NUMBER", "CRYPTO", "URL"}
_Key = tuple[str, int]


@dataclass(frozen=True, kw_only=True)
class Egress:
    arguments: dict[str, Any] = field(repr=False)
    """As the tool would get them."""
    disclosure: Disclosure
    real_values: tuple[str, ...] = ()
    """The placeholders that are restored in them."""
    unrestorable: tuple[str, ...] = ()
    """Placeholders that have no value to restore, so that the call cannot be made."""


async def egress_of(store: Store, context: TurnContext, tool: Tool, arguments: dict[str, Any]) -> Egress:
    nothing = Disclosure(destination=tool.source)
    if tool.within_chat:
        return Egress(arguments=arguments, disclosure=nothing)
    text = "\n".join(each for _, each in strings_in(arguments))
    candidates = list(dict.fromkeys(placeholders_in(text)))
    checks_addresses = context.outside_text or tool.opens_links
    if not (candidates or checks_addresses):
        return Egress(arguments=with_values(arguments, {}), disclosure=nothing)
    values, provenance = await store.run(
        lambda tx: (tx.vault.values(context.address, candidates), read_provenance(tx, context)), durable=False
    )
    call = _Call(context, tool, arguments, text, candidates, values, provenance)
    return await anyio.to_thread.run_sync(call.egress)


@dataclass(frozen=True)
class _Call:
    context: TurnContext
    tool: Tool
    arguments: dict[str, Any]
    text: str
    """All the strings of the arguments."""
    candidates: list[_Key]
    """What looks like a placeholder there, in any spelling."""
    values: Mapping[_Key, str]
    provenance: Provenance

    def egress(self) -> Egress:
        links = links_in(self.arguments, partial(restore, values=self.values))
        addresses = list(dict.fromkeys([*links, *mail_addresses_in(self.arguments)]))
        traced = list(dict.fromkeys([*addresses, *recipients_in(self.arguments)]))[:MAX_ADDRESSES_TRACED]
        origins = {each: self.provenance.origin_of(each) for each in traced}
        address_values = [_spelled(key) for key in self.candidates if key in self.values and key[0] in _ADDRESS_TYPES]
        origins |= {each: self.provenance.origin_of_value(each) for each in address_values}
        unknown = [each for each in (*addresses, *address_values) if origins.get(each, "unknown") == "unknown"]

        keeps_placeholders = named_by(self.context.config.tools.keep_placeholders, self.tool.name)
        real_values = [] if keeps_placeholders else [_spelled(key) for key in self.candidates if key in self.values]
        disclosure = Disclosure(
            destination=self.tool.source,
            unreleased=self._unreleased(real_values, new_links=set(links) & set(unknown)),
            from_outside=tuple(each for each, origin in origins.items() if origin == "outside"),
            made_up=tuple(unknown) if self.context.outside_text or self.tool.opens_links else (),
        )
        return Egress(
            arguments=with_values(self.arguments, {} if keeps_placeholders else self.values),
            disclosure=disclosure,
            real_values=tuple(real_values),
            unrestorable=() if keeps_placeholders else self._unrestorable(),
        )

    def _unreleased(self, real_values: list[str], new_links: set[str]) -> tuple[str, ...]:
        if named_by(self.context.config.tools.real_values, self.tool.name):
            released = set(real_values)
        else:
            released = self.provenance.given_by(self.tool.source)
        # In a URL of the model's making, a value goes past the tool to whoever has that host.
        released -= {_spelled(key) for link in new_links for key in placeholders_in(link)}
        return tuple(each for each in real_values if each not in released)

    def _unrestorable(self) -> tuple[str, ...]:
        types = BUILT_IN_TYPES | self.context.config.gates.redact.types
        without_value = [_spelled(key) for key in self.candidates if key not in self.values and key[0] in types]
        # In another spelling, such as SECRET_1, it is a placeholder only if the chat has one of that name.
        return tuple(
            each for each in without_value if each in self.text or self.provenance.origin_of_value(each) != "unknown"
        )


def _spelled(key: _Key) -> str:
    return f"[{key[0]}_{key[1]}]"
