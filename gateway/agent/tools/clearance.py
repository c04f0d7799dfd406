"""Decides whether a call is made, refused, or put to an approver, and stores that decision with the call."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from gateway.agent.context import TurnContext
from gateway.agent.tools.built_in import RefusedCallError
from gateway.agent.tools.confirmation import agreement_to
from gateway.agent.tools.egress import Egress, egress_of
from gateway.agent.tools.permissions import Permissions, Ruling, strictest
from gateway.agent.tools.settings import named_by
from gateway.agent.tools.tool import InTransaction, Tool
from gateway.common.errors import AbandonedError
from gateway.outbound.tool_arguments import spelled
from gateway.store.calls import Call
from gateway.store.database import Store, Transaction

LONGEST_TO_APPROVE = 20_000
TOO_LONG = f"arguments past {LONGEST_TO_APPROVE:,} characters cannot be shown for approval"


@dataclass(frozen=True)
class Clearance:
    action: Literal["run", "ask", "refuse"]
    call: Call
    """As it is stored now. If it was refused, it has its result."""
    arguments: dict[str, Any] = field(repr=False)
    """As the tool gets them."""
    unrestorable: tuple[str, ...] = ()


async def clear(
    store: Store, context: TurnContext, tool: Tool, call: Call, *, hook: Ruling | None = None, use_rules: bool = True
) -> Clearance:
    """For a call that is pending or approved. An approved one is checked again, since the rules may have changed.

    A plugin's `hook` can tighten the ruling, but not loosen it.
    """
    egress = await egress_of(store, context, tool, call.arguments)
    rulings = [*_egress_rulings(context, tool, egress), *filter(None, [hook])]
    if use_rules:
        rulings.insert(0, Permissions.of(context).decide(tool, egress.arguments, egress.disclosure))
    ruling = strictest(*rulings, Ruling("allow", "it carries nothing that needs approval"))
    # An approval covers the values that were shown with it, and no others.
    is_approved = call.state == "approved" and set(egress.real_values) <= set(call.real_values)
    needs_approval = ruling.permission == "ask" and not is_approved
    disclosure = None if isinstance(tool.call, InTransaction) else egress.disclosure
    if (tool.personal or tool.confirm) and ruling.permission != "deny":
        # Ruled on as if it only read, so that it is asked about only if a rule says so.
        by_rule = Permissions.of(context).decide(replace(tool, read_only=True), egress.arguments, egress.disclosure)
        rule_asks = strictest(by_rule, hook or by_rule).permission == "ask"
        try:
            agreement = await agreement_to(
                store, context, tool, call, egress, asks=ruling.permission == "ask", rule_asks=rule_asks
            )
        except RefusedCallError as error:
            needs_approval = False
            ruling = Ruling("deny", "it cannot be done in the sender's name", str(error))
        else:
            needs_approval = agreement.is_missing
            disclosure = agreement.disclosure
            if disclosure.answerer or (disclosure.confirmed and not rule_asks):
                ruling = Ruling("ask", "it is done in the sender's name")
    if needs_approval and len(spelled(egress.arguments)) > LONGEST_TO_APPROVE:
        ruling = Ruling("deny", TOO_LONG)
    decided = replace(call, real_values=list(egress.real_values), reason=ruling.reason, disclosure=disclosure)

    def save(tx: Transaction) -> Call | None:
        if ruling.permission == "deny":
            return tx.calls.refuse(decided, f"This call is not permitted, so it was not made: {ruling.for_the_model}")
        return tx.calls.record_ruling(decided, starts=not needs_approval)

    if (stored := await store.run(save)) is None:
        raise AbandonedError
    if ruling.permission == "deny":
        return Clearance("refuse", stored, {}, egress.unrestorable)
    return Clearance("ask" if needs_approval else "run", stored, egress.arguments)


def _egress_rulings(context: TurnContext, tool: Tool, egress: Egress) -> list[Ruling]:
    """These hold even where a rule allows the tool, since the rule says nothing of what the call carries."""
    rulings = []
    if egress.unrestorable:
        advice = (
            f"it holds {', '.join(egress.unrestorable[:10])}, and no tool can be given a value that is hidden for good "
            "or is not known in this chat. Call it again without that, or tell the sender that you cannot pass it on."
        )
        rulings.append(Ruling("deny", "it holds a value that cannot be restored", advice))
    if egress.disclosure.unreleased:
        rulings.append(Ruling("ask", "it sends private values"))
    if egress.disclosure.made_up and not named_by(context.config.tools.any_address, tool.name):
        when = " after reading outside text" if context.outside_text else ""
        rulings.append(Ruling("ask", f"it holds an address that the model made up{when}"))
    return rulings
