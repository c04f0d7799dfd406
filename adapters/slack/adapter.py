"""The Slack adapter: what it can do, and how its parts are put together."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

import anyio
from pydantic import ValidationError
from slack_bolt.request.internals import parse_body

from adapters.adapter import (
    Adapter,
    Capabilities,
    ConnectionLostError,
    DownloadError,
    Host,
    Outcome,
    Outgoing,
    Progress,
    WebhookRequest,
    WebhookResponse,
)
from adapters.calls import CallError, ending_the_run
from adapters.download import download
from adapters.excerpt import first_and_last, with_left_out
from adapters.markup.document import Document
from adapters.message import Address, Attachment, Message, Quote
from adapters.slack.api import MAX_PAGES, PAGE_SIZE, Api
from adapters.slack.backfill import Backfill, Place
from adapters.slack.blocks import to_markdown
from adapters.slack.cleanup import Cleanup
from adapters.slack.connection import listen
from adapters.slack.directory import Directory
from adapters.slack.drafts import EDIT_SECONDS, Drafts
from adapters.slack.events import Events
from adapters.slack.history import SlackHistory
from adapters.slack.payloads import SPOKEN, Post
from adapters.slack.posting import Poster
from adapters.slack.settings import SlackSettings
from adapters.slack.shortcut import Shortcut
from adapters.slack.signature import is_signed
from adapters.slack.translate import CHANNEL, ids_in, to_quote
from adapters.slack.uploads import UPLOAD_LIMIT, Uploader
from adapters.slack.welcome import Welcome
from adapters.slack.working import WorkingSigns
from adapters.upload import OutboundFile

FILE_ORIGINS = ("https://files.slack.com", "https://files-origin.slack.com")
"""Enterprise Grid redirects from the first to the second, which needs the token again."""
EARLIER_SECONDS = 10


class SlackAdapter(Adapter):
    capabilities = Capabilities(
        text_limit=10_000,  # what a message's tables may hold, and a little less than its Markdown may
        edit_seconds=EDIT_SECONDS,
        typing_seconds=90,  # a status or a reaction stays, so it is seldom renewed
        previews="off_except_in_edits",
        upload_limit=UPLOAD_LIMIT,
        tables="native",
        streams=True,
    )

    def __init__(self, settings: SlackSettings) -> None:
        self._settings = settings
        self.listens_alone = settings.app_token is not None
        self._api = Api(settings)
        self._directory = Directory(self._api)
        self.history = SlackHistory(self._api, self._directory)
        self._cleanup = Cleanup(self._api)
        self._poster = Poster(self._api, self._cleanup, feedback=settings.feedback_buttons)
        self._drafts = Drafts(self._api, self._directory, self._poster, self._cleanup)
        self._signs = WorkingSigns(self._api, self._directory, self._cleanup)
        self._uploader = Uploader(self._api)
        welcome = Welcome(self._api, settings.suggested_prompts)
        shortcut = Shortcut(self._api, self._directory, self._poster)
        self._events = Events(self._api, self._directory, self._signs, welcome, shortcut)
        self._urgent: list[Place] = []
        self._backfill: Backfill | None = None

    async def run(self, host: Host, since: datetime) -> None:
        backfill = Backfill(self._api, self._directory, host, since, self._urgent)
        try:
            with ending_the_run():
                async with anyio.create_task_group() as tasks:
                    await self._directory.sign_in()
                    self._backfill = backfill
                    tasks.start_soon(backfill.feed.watch)
                    tasks.start_soon(self._directory.refresh_groups)
                    tasks.start_soon(self._cleanup.keep_retrying)
                    # The socket opens before the history is read, so that nothing falls between the two.
                    if token := self._settings.app_token:
                        dispatch = partial(self._events.dispatch, backfill=backfill)
                        await tasks.start(listen, self._api, token.get_secret_value(), dispatch)
                    await backfill.run()
        finally:
            self._backfill = None
            host.set_connected(False)

    async def platform_time(self) -> datetime:
        if not self._api.clock.has_answer:
            with ending_the_run():
                await self._api.call("auth.test")
        return self._api.clock.now()

    async def sign_in(self) -> None:
        with ending_the_run():
            await self._directory.sign_in()

    async def webhook(self, host: Host, request: WebhookRequest) -> WebhookResponse:
        if (secret := self._settings.signing_secret) is None:
            return WebhookResponse(404, "Slack's events arrive by Socket Mode here.")
        if not is_signed(secret.get_secret_value(), request):
            return WebhookResponse(401, "The signature is wrong or too old.")
        try:
            payload = parse_body(request.body.decode(), None)
        except (ValueError, RecursionError):
            return WebhookResponse(400, "The body is neither JSON nor a form.")
        match payload:
            case {"type": "url_verification", "challenge": str(challenge)}:
                return WebhookResponse(200, challenge)
        if self._backfill is None:
            return WebhookResponse(503, "Not connected to Slack yet.")
        await self._events.dispatch(payload, self._backfill)
        return WebhookResponse()

    def render(self, part: Document) -> str:
        return to_markdown(part)

    async def post(self, outgoing: Outgoing) -> Outcome:
        return await self._poster.post(outgoing)

    async def replace(self, message_id: str, outgoing: Outgoing) -> Outcome:
        return await self._poster.replace(message_id, outgoing)

    async def delete(self, address: Address, message_id: str) -> Outcome:
        await self._drafts.abandon(address.chat_id, message_id)
        return await self._poster.delete(address, message_id)

    async def upload(self, address: Address, file: OutboundFile, *, key: str, repeat: bool) -> Outcome:
        return await self._uploader.upload(address, file, key=key, repeat=repeat)

    async def stream(self, progress: Progress) -> Outcome:
        return await self._drafts.show(progress)

    def stream_seconds(self, progress: Progress) -> float:
        return self._drafts.pause(progress)

    async def end_stream(self, message_id: str, outgoing: Outgoing) -> Outcome | None:
        return await self._drafts.end(message_id, outgoing)

    async def show_typing(self, message: Message, typing: bool) -> None:
        if typing:
            await self._signs.show(message)
            return
        self._drafts.release(message)
        await self._signs.clear(message)
        if self._backfill is None:  # without `run`, nothing else tries the failed ones again
            await self._cleanup.retry()

    async def direct_address(self, user_id: str) -> Address | None:
        try:
            return Address(channel=CHANNEL, chat_id=await self._directory.direct_chat(user_id), direct=True)
        except CallError as error:
            if error.final:
                return None
            raise

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        url = attachment.reference["url"]
        size = attachment.size
        if not url:
            try:
                file = (await self._api.call("files.info", file=attachment.reference["id"])).get("file") or {}
            except CallError as error:
                raise error.for_download() from None
            url = file.get("url_private_download") or file.get("url_private") or ""
            size = file.get("size", 0)
        credentials = {"Authorization": f"Bearer {self._settings.bot_token.get_secret_value()}"}
        origins = (*FILE_ORIGINS, self._api.url)
        content = await download(
            self._api.session, url, origins=origins, limit=limit, credentials=credentials, all_get_credentials=True
        )
        # Slack can refuse a token with a page and status 200. An HTML file that was really uploaded has its own size.
        if len(content) != size and content[:100].lstrip().lower().startswith((b"<!doctype html", b"<html")):
            raise DownloadError("Slack sent its sign-in page instead: the app needs the scope files:read")
        return content

    async def earlier(self, message: Message, limit: int) -> Sequence[Quote]:
        chat = message.address.chat_id
        thread = message.address.thread_id
        if thread in ("", message.id) or limit < 1:
            return ()
        try:
            with anyio.fail_after(EARLIER_SECONDS):
                found = await self._api.messages(chat, thread, attempts=2, latest=message.id)
            # Each page starts with the root again.
            posts = list({post.ts: post for post in map(Post.model_validate, found)}.values())
        except (TimeoutError, ValidationError) as error:
            raise ConnectionLostError(f"Slack's thread could not be read ({type(error).__name__})") from None
        # Paging stops after MAX_PAGES, so of a very long thread only the root's count tells how much more there is.
        unread = max(posts[0].reply_count - len(posts), 0) if len(found) >= PAGE_SIZE * MAX_PAGES else 0
        posts = [post for post in posts if float(post.ts) < float(message.id) and post.subtype in SPOKEN]
        shown = first_and_last(posts, limit)
        await self._directory.learn(each for post in shown for each in ids_in(post))
        return with_left_out(
            [to_quote(chat, post, self._directory) for post in shown], len(posts) - len(shown) + unread
        )

    async def close(self) -> None:
        await self._api.close()
