"""Telegram's own preview of an answer that is being written. It has a stop button, and exists only in private chats."""

import zlib

from adapters.adapter import Delivered, Outcome, Progress
from adapters.markup.document import Document, Span, plain
from adapters.markup.links import disarm_links
from adapters.markup.split import split
from adapters.markup.tables import tables_as_text
from adapters.telegram.api import Api, BotApiError
from adapters.telegram.joining import TEXT_LIMIT
from adapters.telegram.posting import topic_of
from adapters.telegram.render import to_entities

CALL_SECONDS = 5


class Drafts:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._is_supported = True

    async def show(self, progress: Progress) -> Outcome | None:
        """None where the answer is to be posted and edited instead."""
        address = progress.question.address
        if not (address.direct and self._is_supported):
            return None
        text, entities = to_entities(_preview(progress))
        try:
            await self._api.call(
                "sendMessageDraft",
                seconds=CALL_SECONDS,
                chat_id=address.chat_id,
                message_thread_id=topic_of(address),
                draft_id=zlib.crc32(progress.question.key.encode()) >> 1 or 1,
                text=text,
                entities=entities,
                can_stop=True,
            )
        except BotApiError as error:
            self._is_supported = not error.is_unknown_method
            return None if error.final or error.is_unknown_method else error.outcome
        return Delivered("")


def _preview(progress: Progress) -> Document:
    """A draft has no switch for link previews."""
    document = tables_as_text(progress.part, "aligned")
    if progress.activity:
        document += (Span("\n\n" if document else ""), Span(progress.activity, frozenset({"italic"})))
    return next(iter(split(disarm_links(document), TEXT_LIMIT, plain)), ())
