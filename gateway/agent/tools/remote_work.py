"""Holds the work that goes to a remote agent to the same rules as a call to a tool named `agent:<name>`.

Only work that needs a decision is stored as a call, so that it can be approved and explained like one.
"""

from typing import Any

from gateway.agent.context import TurnContext
from gateway.agent.tools.clearance import clear
from gateway.agent.tools.egress import egress_of
from gateway.agent.tools.tool import Tool, ToolResult
from gateway.common.errors import AbandonedError
from gateway.domain.notices import tools as notices
from gateway.domain.notices.catalogue import Notice
from gateway.store.calls import Call
from gateway.store.database import Store, Transaction


async def clear_remote_work(store: Store, context: TurnContext, text: str) -> str | Call | Notice:
    """The text to send; or the call to ask an approver about first; or why the work is not sent.

    Call it again when the turn is resumed.
    """
    name = f"agent:{context.name}"
    tool = Tool(name=name, description="", parameters={}, source=name, read_only=False, call=_sent_by_the_caller)
    arguments = {"text": text}
    egress = await egress_of(store, context, tool, arguments)
    if not (egress.real_values or egress.unrestorable or egress.disclosure.made_up):
        return text

    def stored(tx: Transaction) -> Call:
        first = context.first
        if not tx.inbox.has_all([first.id]):
            raise AbandonedError
        if not tx.calls.of_turn(first.id):
            tx.calls.add(first.conversation_id, first.id, 0, [{"tool": name, "arguments": arguments}])
        return tx.calls.of_turn(first.id)[0]

    call = await store.run(stored)
    if call.state == "done" and not egress.unrestorable:  # cleared before a restart
        return str(egress.arguments["text"])
    if call.state not in ("pending", "approved"):
        await store.run(lambda tx: tx.calls.close_refused(call))
        return notices.REMOTE_NOT_APPROVED(agent=context.name)
    clearance = await clear(store, context, tool, call, use_rules=False)
    if clearance.action == "ask":
        return clearance.call
    if clearance.unrestorable:
        return notices.REMOTE_UNRESTORABLE(agent=context.name, placeholders=", ".join(clearance.unrestorable[:10]))
    if clearance.action == "refuse":
        return notices.REMOTE_TOO_LONG(agent=context.name)
    await store.run(lambda tx: tx.calls.finish(clearance.call, "Released to the remote agent."))
    return str(clearance.arguments["text"])


async def _sent_by_the_caller(_: dict[str, Any]) -> ToolResult:
    raise AssertionError("The runner of remote turns sends the work.")
