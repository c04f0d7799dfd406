"""Chooses which of a conversation's waiting messages make its next turn."""

from collections.abc import Iterator, Sequence

from gateway.agent.context import agent_of
from gateway.agent.remote.tasks import routed
from gateway.config.model import Config
from gateway.domain.addressing import is_for_a_colleague
from gateway.store.database import Transaction
from gateway.store.inbox import InboxItem

MAX_MESSAGES = 30
MAX_CHARACTERS = 100_000
"""A turn takes no further message once it holds this much."""


def take_batch(
    tx: Transaction, config: Config, waiting: Iterator[InboxItem], already: Sequence[InboxItem] = ()
) -> list[InboxItem]:
    """Takes the next messages that are ready, in order, or else just those of a turn that is to be resumed.

    `already` are the messages of a running turn that they are to join.
    """
    batch = list(already)
    size = sum(map(_size, already))
    for item in waiting:
        if item.state not in ("ready", "taken"):
            break
        if item.progress_id:
            batch = batch or [
                routed(tx, config, each) for each in tx.inbox.of_turn(item.progress_id) if each.progress_id
            ]
            break
        if len(batch) > len(already):
            size += _size(batch[-1])
        if len(batch) >= MAX_MESSAGES or size >= MAX_CHARACTERS:
            break
        candidate = routed(tx, config, item)
        if batch and not _may_join(config, batch[0], candidate):
            break
        batch.append(candidate)
    taken = batch[len(already) :]
    if taken:
        tx.inbox.start([item.id for item in taken], lead_id=batch[0].id, agent=agent_of(config, batch[0]))
    return taken


def _may_join(config: Config, first: InboxItem, item: InboxItem) -> bool:
    if item.original.agent:  # an A2A task's state is that of its own turn
        return False
    if first.delegation or item.delegation:  # work that no person sent has rights of its own
        return False
    if is_for_a_colleague(first.original) != is_for_a_colleague(item.original):  # such talk is only noted
        return False
    agent = agent_of(config, item)
    if agent != agent_of(config, first) or config.roster[agent].url:  # a remote task is made of one message
        return False
    # A turn is paid for by its first sender, and may use only that sender's accounts.
    is_for_one = config.budgets.per_user or config.mcp.personal_servers
    return not is_for_one or first.original.sender.id == item.original.sender.id


def _size(item: InboxItem) -> int:
    return len(item.envelope.render()) if item.envelope else 0
