"""One person's account on one server: its OAuth, with everything that the SDK stores kept in the database."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from mcp.client import oauth

from gateway.agent.mcp.connection import Connection, Offer
from gateway.agent.mcp.server import Send, tool_of
from gateway.agent.mcp.settings import ServerSettings
from gateway.agent.mcp.transports import transport
from gateway.agent.tools.tool import Tool
from gateway.store.accounts import Account
from gateway.store.database import Store


@dataclass(frozen=True)
class _Secrets:
    """The SDK's `OAuthStore`. It reaches the rows of one account and no other."""

    store: Store
    account_id: int

    async def get(self, key: oauth.StoreKey, /) -> str | None:
        return await self.store.run(lambda tx: tx.accounts.secret(self.account_id, str(key)), durable=False)

    async def compare_and_set(
        self, key: oauth.StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        return await self.store.run(lambda tx: tx.accounts.swap_secret(self.account_id, str(key), expected, value, ttl))


class OwnAccount:
    def __init__(self, account: Account, server: ServerSettings, store: Store, redirect_uri: str) -> None:
        self._name = account.server
        self._server = server
        self._redirect_uri = redirect_uri
        self._user_id = f"account-{account.id}"
        self._app = oauth.OAuthApp("Gatehouse", store=_Secrets(store, account.id), server_settings=self._settings)
        self._auth = self._app.auth(server.url, user_id=self._user_id)

    async def authorization_url(self, browser: str) -> str:
        """`browser` is a secret that only the browser which began the sign-in has. Raises `OAuthError`."""
        return (await self._auth.start_authorization(session_id=browser)).url

    async def finish_authorization(self, query: str, browser: str) -> None:
        """Raises `OAuthError`."""
        await self._app.finish_authorization(f"{self._redirect_uri}?{query}", user_id=self._user_id, session_id=browser)

    async def revoke(self) -> None:
        """One attempt. Not every authorization server can revoke."""
        with suppress(oauth.OAuthError):
            await self._auth.delete_tokens()

    def tools(self, offer: Offer, send: Send) -> list[Tool]:
        return [replace(tool_of(self._name, self._server, each, send), personal=True) for each in offer.tools]

    def connection(self) -> Connection:
        """For `list_once` or `call_once`. No session outlives a call, so none can be taken for another person's."""
        return Connection(
            self._name,
            lambda: transport(self._server, Path(), self._auth),
            timeout=self._server.timeout_seconds,
            on_change=lambda: None,
            on_notification=lambda *_: None,
        )

    async def _settings(self, _: object) -> oauth.ServerSettings:
        wanted = self._server.oauth
        assert wanted
        client = None
        if wanted.client_id and wanted.issuer:
            secret = wanted.client_secret.get_secret_value() if wanted.client_secret else None
            client = oauth.RegisteredClient(issuer=wanted.issuer, client_id=wanted.client_id, client_secret=secret)
        # Each server has a redirect URI of its own, which is what keeps one's code from being sent to another.
        return oauth.ServerSettings(
            client=client,
            issuer=wanted.issuer,
            scopes=wanted.scopes or None,
            redirect_uri=self._redirect_uri,
            allow_fixed_redirect_uri=True,
        )
