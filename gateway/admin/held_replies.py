"""Editing a held reply. Releasing and discarding one are in `actions.py`, as for any held message."""

from dataclasses import replace

from gates.pipeline import Pipeline
from gates.verdict import Facts
from gateway.common.errors import GatehouseError
from gateway.inbound.held import held_item, release_reply
from gateway.store.actions import Admin
from gateway.store.database import Transaction

MAX_CHARACTERS = 100_000


def editable_text(tx: Transaction, message_id: int) -> str | None:
    """The Markdown of a held reply, with its placeholders. None if it is not one that can be edited."""
    reply = tx.held_replies.of_verdict(message_id)
    return reply.text if reply and reply.is_editable else None


def release_edited(tx: Transaction, by: Admin, message_id: int, text: str, pipeline: Pipeline) -> str:
    """The admin's words meet no rule. Private values in them are stored as the model's would be."""
    item = held_item(tx, message_id)
    if (old := editable_text(tx, message_id)) is None:
        raise GatehouseError(
            f"{message_id} is not a written answer, so it can only be released as it is, or discarded."
        )
    if not (text := text.replace("\r\n", "\n").strip()):
        raise GatehouseError("The edited reply is empty. Write something, or discard it.")
    if len(text) > MAX_CHARACTERS:
        raise GatehouseError(f"The edited reply has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}.")
    address = item.original.address
    facts = Facts(known=tx.vault.known(address))
    marked = pipeline.screen(replace(item.original, text=text), facts, "model_output").text
    if marked is None:
        raise GatehouseError("The edited reply could not be checked for private values, so it is still held.")
    text = tx.vault.numbered(address, lambda numbering: marked.fill(numbering(item.original.sender.id)), keep=True)
    release_reply(tx, item, text)
    what = "Released a held reply" if text == old else "Edited and released a held reply"
    tx.actions.record(by, what, kind="release", message_id=message_id)
    return f"Released: {message_id}"
