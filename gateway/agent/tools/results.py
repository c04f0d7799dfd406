"""What tools and hooks say passes the redaction gate before the model reads it."""

import logging
from dataclasses import replace

import anyio

from gates.pipeline import sanitised
from gates.redaction.placeholders import PLACEHOLDER
from gates.verdict import Candidate, Facts
from gateway.common.logs import describe
from gateway.domain.envelope import escape
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, Transaction
from gateway.store.inbox import InboxItem

PAST_THE_CUT = 10_000  # searched too, so that a value that the cut would halve is still found whole
WITHHELD = "This was withheld, because it could not be checked for private values."
log = logging.getLogger(__name__)


class AbandonedError(Exception):
    """The turn's messages were stopped or erased while it ran."""


async def redacted(store: Store, live: LiveConfig, cause: InboxItem, text: str, *, sent: str = "") -> str:
    """Within the chat of the message that is its `cause`. Placeholders that were `sent` may come back."""
    if not text:
        return ""
    limit, address = live.config.tools.result_characters, cause.original.address
    message = replace(cause.original, text=sanitised(text[: limit + PAST_THE_CUT]), voice=False)
    facts = Facts(known=await store.run(lambda tx: tx.vault.known(address)))
    try:
        marked = await anyio.to_thread.run_sync(live.pipeline.redaction.marked, Candidate(message=message, facts=facts))
    except Exception as error:
        log.error("A tool's result was withheld: %s", describe(error))
        return WITHHELD
    marked = replace(marked, spared=frozenset(found[0] for found in PLACEHOLDER.finditer(sent))).cut(limit)

    def fill(tx: Transaction) -> str:
        if not tx.inbox.has_all([cause.id]):
            raise AbandonedError
        return tx.vault.numbered(address, lambda numbering: marked.fill(numbering(message.sender.id)))

    return escape(await store.run(fill))
