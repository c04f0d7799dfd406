"""Passes work on through the inbox, and sees that none of it ends in silence."""

import uuid
from dataclasses import replace

from adapters.message import Address
from gates.decision import Decision
from gateway.agent.context import TurnContext
from gateway.agent.team.handoff import Handoff
from gateway.common.clock import now
from gateway.config.model import Config
from gateway.domain.delegation import Delegation
from gateway.runtime.admin_alerts import alert_admins
from gateway.store.database import Transaction
from gateway.store.inbox import InboxItem
from gateway.store.tasks import Task


def enqueue(tx: Transaction, conversation_id: int, address: Address, text: str, delegation: Delegation) -> int:
    """As an unread message, so that it meets the gates, and the creator's access as it is by then."""
    message = replace(
        delegation.senders[-1], key=str(uuid.uuid4()), address=address, text=text, sent_at=now(), voice=False
    )
    message_id = tx.verdicts.add(message, Decision(action="pass"), None, delegation=delegation)
    tx.inbox.add(message_id, conversation_id, "unread", message, delegation)
    return message_id


def exceeded(tx: Transaction, context: TurnContext, kind: str) -> str | None:
    """The bound that one more step of this kind would break."""
    limits, kinds = context.config.team, [task.kind for task in tx.tasks.of_chain(context.chain)]
    if context.depth >= limits.max_depth:
        return f"the chain has reached its limit of {limits.max_depth} steps in a row"
    if len(kinds) >= limits.max_tasks:
        return f"the chain has reached its limit of {limits.max_tasks} steps"
    if kind == "feedback" and kinds.count("feedback") >= limits.max_feedback:
        return f"the work has already been sent back {limits.max_feedback} times"
    return None


def hand_off(tx: Transaction, context: TurnContext, handoff: Handoff, work: str) -> None:
    """Within the transaction that ends the turn."""
    if handoff.intent == "escalate":
        escalate(tx, context, handoff.summary, forced=False)
    elif not handoff.to:
        add_task(tx, context, "feedback", artifact_type=handoff.artifact_type, summary=handoff.summary, settled=True)
        _announce(tx, context, f"{context.name} sent the work back to you: {handoff.summary}")
    elif bound := exceeded(tx, context, handoff.intent):
        escalate(tx, context, bound, forced=True)
    else:
        text = f"Artifact: {handoff.artifact_type}\nSummary: {handoff.summary}\n\n{work}".strip()
        delegation, conversation_id = context.delegation(handoff.intent, handoff.to), context.first.conversation_id
        message_id = enqueue(tx, conversation_id, context.address, text, delegation)
        what = {"artifact_type": handoff.artifact_type, "summary": handoff.summary}
        add_task(tx, context, handoff.intent, to_agent=handoff.to, message_id=message_id, **what)
        verb = "handed the work to" if handoff.intent == "handoff" else "sent the work back to"
        _announce(tx, context, f"{context.name} {verb} {handoff.to}: {handoff.summary}")


def escalate(tx: Transaction, context: TurnContext, why: str, *, forced: bool) -> None:
    """`forced`: the gateway does it, because the agent did not or could not pass its work on."""
    add_task(tx, context, "escalate", summary=why, forced=forced, settled=True)
    _announce(tx, context, f"{context.name} needs a person: {why}")
    alert_admins(tx, context.config, f"The agent {context.name} needs a person. See: gatehouse tasks {context.chain}")


def add_task(tx: Transaction, context: TurnContext, kind: str, **values: object) -> None:
    where = {"chain_id": context.chain, "conversation_id": context.first.conversation_id, "cause_id": context.first.id}
    owed = kind != "task" and context.owes_work_to is not None
    task = {**where, "kind": kind, "from_agent": context.name, "depth": context.depth, "made_at": now(), **values}
    tx.traces.handoff({"id": tx.tasks.add(owed=owed, **task), **task})


def settle(tx: Transaction, config: Config) -> None:
    """Acts on each task whose message has its outcome, however it came by it."""
    for task in tx.tasks.unsettled():
        tx.tasks.update(task.id, settled=True)
        if task.state == "stopped":
            continue
        if task.kind == "task":
            _return_result(tx, task)
        elif task.state not in ("answered", "failed"):  # a turn that fails has escalated by itself
            news = f"The work that {task.from_agent} gave to {task.to_agent} was {task.state} at the gates."
            tx.outbox.tell(
                task.conversation_id, tx.conversations.address(task.conversation_id), news, about=task.message_id
            )
            alert_admins(tx, config, f"{news} See: gatehouse tasks {task.chain_id}")


def tell_of_drop(tx: Transaction, config: Config, entry: InboxItem, gate: str) -> None:
    """For scheduled work and results from the background, which have no task of their own to settle."""
    news = "Work that was due here was dropped at the gates."
    if gate != "access":  # whoever has lost their access hears nothing more
        tx.outbox.tell(entry.conversation_id, entry.original.address, news, about=entry.id)
    alert_admins(tx, config, f"Scheduled or background work was dropped by {gate}. See: gatehouse explain {entry.id}")


def _return_result(tx: Transaction, task: Task) -> None:
    answered = task.state == "answered"
    result = task.result if answered else f"The subtask did not finish ({task.state}). {task.result}".strip()
    if task.reply_with:
        address = tx.conversations.address(task.conversation_id)
        enqueue(
            tx, task.conversation_id, address, f"The subtask: {task.summary}\n\nIts result:\n{result}", task.reply_with
        )
    elif task.call_id and (call := tx.calls.get(task.call_id)) and call.state == "waiting":
        tx.calls.finish(call, result, failed=not answered, outside_text=task.outside_text)
        if not tx.calls.any_waiting(call.message_id):
            tx.inbox.move(call.message_id, "taken")


def _announce(tx: Transaction, context: TurnContext, news: str) -> None:
    tx.outbox.tell(context.first.conversation_id, context.address, news, about=context.entries[-1].id, kind="news")
