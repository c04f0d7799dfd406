"""Makes one turn of what a platform delivers in parts, such as an album or a long paste.

Each part is stored as it comes. The first waits unread, and each further one takes its place with all the parts so far.
"""

import anyio

from adapters.message import Continuation, Message
from gates.pipeline import Pipeline
from gateway.config.model import Config
from gateway.inbound.edits import replace_waiting
from gateway.inbound.screening import encodable
from gateway.store.database import Store, Transaction
from gateway.store.inbox import InboxItem

WAIT_SECONDS = 1.0


def take_continuation(tx: Transaction, config: Config, pipeline: Pipeline, more: Continuation) -> Message | int | None:
    """Returns a message that is still to be admitted, or else the conversation whose work has changed, if any."""
    channel = more.whole.address.channel
    if tx.channels.has_seen(channel, more.part.key):
        return None
    item = tx.inbox.by_key(channel, more.whole.key)
    is_waiting = item is not None and item.state in ("held", "unread", "ready")
    if not is_waiting and tx.channels.has_seen(channel, more.whole.key):
        return more.part
    if item is None and (more.whole.mentioned or more.whole.address.direct):
        return more.whole  # Only this part has shown that the earlier ones were meant for the bot.
    tx.channels.mark_seen(channel, more.part.key)
    if item is None:
        return None
    replace_waiting(tx, config, pipeline, item, encodable(more.whole))
    return item.conversation_id


async def has_grown(store: Store, item: InboxItem) -> bool:
    """Waits for a further part, if one may come. True if the item is out of date, and must be read from the store."""
    if not item.original.may_continue:
        return False
    await anyio.sleep(WAIT_SECONDS)
    return not await store.run(lambda tx: tx.inbox.is_current(item), durable=False)
