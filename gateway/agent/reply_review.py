"""Applies the rules on replies to what the model causes to be posted, and queues it, holds it or withholds it."""

from dataclasses import dataclass, field, replace

from adapters.message import Address
from gates.decision import Decision
from gates.verdict import Drop, Hold
from gateway.agent.context import TurnContext
from gateway.domain.notices import replies as notices
from gateway.domain.notices.catalogue import Notice
from gateway.domain.notices.general import CUSTOM
from gateway.domain.outbound import OutboundMessage
from gateway.inbound.screener import Screener
from gateway.inbound.screening_job import record_verdict
from gateway.runtime.admin_alerts import alert_admins
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, Transaction
from gateway.store.verdicts import REPLY_ORIGIN, MadeInTurn, Outcome


@dataclass(frozen=True)
class Review:
    """What the rules made of one text. Nothing is stored until `queue` or `record` is called."""

    context: TurnContext
    text: str = field(repr=False)
    """As the rules have left it."""
    decision: Decision | None = None
    """None if there was no rule to apply."""
    stop: Hold | Drop | None = None

    @property
    def advice(self) -> str:
        """What to tell the model, if a rule sends the text back to it."""
        return self.stop.advice if isinstance(self.stop, Drop) else ""

    @property
    def for_model(self) -> str:
        """Why it was not posted. Empty if it was."""
        if isinstance(self.stop, Hold):
            return "It has not been posted: it waits for an admin, and the sender has been told. Do not send it again."
        if self.advice:
            return f"It was not posted, because it goes against a rule here. {self.advice}"
        return "It was not posted, because it goes against a rule here. Do not send it again." if self.stop else ""

    def queue(self, tx: Transaction, message: OutboundMessage) -> int | None:
        """Takes the place of `tx.outbox.enqueue`. Returns None if the message was held or withheld."""
        if self.stop is None:
            reply_id = tx.outbox.enqueue(message)
            self.record(tx, "answered", reply_id)
            return reply_id
        if isinstance(self.stop, Hold):
            self._hold(tx, message, self.stop)
        elif self.advice and not message.ends_turn:  # a tool's result tells the model, which may try again
            self.record(tx, "revised")
        else:
            self.record(tx, "dropped")
            self._tell_sender(tx, message, notices.WITHHELD())
        return None

    def record(self, tx: Transaction, outcome: Outcome, reply_id: int | None = None) -> None:
        if self.decision:
            tx.inbox.close([self._add_verdict(tx, self.decision, reply_id)], outcome)

    def _hold(self, tx: Transaction, message: OutboundMessage, hold: Hold) -> None:
        assert self.decision
        last = self.context.entries[-1]
        self._tell_sender(tx, message, notices.HELD())
        reply_id = tx.outbox.enqueue(replace(message, ends_turn=False))
        tx.held_replies.hold(reply_id)
        verdict_id = self._add_verdict(tx, self.decision, reply_id)
        asked = replace(last.original, text="", attachments=(), quotes=())
        tx.inbox.add(verdict_id, last.conversation_id, "held", asked)
        alert = notices.HELD_ALERT(message_id=verdict_id, channel=message.address.channel, reason=hold.reason)
        alert_admins(tx, self.context.config, alert)

    def _tell_sender(self, tx: Transaction, message: OutboundMessage, usual: Notice) -> None:
        """In the chat that asked, wherever the message was to go."""
        last = self.context.entries[-1]
        notice = CUSTOM(text=self.stop.reply) if self.stop and self.stop.reply else usual
        told = OutboundMessage(last.conversation_id, self.context.address, notice, about=last.id)
        tx.outbox.enqueue(replace(told, turn_id=message.turn_id, ends_turn=message.ends_turn))

    def _add_verdict(self, tx: Transaction, decision: Decision, reply_id: int | None) -> int:
        context = self.context
        made = MadeInTurn(chain_id=context.chain, authors=context.authors, reply_id=reply_id)
        return record_verdict(tx, context.entries[-1], decision, self.text, REPLY_ORIGIN, by=context.name, made=made)


async def review_reply(
    store: Store, live: LiveConfig, context: TurnContext, text: str, *, to: Address | None = None, fixed: bool = False
) -> Review:
    """`text` has been screened, so it holds placeholders. The rules are those of the chat that it goes `to`.

    `fixed` says that the caller cannot use another text, so that a rewrite holds it instead.
    Raises `AbandonedError` if the turn's messages were stopped or erased meanwhile.
    """
    address = to or context.address
    if not (text.strip() and live.pipeline.has_rules("reply", address)):
        return Review(context, text)
    asked = replace(context.senders[-1], address=address, text=text)
    result, rewritten = await Screener(store, live).screen_reply(asked, context.first)
    decision = result.decision
    rewrites = [step for step in decision.steps if step.action == "rewrite"]
    if fixed and rewrites and not isinstance(result.stop, Drop):
        hold = Hold(f"{rewrites[0].reason}, but it cannot be rewritten")
        return Review(context, text, replace(decision, action="hold", gate=rewrites[0].gate, reason=hold.reason), hold)
    if rewrites and not result.stop and not rewritten.strip():
        drop = Drop(f"{rewrites[-1].reason}, which left nothing of it")
        return Review(context, text, replace(decision, action="drop", gate=rewrites[-1].gate, reason=drop.reason), drop)
    return Review(context, rewritten, decision, result.stop)
