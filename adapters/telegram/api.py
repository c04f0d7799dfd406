"""Calls to the Bot API through aiogram, with failures put in our own words: aiogram's hold tokens and messages."""

from typing import Any

from aiogram import Bot, exceptions, methods
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer
from aiogram.methods import Response, TelegramMethod

from adapters.calls import CallError, Failure, no_answer
from adapters.download import download

CALL_SECONDS = 20
BAD_TOKEN = "Telegram rejects the token: set channels.telegram.token to the one that @BotFather shows, or check api_url"
BAD_REQUESTS = {
    "chat not found": "the chat does not exist, or the bot is not in it",
    "thread not found": "the topic was deleted",
    "topic_closed": "the topic is closed",
    "rights": "the bot lacks a permission in this chat",
    "too long": "the message is too long",
    "not found": "the message no longer exists",
}


class BotApiError(CallError):
    def __init__(self, method: str, cause: Exception) -> None:
        failure, reason = _explain(cause)
        super().__init__(failure, f"{method} failed: {reason}", retry_after=getattr(cause, "retry_after", 0))
        self.moved_to: int | None = getattr(cause, "migrate_to_chat_id", None)
        answered = self.final or isinstance(cause, exceptions.TelegramConflictError)
        self._description = str(getattr(cause, "message", "")).lower() if answered else ""

    def says(self, *phrases: str) -> bool:
        """Telegram tells its refusals apart only in prose."""
        return any(phrase in self._description for phrase in phrases)


def _explain(error: Exception) -> tuple[Failure, str]:
    match error:
        case exceptions.TelegramUnauthorizedError() | exceptions.TelegramNotFound():
            return "credentials", BAD_TOKEN
        case exceptions.TelegramConflictError():
            # Worth another try: the other poller may be our own last process.
            return "later", "another program is reading this bot's updates: stop it, or give each its own bot"
        case exceptions.TelegramRetryAfter():
            return "later", f"Telegram asks for a pause of {error.retry_after} s"
        case exceptions.TelegramMigrateToChat():
            return "refused", "the group has become a supergroup"
        case exceptions.TelegramForbiddenError():
            return "refused", "the bot was blocked or removed, or the user never started it"
        case exceptions.TelegramBadRequest() | exceptions.TelegramEntityTooLarge():
            known = (words for phrase, words in BAD_REQUESTS.items() if phrase in str(error.message).lower())
            return "refused", next(known, "Telegram calls it a bad request")
        case exceptions.TelegramNetworkError():
            silence = no_answer("Telegram", error.__cause__)
            return silence.failure, str(silence)
        case exceptions.TelegramServerError():
            return "unknown", "Telegram had a server error"
    return "unknown", "the answer was not one of the Bot API's"


class _AnyResult(methods.GetMe):
    __returning__ = Any  # type: ignore[assignment]


class _JsonSession(AiohttpSession):
    """Leaves results as JSON. aiogram would refuse a whole batch of updates, or a good send, for one odd field."""

    _method = _AnyResult()
    # Pydantic caches this class weakly, and would build it again after each garbage collection.
    _response = Response[Any]

    def check_response(self, bot: Bot, method: TelegramMethod[Any], status_code: int, content: str) -> Response[Any]:
        return super().check_response(bot, self._method, status_code, content)


class Client:
    def __init__(self, token: str, api_url: str) -> None:
        self._session = _JsonSession(api=TelegramAPIServer.from_base(api_url))
        self._bot = Bot(token, self._session)

    async def call(self, method: TelegramMethod[Any], seconds: int | None = None) -> Any:
        """Makes one attempt, and returns the result as JSON. Raises `BotApiError`."""
        try:
            return await self._session.make_request(self._bot, method, seconds or CALL_SECONDS)
        # aiogram lets the last two through for a 5xx without a description, and for a body that is not text.
        except (exceptions.AiogramError, TypeError, UnicodeError) as error:
            failure = BotApiError(method.__api_method__, error)
        # Raised out here, it does not carry aiogram's exception as its context.
        raise failure

    async def fetch(self, file_path: str, limit: int) -> bytes:
        url = self._session.api.file_url(self._bot.token, file_path)
        return await download(await self._session.create_session(), url, origins=[url], limit=limit)

    async def close(self) -> None:
        # aiogram's own `close` would sleep for a quarter of a second as well.
        await (await self._session.create_session()).close()
