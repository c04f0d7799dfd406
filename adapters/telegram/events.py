"""Receives updates, by long polling or by webhook, and confirms each only after it was accepted."""

import hmac
import json
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any

import anyio
from pydantic import TypeAdapter, ValidationError

from adapters.adapter import ConnectionLostError, Host, SetupError, WebhookRequest, WebhookResponse
from adapters.calls import ending_the_run
from adapters.telegram.api import Api, BotApiError
from adapters.telegram.joining import Joiner
from adapters.telegram.payloads import Numbered, Party
from adapters.telegram.translate import UNREADABLE, Translator

# Always named: otherwise Telegram keeps whatever the bot's last program asked for.
UPDATE_TYPES = ["message", "edited_message", "callback_query", "message_reaction", "stopped_message_generation"]
BATCH = 100
BATCH_OF_UPDATES = TypeAdapter(list[Numbered])
POLL_SECONDS = 25
POLL_GRACE_SECONDS = 10
RECEIPT_SECONDS = 2
WEBHOOK_CHECK_SECONDS = 60
FOREIGN_WEBHOOK = (
    "this Telegram bot has a webhook, so it cannot be polled: set channels.telegram.webhook_secret to take it over, "
    "or remove it with the Bot API's deleteWebhook"
)
BAD_WEBHOOK = "Telegram refuses the webhook: http.public_url must be public HTTPS, on port 443, 80, 88 or 8443"


class Receiver:
    def __init__(self, api: Api, webhook_secret: str | None) -> None:
        self._api = api
        self._secret = webhook_secret
        self._translator: Translator | None = None
        # One for all runs, since the parts of an album can lie on both sides of a break.
        self._joiner = Joiner()

    async def run(self, host: Host) -> None:
        try:
            with ending_the_run():
                bot = Party.model_validate(await self._api.call("getMe"))
                self._translator = Translator(bot, host.commands, self._joiner)
                await self._register_commands(host)
                await (self._keep_webhook(host) if self._secret else self._poll(host, self._translator))
        except ValidationError:
            raise ConnectionLostError(
                "the answer was not one of the Bot API's: check channels.telegram.api_url"
            ) from None
        finally:
            host.set_connected(False)

    async def webhook(self, host: Host, request: WebhookRequest) -> WebhookResponse:
        if not self._secret:
            return WebhookResponse(404, "This bot is polled: it takes no webhooks.")
        given = request.headers.get("x-telegram-bot-api-secret-token", "")
        if not (given.isascii() and hmac.compare_digest(given, self._secret)):
            return WebhookResponse(401, "The secret token is wrong.")
        if self._translator is None:
            # Until getMe has answered, a mention cannot be told from other talk.
            return WebhookResponse(503, "Starting.")
        try:
            update = json.loads(request.body)
        except (ValueError, RecursionError):
            await host.accept(UNREADABLE)
        else:
            if event := self._translator.event(update):
                await host.accept(event)
            await self._stop_spinners([update])
        return WebhookResponse()

    async def _stop_spinners(self, updates: Iterable[object]) -> None:
        """Those of the buttons that were pressed. Telegram refuses it for a press that is old."""

        async def answer(press: str) -> None:
            with suppress(BotApiError):
                await self._api.call("answerCallbackQuery", seconds=RECEIPT_SECONDS, callback_query_id=press)

        async with anyio.create_task_group() as tasks:
            for update in updates:
                match update:
                    case {"callback_query": {"id": str(press)}}:
                        tasks.start_soon(answer, press)

    async def _register_commands(self, host: Host) -> None:
        commands = [{"command": name, "description": text[:256]} for name, text in host.commands.items()]
        # The menu is a convenience: typed commands work without it.
        with suppress(BotApiError):
            await self._api.call("setMyCommands", commands=commands)

    async def _poll(self, host: Host, translator: Translator) -> None:
        offset = None
        wait = 0  # Polls return at once until the backlog has been taken.
        while True:
            updates = await self._updates(host, offset, wait)
            numbered = BATCH_OF_UPDATES.validate_python(updates)
            await host.accept_page([event for update in updates if (event := translator.event(update))])
            await self._stop_spinners(updates)
            # The next poll confirms these. An offset is used once: after an idle week, ids restart at random.
            offset = numbered[-1].update_id + 1 if numbered else None
            if not wait and len(updates) < BATCH:
                wait = POLL_SECONDS
                host.set_connected(True)

    async def _updates(self, host: Host, offset: int | None, wait: int) -> Any:
        arguments = {"offset": offset, "limit": BATCH, "timeout": wait, "allowed_updates": UPDATE_TYPES}
        poll = partial(self._api.call, "getUpdates", seconds=wait + POLL_GRACE_SECONDS, **arguments)
        try:
            return await poll()
        except BotApiError as error:
            if not error.says("webhook is active"):
                raise
        # Only a webhook left from our own earlier settings is ours to remove.
        if (await self._api.call("getWebhookInfo"))["url"] != host.webhook_url:
            raise SetupError(FOREIGN_WEBHOOK)
        await self._api.call("deleteWebhook")
        return await poll()

    async def _keep_webhook(self, host: Host) -> None:
        try:
            # With one connection Telegram posts an update only once the one before it was answered.
            await self._api.call(
                "setWebhook",
                url=host.webhook_url,
                secret_token=self._secret,
                max_connections=1,
                allowed_updates=UPDATE_TYPES,
            )
        except BotApiError as error:
            if error.final and not error.says("resolve"):
                raise SetupError(BAD_WEBHOOK) from None
            raise
        host.set_connected(True)
        while True:
            checked_at = time.time()
            await anyio.sleep(WEBHOOK_CHECK_SECONDS)
            info = await self._api.call("getWebhookInfo")
            if info["url"] != host.webhook_url:
                raise ConnectionLostError("another program changed this bot's webhook: give each its own bot")
            if info["pending_update_count"] and info.get("last_error_date", 0) >= int(checked_at):
                raise ConnectionLostError("Telegram cannot deliver to the webhook: check http.public_url and its proxy")
