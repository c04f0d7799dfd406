"""Decides who must agree to a call that is made in a person's name: that person, an approver, or one after the other.

Such a call posts for them, or uses their own account. What it carries is theirs to release, so they take the place of
the approver, unless a rule asks for one.
"""

from dataclasses import dataclass, replace

from gateway.agent.context import TurnContext
from gateway.agent.person import SEVERAL_SENDERS, sole_person
from gateway.agent.tools.built_in import RefusedCallError
from gateway.agent.tools.egress import Egress
from gateway.agent.tools.tool import Tool
from gateway.domain.disclosure import Disclosure
from gateway.store.calls import Call
from gateway.store.database import Store


@dataclass(frozen=True)
class Agreement:
    is_missing: bool
    disclosure: Disclosure
    """Its `answerer` says whose agreement is missing."""


async def agreement_to(
    store: Store, context: TurnContext, tool: Tool, call: Call, egress: Egress, *, asks: bool, rule_asks: bool
) -> Agreement:
    """`asks`: any other tool would need approval here. Raises `RefusedCallError` if the call cannot be made at all."""
    if (person := sole_person(context)) is None:
        raise RefusedCallError(SEVERAL_SENDERS)
    destination = await tool.confirm(egress.arguments) if tool.confirm else tool.source
    in_group = tool.personal and not context.address.direct
    disclosure = replace(egress.disclosure, destination=destination, shares_result=in_group)

    # An agreement covers the destination and the values that were shown with it, and no others.
    before = call.disclosure
    stands = before and before.destination == destination and set(egress.real_values) <= set(call.real_values)
    has_answer = bool(before and stands and call.state == "approved")
    by_person = bool(before and has_answer and before.answerer)
    is_confirmed = by_person or bool(before and stands and before.confirmed)

    needs_person = bool(tool.confirm) or (asks and not rule_asks)
    if in_group and not (needs_person or is_confirmed):
        needs_person = not await _has_agreed_to_share(store, call, destination)
    if needs_person and not is_confirmed:
        return Agreement(True, replace(disclosure, answerer=f"{person.address.channel}:{person.sender.id}"))
    by_approver = has_answer and not by_person
    return Agreement(rule_asks and not by_approver, replace(disclosure, confirmed=is_confirmed))


async def _has_agreed_to_share(store: Store, call: Call, destination: str) -> bool:
    """One yes to using an account in a group lasts for the turn."""
    earlier = await store.run(lambda tx: tx.calls.of_turn(call.message_id), durable=False)
    disclosures = (each.disclosure for each in earlier if each.disclosure)
    return any(each.confirmed and each.destination == destination for each in disclosures)
