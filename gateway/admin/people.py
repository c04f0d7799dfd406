"""Whether a person would be let in today, and in which roles."""

from dataclasses import dataclass, replace

from adapters.message import Address, Message, Sender
from gates.access import AccessGate
from gates.people import roles_of
from gates.verdict import Candidate, Facts, Pass
from gateway.common.clock import now
from gateway.config.model import Config
from gateway.store.database import Transaction
from gateway.store.verdicts import Filter, MessageRecord


@dataclass(frozen=True, kw_only=True)
class Standing:
    has_access: bool
    reason: str
    """The access gate's."""
    is_paired: bool
    is_revoked: bool
    """`[revoked]` names them."""
    roles: tuple[str, ...]


def standing_of(tx: Transaction, config: Config, channel: str, user_id: str, chat: Address | None = None) -> Standing:
    """With the groups that their latest message showed and, unless a `chat` is given, in that message's chat."""
    latest = tx.browsing.page(Filter(channel=channel, user_id=user_id), limit=1).records
    sender = latest[0].sender if latest else Sender(id=user_id)
    address = chat or (latest[0].address if latest else Address(channel=channel, chat_id="", direct=True))
    sender = replace(sender, private_id=_private_id(tx, config, channel, user_id))
    message = Message(key="", id="", address=address, sender=sender, text="", sent_at=now())
    is_paired = tx.pairings.is_paired(channel, user_id)
    verdict = AccessGate(config.access).check(Candidate(message=message, facts=Facts(paired=is_paired)))
    return Standing(
        has_access=isinstance(verdict, Pass),
        reason=verdict.reason,
        is_paired=is_paired,
        is_revoked=f"{channel}:{user_id}".casefold() in config.revoked.users,
        roles=roles_of(message, config.roles),
    )


def has_lost_access(tx: Transaction, config: Config, record: MessageRecord) -> bool:
    """For work that is still open. A schedule of the configuration runs in nobody's name."""
    channel = record.address.channel
    if not any(step.gate == "access" for step in record.decision.steps) or channel not in config.access:
        return False
    return not standing_of(tx, config, channel, record.sender.id, record.address).has_access


def _private_id(tx: Transaction, config: Config, channel: str, user_id: str) -> str:
    """The id behind a pseudonym, such as a phone number, if the configuration names it."""
    access = config.access.get(channel)
    named = [*access.allow, *access.deny] if access and user_id.startswith("anon-") else []
    named += [each.partition(":")[2] for role in config.roles.values() for each in role.users]
    return next((each for each in named if tx.keys.pseudonym(channel, each) == user_id), "")
