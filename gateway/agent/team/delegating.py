"""Passes work between agents through the inbox, and reports any that ends without an answer."""

import uuid
from dataclasses import replace

from adapters.message import Address
from gates.decision import Decision
from gateway.agent.context import TurnContext
from gateway.agent.team.handoff import Handoff
from gateway.common.clock import now
from gateway.config.model import Config
from gateway.domain.delegation import Delegation
from gateway.domain.notices import team
from gateway.domain.notices.catalogue import Notice
from gateway.domain.outbound import OutboundMessage
from gateway.runtime.admin_alerts import alert_admins
from gateway.store.database import Transaction
from gateway.store.tasks import NewTask, Task, TaskSource


def enqueue(tx: Transaction, conversation_id: int, address: Address, text: str, delegation: Delegation) -> int:
    """Queues work as an unread message, so that it meets the gates, and its creator's access is checked by then."""
    message = replace(
        delegation.senders[-1], key=str(uuid.uuid4()), address=address, text=text, sent_at=now(), voice=False
    )
    message_id = tx.verdicts.add(message, Decision(action="pass"), None, delegation=delegation)
    tx.inbox.add(message_id, conversation_id, "unread", message, delegation)
    return message_id


def exceeded_limit(tx: Transaction, context: TurnContext, kind: str) -> Notice | None:
    """The limit of `[team]` that one more step of this kind would break."""
    limits = context.config.team
    kinds = [task.kind for task in tx.tasks.of_chain(context.chain)]
    if context.depth >= limits.max_depth:
        return team.TOO_DEEP(limit=limits.max_depth)
    if len(kinds) >= limits.max_tasks:
        return team.TOO_MANY_STEPS(limit=limits.max_tasks)
    if kind == "feedback" and kinds.count("feedback") >= limits.max_feedback:
        return team.TOO_MUCH_FEEDBACK(limit=limits.max_feedback)
    return None


def hand_off(tx: Transaction, context: TurnContext, handoff: Handoff, work: str) -> None:
    """Call it within the transaction that ends the turn."""
    task = NewTask(kind=handoff.intent, artifact_type=handoff.artifact_type, summary=handoff.summary)
    if handoff.intent == "escalate":
        escalate(tx, context, handoff.summary, forced=False)
    elif not handoff.to:  # feedback to the caller of an A2A task
        add_task(tx, context, replace(task, settled=True))
        _announce(tx, context, team.SENT_BACK_TO_YOU(agent=context.name, summary=handoff.summary))
    elif limit := exceeded_limit(tx, context, handoff.intent):
        escalate(tx, context, limit, forced=True)
    else:
        text = f"Artifact: {handoff.artifact_type}\nSummary: {handoff.summary}\n\n{work}".strip()
        delegation = context.delegation(handoff.intent, handoff.to)
        message_id = enqueue(tx, context.first.conversation_id, context.address, text, delegation)
        add_task(tx, context, replace(task, to_agent=handoff.to, message_id=message_id))
        sentence = team.HANDED_OFF if handoff.intent == "handoff" else team.SENT_BACK
        _announce(tx, context, sentence(agent=context.name, to=handoff.to, summary=handoff.summary))


def escalate(tx: Transaction, context: TurnContext, why: Notice | str, *, forced: bool) -> None:
    """`forced`: the gateway does it, because the agent did not or could not pass its work on."""
    summary = why if isinstance(why, str) else why.text
    add_task(tx, context, NewTask(kind="escalate", summary=summary, forced=forced, settled=True))
    _announce(tx, context, team.NEEDS_A_PERSON(agent=context.name, why=why))
    alert_admins(tx, context.config, team.NEEDS_A_PERSON_ALERT(agent=context.name, chain=context.chain))


def add_task(tx: Transaction, context: TurnContext, task: NewTask) -> None:
    source = TaskSource(
        chain_id=context.chain,
        conversation_id=context.first.conversation_id,
        cause_id=context.first.id,
        from_agent=context.name,
        depth=context.depth,
        owed=task.kind != "task" and context.owes_work_to is not None,
    )
    tx.traces.handoff(tx.tasks.add(source, task))


def settle(tx: Transaction, config: Config) -> None:
    """Acts on each task whose message has its outcome, however it came by it."""
    for task in tx.tasks.unsettled():
        tx.tasks.mark_settled(task.id)
        if task.state == "stopped":
            continue
        if task.kind == "task":
            _return_result(tx, task)
        elif task.state not in ("answered", "failed"):  # a turn that fails has escalated by itself
            _report_lost_work(tx, config, task)


def _report_lost_work(tx: Transaction, config: Config, task: Task) -> None:
    if task.state == "dropped":
        notice = team.WORK_DROPPED(agent=task.from_agent, to=task.to_agent)
    else:
        notice = team.WORK_ENDED(agent=task.from_agent, to=task.to_agent, state=task.state or "erased")
    address = tx.conversations.address(task.conversation_id)
    tx.outbox.enqueue(
        OutboundMessage(task.conversation_id, address, notice, about=task.message_id if task.state else None)
    )
    alert_admins(tx, config, team.WORK_ALERT(what=notice, chain=task.chain_id))


def _return_result(tx: Transaction, task: Task) -> None:
    answered = task.state == "answered"
    result = task.result if answered else f"The subtask did not finish ({task.state}). {task.result}".strip()
    if task.reply_with:
        address = tx.conversations.address(task.conversation_id)
        text = f"The subtask: {task.summary}\n\nIts result:\n{result}"
        delegation = replace(task.reply_with, outside_text=task.reply_with.outside_text or task.outside_text)
        enqueue(tx, task.conversation_id, address, text, delegation)
    elif task.call_id and (call := tx.calls.get(task.call_id)) and call.state == "waiting":
        tx.calls.finish(call, result, failed=not answered, outside_text=task.outside_text)
        if not tx.calls.any_waiting(call.message_id):
            tx.inbox.move(call.message_id, "taken")


def _announce(tx: Transaction, context: TurnContext, notice: Notice) -> None:
    conversation_id = context.first.conversation_id
    tx.outbox.enqueue(OutboundMessage(conversation_id, context.address, notice, about=context.entries[-1].id))
