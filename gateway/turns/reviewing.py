"""Puts what a turn is about to post before the rules on replies, and sends an answer back to the model once."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from gateway.agent.reply_review import Review, review_reply
from gateway.agent.turn import Answer, Paused, Result, Turn
from gateway.common.errors import AbandonedError
from gateway.domain.envelope import notice_tag
from gateway.runtime.live_config import LiveConfig
from gateway.store.calls import Call
from gateway.store.database import Store, Transaction
from gateway.store.history import plain_exchange
from gateway.store.progress import Checkpoint

_SENT_BACK = "Nobody has seen that answer, because it goes against a rule here. {advice} Write your whole answer again."
_WITHHELD_SUMMARY = "(withheld)"


@dataclass(frozen=True)
class Reviewed:
    result: Result | None
    review: Review | None = None
    """Of the result's text. None if the result has no words of the model's, or no rule is on replies."""


@dataclass(frozen=True)
class Reviewer:
    store: Store
    live: LiveConfig

    async def reviewed(
        self, turn: Turn, result: Result | None, again: Callable[[], Awaitable[Result | None]]
    ) -> Reviewed:
        """`again` runs the turn on from its checkpoint."""
        if not isinstance(result, Answer | Paused):
            return Reviewed(result)
        context = turn.context(self.live.config)
        if not self.live.pipeline.has_rules("reply", context.address):
            return Reviewed(result)
        try:
            reviewed = await self._review(turn, result)
            review = reviewed.review
            if isinstance(result, Answer) and review and review.advice and not context.agent.url:
                await self.store.run(partial(_send_back, turn, result, review))
                turn.recalled = None
                turn.entries[:] = [replace(each, progress_id=turn.ids[0]) for each in turn.entries]
                reviewed = await self._review(turn, _continuing(result, await again()))
            return await self._with_summary_reviewed(turn, reviewed)
        except AbandonedError:
            return Reviewed(None)

    async def _review(self, turn: Turn, result: Result | None) -> Reviewed:
        if not isinstance(result, Answer | Paused):
            return Reviewed(result)
        if isinstance(result, Paused) and result.to_approve and await self._refuses(turn, result.to_approve):
            return Reviewed(None)  # the turn is taken again, and the model reads why its call was not made
        context = turn.context(self.live.config)
        if context.origin == "task":  # its words go to its caller, whose own answer is reviewed
            return Reviewed(result)
        review = await review_reply(self.store, self.live, context, result.text)
        if isinstance(result, Answer) and review.stop:
            return Reviewed(replace(result, messages=_with_remark(result.messages, review.for_model)), review)
        return Reviewed(result, review)

    async def _refuses(self, turn: Turn, call: Call) -> bool:
        """A request for approval shows the call's arguments in the chat, and has to show them as they are."""
        context = turn.context(self.live.config)
        shown = "\n".join(_texts_in(call.arguments))
        review = await review_reply(self.store, self.live, context, shown, fixed=True)
        if not review.stop:
            return False

        def refuse(tx: Transaction) -> None:
            why = (
                f"This call was not made: asking for its approval would show what a rule here forbids. {review.advice}"
            )
            _record_unposted(turn, review, tx)
            if tx.calls.refuse(call, why.strip()) is None:
                raise AbandonedError

        await self.store.run(refuse)
        return True

    async def _with_summary_reviewed(self, turn: Turn, reviewed: Reviewed) -> Reviewed:
        """A handoff's summary is announced in the chat."""
        answer = reviewed.result
        if not (isinstance(answer, Answer) and answer.handoff):
            return reviewed
        review = await review_reply(self.store, self.live, turn.context(self.live.config), answer.handoff.summary)
        if review.stop:
            await self.store.run(partial(_record_unposted, turn, review))
        handoff = answer.handoff.model_copy(update={"summary": _WITHHELD_SUMMARY if review.stop else review.text})
        return replace(reviewed, result=replace(answer, handoff=handoff))


def _send_back(turn: Turn, answer: Answer, review: Review, tx: Transaction) -> None:
    """The checkpoint counts the first answer as said, so that it is never posted, after a restart either."""
    _record_unposted(turn, review, tx)
    request, _ = json.loads(plain_exchange(notice_tag(_SENT_BACK.format(advice=review.advice)), ""))
    messages = [*json.loads(answer.messages), request]
    tx.progress.save(turn.ids, Checkpoint(messages=json.dumps(messages, ensure_ascii=False), said=len(messages)))


def _record_unposted(turn: Turn, review: Review, tx: Transaction) -> None:
    if not tx.inbox.has_all(turn.ids):
        raise AbandonedError
    review.record(tx, "revised")


def _continuing(first: Answer, second: Result | None) -> Result | None:
    """The second answer takes the first one's place, and keeps what a checkpoint does not hold."""
    if not isinstance(second, Answer):
        return second
    handoff = second.handoff or first.handoff
    return replace(
        second,
        work=second.text,
        handoff=handoff,
        stalled=second.stalled and not handoff,
        reported=first.reported | second.reported,
    )


def _with_remark(messages: str, remark: str) -> str:
    """For the history. Otherwise the model would take it that its answer had been read."""
    exchange = json.loads(plain_exchange(notice_tag(f"About your answer: {remark}"), "(Noted.)"))
    return json.dumps([*json.loads(messages), *exchange], ensure_ascii=False)


def _texts_in(value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}: {text}" for key, each in value.items() for text in _texts_in(each)]
    if isinstance(value, list):
        return [text for each in value for text in _texts_in(each)]
    return [str(value)]
