"""A thumbs-down in chat marks a reply for `gatehouse eval-seed`."""

from adapters.message import Address, Message, Reaction
from gates.access import AccessGate
from gates.addressed import AddressedGate
from gates.verdict import Candidate, Facts, Pass
from gateway.common.clock import now
from gateway.config.model import Config
from gateway.store.database import Transaction


def take_reaction(tx: Transaction, config: Config, reaction: Reaction) -> None:
    """Whoever may write to the bot in that chat may mark its replies. Anyone may take their own mark back."""
    if not reaction.added:
        tx.feedback.unmark(reaction)
    elif sender := reaction.sender:
        address = Address(channel=reaction.channel, chat_id=reaction.chat_id)
        message = Message(key="", id="", address=address, sender=sender, text="", sent_at=now(), mentioned=True)
        candidate = Candidate(message=message, facts=Facts(paired=tx.pairings.is_paired(reaction.channel, sender.id)))
        if all(isinstance(gate(config.access).check(candidate), Pass) for gate in (AddressedGate, AccessGate)):
            tx.feedback.mark(reaction, sender.id)
