"""Puts all the parts of a message that rules with `about` are due for before the judge, in one request."""

from collections.abc import Sequence
from dataclasses import replace

from gates.pipeline import Screening
from gates.redaction.marked import Marked
from gates.rules.judging import JUDGE, Judged, Unjudged
from gates.verdict import Drop
from gateway.domain.notices import reading
from gateway.inbound.screener import Screener
from gateway.inbound.screening import MarkedEnclosure, ScreenedMessage
from gateway.store.inbox import InboxItem


async def judged_message(screener: Screener, screened: ScreenedMessage, item: InboxItem) -> ScreenedMessage:
    """Call it once every part is in, since one part may give away a value in another."""
    if not (parts := unjudged_parts(screened)):
        return screened
    return with_judgements(screened, parts, await screener.judge(parts, item))


def unjudged_parts(screened: ScreenedMessage) -> list[Unjudged]:
    """None of a message that is already stopped. After a release it is screened again."""
    texts = [*(screened.texts or ()), *(each.text for each in screened.enclosures)]
    return [] if screened.stop else [each for each in texts if isinstance(each, Unjudged)]


def with_judgements(
    screened: ScreenedMessage, parts: Sequence[Unjudged], judgements: Sequence[Judged]
) -> ScreenedMessage:
    """As with other rules, a dropped file and a stopped quote are left out, and the rest of the message goes on."""
    for part, judged in zip(parts, judgements, strict=True):
        result = Screening(judged.decision, judged.stop, judged.candidate, judged.text)
        kind = judged.candidate.part
        if screened.stop:
            break
        if kind == "quote" and judged.stop and judged.decision.gate != JUDGE:
            screened = _left_out(screened.without(result), part, "A quoted message was withheld.")
            screened = replace(screened, withheld_quotes=screened.withheld_quotes + 1)
        elif kind == "file" and isinstance(judged.stop, Drop):
            screened = _left_out(screened.without(result), part, "Not included: a file, which a rule does not allow.")
            omission = reading.UNUSABLE_FILE(reason=reading.NOT_ALLOWED())
            screened = replace(screened, omissions=(*screened.omissions, omission))
        else:
            routed = screened.agent or (judged.candidate.agent if kind == "message" else "")
            screened = _with_text(replace(screened, agent=routed).including(result), part, judged.text)
    return screened


def _with_text(screened: ScreenedMessage, old: Marked, new: Marked) -> ScreenedMessage:
    texts = tuple(new if each is old else each for each in screened.texts or ())
    enclosures = tuple(replace(each, text=new) if each.text is old else each for each in screened.enclosures)
    return replace(screened, texts=texts, enclosures=enclosures)


def _left_out(screened: ScreenedMessage, part: Marked, for_model: str) -> ScreenedMessage:
    notice = MarkedEnclosure(tag="notice", text=Marked(for_model))
    return replace(screened, enclosures=tuple(notice if each.text is part else each for each in screened.enclosures))
