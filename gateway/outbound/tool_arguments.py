"""A call's arguments as the tool gets them, which is also how an approver is shown them."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from adapters.markup.document import Span
from adapters.markup.links import rewrite_outside_links
from adapters.message import Address
from gates.redaction.placeholders import placeholders_in, restore
from gateway.store.calls import Call
from gateway.store.database import Transaction


def restorable(tx: Transaction, address: Address, call: Call) -> list[str]:
    return [
        f"[{kind}_{number}]" for kind, number in tx.vault.values(address, placeholders_in(json.dumps(call.arguments)))
    ]


def as_sent(tx: Transaction, address: Address, call: Call) -> dict[str, Any]:
    values = tx.vault.values(address, placeholders_in(" ".join(call.real_values)))
    return dict(_in_strings(call.arguments, partial(restored, values=values))) if values else call.arguments


def restored(text: str, values: Mapping[tuple[str, int], str]) -> str:
    """Plain text with its values back, outside URLs."""
    return rewrite_outside_links((Span(text),), partial(restore, values=values))[0].text if "[" in text else text


def spelled(arguments: dict[str, Any], *, indent: int | None = None) -> str:
    """JSON in which nothing is invisible, so that what is approved is what was seen."""
    text = json.dumps(arguments, ensure_ascii=False, indent=indent)
    return "".join(each if each.isprintable() or each == "\n" else json.dumps(each)[1:-1] for each in text)


def _in_strings(value: Any, rewrite: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {rewrite(key): _in_strings(each, rewrite) for key, each in value.items()}
    if isinstance(value, list):
        return [_in_strings(each, rewrite) for each in value]
    return rewrite(value) if isinstance(value, str) else value
