"""Calls to LINE's Messaging API that the adapter and the setup checks share."""

from adapters.adapter import SetupError
from adapters.line.payloads import BotInfo
from adapters.line.settings import API_URL, LineSettings
from adapters.rest import RestClient

CONTENT_URL = "https://api-data.line.me"
CONSOLE = "the LINE Developers Console, under Messaging API"


class Api(RestClient):
    def __init__(self, settings: LineSettings) -> None:
        super().__init__("LINE", str(settings.api_url), f"Bearer {settings.access_token.get_secret_value()}")
        self._content_url = CONTENT_URL if settings.api_url == API_URL else self.url

    async def bot_info(self) -> BotInfo:
        """Also checks the access token."""
        answer = await self.get("/v2/bot/info")
        if answer.status in (401, 403):
            raise SetupError(f"LINE rejected access_token: issue a channel access token in {CONSOLE}")
        return answer.expect(BotInfo)

    async def content(self, message_id: str, limit: int) -> bytes:
        """The file that a message carries."""
        return await self.download(f"{self._content_url}/v2/bot/message/{message_id}/content", limit)
