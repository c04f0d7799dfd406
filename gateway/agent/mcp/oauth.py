"""A server's OAuth. The SDK discovers, registers and refreshes; this gives it our settings and a place for tokens."""

from urllib.parse import urlsplit

from mcp.client import oauth

from gateway.agent.mcp.encrypted_file import EncryptedFile
from gateway.agent.mcp.faults import worded
from gateway.agent.mcp.settings import OAuthSettings, ServerSettings
from gateway.common.errors import ConfigError, GatehouseError
from gateway.store.database import Store

FILE_NAME = "mcp-tokens"


class Credentials:
    def __init__(self, name: str, server: ServerSettings, store: Store) -> None:
        if server.is_personal:
            raise ConfigError(f"{name} has per_person set, so each person signs in and out from their own chat.")
        self._name = name
        self._server = server
        self._wanted = server.oauth or OAuthSettings()
        self._file = EncryptedFile(store.path.with_name(FILE_NAME), store.keys)
        self._issuer_key = f"issuer of {server.url}"

    def auth(self) -> oauth.UserAuth | None:
        """Most servers that want OAuth are listed with only a url. Until there is a token, none is sent."""
        server = self._server
        has_own = "authorization" in map(str.lower, server.headers) or urlsplit(server.url).username
        if server.type not in ("http", "sse") or (has_own and not server.oauth):
            return None
        app = oauth.OAuthApp("Gatehouse", store=self._file, server_settings=self._settings)
        return app.auth(server.url, user_id=self._name)

    async def login(self) -> None:
        """Prints the address to visit and opens it in a browser, then waits for the browser to come back."""
        if (auth := self.auth()) is None or self._wanted.grant != "authorization_code":
            raise ConfigError(f"{self._name} needs no sign-in: its credentials are those in the configuration.")
        try:
            if self._wanted.client_id and not self._wanted.issuer:
                await self._file.set(self._issuer_key, (await auth.discover()).authorization_server.issuer)
            await oauth.authorize_in_browser(auth)
        except oauth.PreRegistrationRequiredError:
            raise GatehouseError(
                f"{self._name} takes only known clients. Register one, and set oauth.client_id and callback_port."
            ) from None
        except oauth.AuthorizationFailedError as error:
            raise GatehouseError(f"The sign-in was not completed ({error.reason}). Run this again.") from None
        except oauth.OAuthError as error:
            raise GatehouseError(f"{self._name}: {worded(error, self._name)}.") from None

    async def logout(self) -> bool:
        """Forgets the tokens. True if the authorization server has revoked them too."""
        if (auth := self.auth()) is None:
            raise ConfigError(f"{self._name} has no sign-in: its credentials are those in the configuration.")
        return await auth.delete_tokens()

    async def _settings(self, _: object) -> oauth.ServerSettings:
        wanted = self._wanted
        client = None
        # An id with no secret may go to whichever issuer the server named at the sign-in.
        if wanted.client_id and (issuer := wanted.issuer or await self._file.get(self._issuer_key)):
            secret = wanted.client_secret.get_secret_value() if wanted.client_secret else None
            client = oauth.RegisteredClient(issuer=issuer, client_id=wanted.client_id, client_secret=secret)
        if wanted.grant == "client_credentials":
            return oauth.ServerSettings(client=client, grant=oauth.client_credentials, scopes=wanted.scopes)
        return oauth.ServerSettings(
            client=client,
            issuer=wanted.issuer,
            scopes=wanted.scopes or None,
            redirect_uri=f"http://localhost:{wanted.callback_port}/callback" if wanted.callback_port else None,
            allow_fixed_redirect_uri=bool(wanted.callback_port),
        )
