"""The message shortcut: a person picks any message that they can see, types a question, and is answered in their DM."""

from contextlib import suppress
from dataclasses import replace

from cachetools import TTLCache

from adapters.adapter import Delivered, Outgoing
from adapters.calls import CallError
from adapters.markup.document import Span
from adapters.message import Address, Message
from adapters.slack.api import Api, Json
from adapters.slack.directory import Directory
from adapters.slack.payloads import Picked, Post, Submission
from adapters.slack.posting import Poster
from adapters.slack.translate import CHANNEL, ids_in, to_forward, to_message

CALLBACK_ID = "ask_gatehouse"
USUAL_QUESTION = "Explain this message, and say whether it needs anything from me."
NOT_ASKED = "That question did not reach me. Please use the shortcut again."
KEEP_SECONDS = 1800
"""As long as Slack accepts the shortcut's `response_url`."""


class Shortcut:
    """Keeps each picked message while its form is open, because the bot may not be able to read that chat."""

    def __init__(self, api: Api, directory: Directory, poster: Poster) -> None:
        self._api = api
        self._directory = directory
        self._poster = poster
        self._picked: TTLCache[tuple[str, str], Picked] = TTLCache(200, KEEP_SECONDS)

    async def open_form(self, picked: Picked) -> None:
        self._picked[picked.user.id, picked.response_url] = picked
        with suppress(CallError):
            await self._api.call("views.open", trigger_id=picked.trigger_id, view=_form(picked.response_url))

    async def ask(self, submission: Submission) -> Message | None:
        """Puts the question into the person's DM, where the answer will follow it. If that fails, they are told."""
        response_url = submission.view.private_metadata
        picked = self._picked.pop((submission.user.id, response_url), None)
        message = picked and await self._question_about(picked, submission.typed or USUAL_QUESTION)
        if not message:
            await self._poster.respond(response_url, NOT_ASKED)
        return message or None

    async def _question_about(self, picked: Picked, question: str) -> Message | None:
        user = picked.user
        try:
            chat = await self._directory.direct_chat(user.id)
        except CallError:
            return None
        link = f"https://slack.com/archives/{picked.channel.id}/p{picked.message.ts.replace('.', '')}"
        echo = (Span("You asked about "), Span("this message", link=link), Span(f":\n{question}"))
        place = Address(channel=CHANNEL, chat_id=chat, direct=True)
        posted = await self._poster.post(Outgoing(address=place, part=echo, key=picked.trigger_id))
        if not isinstance(posted, Delivered):
            return None
        await self._directory.learn([user.id, *ids_in(picked.message)])
        asked = to_message(chat, Post(ts=posted.message_id, user=user.id, user_team=user.team_id), self._directory)
        about = to_message(picked.channel.id, picked.message, self._directory)
        quotes = (to_forward(about), *about.quotes)
        return replace(asked, text=question, mentioned=True, quotes=quotes, attachments=about.attachments)


def _form(response_url: str) -> Json:
    def text(words: str) -> Json:
        return {"type": "plain_text", "text": words}

    field = {
        "type": "plain_text_input",
        "action_id": "question",
        "multiline": True,
        "placeholder": text(USUAL_QUESTION),
    }
    question = {"type": "input", "block_id": "question", "optional": True, "element": field}
    return {
        "type": "modal",
        "callback_id": CALLBACK_ID,
        "private_metadata": response_url,
        "title": text("Ask about this message"),
        "submit": text("Ask"),
        "blocks": [question | {"label": text("Your question"), "hint": text("The answer comes in a direct message.")}],
    }
