"""Which remote task a message belongs to: its own, one whose question it answers, or a new one."""

from dataclasses import replace
from datetime import timedelta

from gateway.agent.context import TurnContext
from gateway.common.clock import now
from gateway.common.errors import AbandonedError
from gateway.config.model import Config
from gateway.store.database import Transaction
from gateway.store.inbox import InboxItem
from gateway.store.remote_tasks import Handle, RemoteTask


def routed(tx: Transaction, config: Config, entry: InboxItem) -> InboxItem:
    """A person's message goes to the remote agent that has asked them a question, whoever would answer otherwise."""
    if entry.delegation or not (entry.envelope and any(agent.url for agent in config.agents.values())):
        return entry
    own = tx.remote_tasks.of(entry.id)
    for task in [own] if own else tx.remote_tasks.questions_for(entry, entry.conversation_id, caller=""):
        if task.agent in config.roster and str(config.roster[task.agent].url) == task.handle.url:
            return replace(entry, envelope=replace(entry.envelope, agent=task.agent))
    return entry


def claim(tx: Transaction, context: TurnContext) -> RemoteTask:
    """The stored task of the turn's message. It is added if there is none."""
    entry = context.first
    url = str(context.agent.url)
    if not tx.inbox.has_all([entry.id]):
        raise AbandonedError
    if (own := tx.remote_tasks.of(entry.id)) and own.handle.url == url:
        return own
    tx.remote_tasks.remove(entry.id)
    caller = entry.delegation.by if entry.delegation and context.origin == "task" else ""
    conversation_id = tx.conversations.open(context.address) if caller else entry.conversation_id
    questions = tx.remote_tasks.questions_for(entry, conversation_id, caller) if caller or not entry.delegation else []
    handle = Handle(url=url)
    if asking := next((each for each in questions if (each.agent, each.handle.url) == (context.name, url)), None):
        tx.remote_tasks.remove(asking.message_id)
        handle = replace(asking.handle, delivered=False, answered=asking.handle.asked)
    task = RemoteTask(
        message_id=entry.id,
        conversation_id=conversation_id,
        agent=context.name,
        caller=caller,
        state="working",
        expires_at=now() + timedelta(seconds=context.agent.timeout_seconds),
        handle=handle,
    )
    tx.remote_tasks.add(task)
    return task


def work_in(entry: InboxItem) -> str:
    """All that a remote agent is sent: the redacted text and files, without who wrote them, where, or after what."""
    assert entry.envelope
    files = (each.text for each in entry.envelope.enclosures if each.tag == "attachment")
    return "\n\n".join(filter(None, [entry.envelope.message.text, *files])) or "(A message without text.)"
