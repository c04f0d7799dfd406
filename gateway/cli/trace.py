"""`gatehouse trace`."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gateway.cli.common import AsJson, ConfigFile, existing_store, local_time, say, say_json
from gateway.common.errors import ConfigError, GatehouseError

if TYPE_CHECKING:
    from gateway.runtime.telemetry.tree import Node, Trace

Id = Annotated[str, typer.Argument(metavar="ID", help="A message's id from `gatehouse log`, or a trace id.")]


def trace(typed: Id, json: AsJson = False, config: ConfigFile = None) -> None:
    """Draw a message's steps as a tree, with times and cost."""
    from gateway.runtime.telemetry.ids import chain_of
    from gateway.runtime.telemetry.tree import trace_of
    from gateway.store.read_only import reading

    # Some tools show a trace id without its leading zeros.
    if not re.fullmatch(r"[0-9]{1,18}|[0-9a-f]{19,32}", wanted := typed.strip().lower()):
        raise ConfigError("Give a message's id from `gatehouse log`, or a trace id of 32 hex digits.")
    with existing_store(config) as store, reading(store) as tx:
        message_id = int(wanted) if len(wanted) <= 18 else chain_of(store.keys, wanted.zfill(32))
        if message_id is None:
            raise GatehouseError(f"The trace {wanted} was not made with this database. Check the id, and --config.")
        if (found := trace_of(tx, message_id)) is None:
            raise GatehouseError(f"There is no message {message_id}. `gatehouse log` lists those that are kept.")
        shared = trace_of(tx, found.joined) if found.joined else None
    for each in (found, shared) if shared else (found,):
        if json:
            say_json({"trace_id": each.id, "seconds": each.seconds, **_spent(each.root), "root": _as_json(each.root)})
            continue
        if each is not found:
            say(f"\nIt was answered together with message {found.joined}:\n")
        _draw(each)


def _draw(found: "Trace") -> None:
    from rich.cells import cell_len

    began = local_time(found.root.event.start)
    say(", ".join(filter(None, [f"Trace {found.id}", began, _duration(found.seconds), found.cost])) + "\n")
    rows = [("STEP", "AT", "TOOK", "COST"), *_rows(found.root)]
    step, at, took, cost = (max(map(cell_len, column)) for column in zip(*rows, strict=True))
    for row in rows:
        say(f"{row[0]}{' ' * (step - cell_len(row[0]))}  {row[1]:>{at}}  {row[2]:>{took}}  {row[3]:>{cost}}".rstrip())


def _rows(node: "Node", branch: str = "", trunk: str = "") -> Iterator[tuple[str, str, str, str]]:
    step = f"{branch}{node.label}{f' ({node.detail})' if node.detail else ''}"
    took = "" if node.kind == "handoff" else "open" if node.seconds is None else _duration(node.seconds)
    yield step, f"+{_duration(node.offset)}", took, node.cost if node.kind in ("turn", "model_call") else ""
    for child in node.children:
        is_last = child is node.children[-1]
        yield from _rows(child, trunk + ("└─ " if is_last else "├─ "), trunk + ("   " if is_last else "│  "))


def _duration(seconds: float) -> str:
    for unit, size in (("h", 3600), ("min", 60), ("s", 1)):
        if seconds >= size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds * 1000:.0f} ms"


def _spent(node: "Node") -> dict[str, Any]:
    spent = node.spent
    return {"cost_usd": None if spent.usd is None else float(spent.usd), "unpriced_calls": spent.unpriced}


def _as_json(node: "Node") -> dict[str, Any]:
    event = node.event
    return {
        "event": event.kind,
        "message_id": event.message_id,
        "time": event.start,
        "seconds": event.seconds,
        "error": event.error or None,
        **({"joined": event.joined} if event.joined else {}),
        **event.fields,
        "children": [_as_json(child) for child in node.children],
    }
