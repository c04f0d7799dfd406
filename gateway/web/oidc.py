"""Sign-in at an OpenID Connect provider. Authlib checks the state, the nonce, PKCE and the ID token."""

import base64
import json
from collections.abc import Mapping
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from cryptography.exceptions import InvalidTag
from starlette.requests import Request
from starlette.responses import Response

from gateway.common.keys import Keys
from gateway.web.refusal import RefusalError
from gateway.web.sessions import Holder, is_secure
from gateway.web.settings import OidcSettings

ATTEMPT_SECONDS = 600
TIMEOUT_SECONDS = 10
_AGAIN = "Try again, or sign in with a token."


class Provider:
    """Owns the client, and the encrypted cookie that carries an attempt's secrets while the browser is away."""

    def __init__(self, settings: OidcSettings, keys: Keys, cookie: str) -> None:
        self._settings = settings
        self._keys = keys
        self._cookie = f"{cookie}-attempt"
        self._client: Any = OAuth().register(
            "provider",
            client_id=settings.client_id,
            client_secret=settings.client_secret and settings.client_secret.get_secret_value(),
            server_metadata_url=f"{settings.issuer}/.well-known/openid-configuration",
            client_kwargs={
                "scope": " ".join(dict.fromkeys(["openid", *settings.scopes])),
                "code_challenge_method": "S256",
                "timeout": TIMEOUT_SECONDS,
            },
        )

    async def leave(self, request: Request, then: str) -> Response:
        """Sends the browser to the provider. `then` is the page to show afterwards."""
        await self._discover()
        request.scope["session"] = attempt = {"then": then}
        response: Response = await self._client.authorize_redirect(request, f"{request.state.base_url}/signin/callback")
        encrypted = base64.urlsafe_b64encode(self._keys.encrypt(json.dumps(attempt).encode())).decode()
        response.set_cookie(self._cookie, encrypted, ATTEMPT_SECONDS, secure=is_secure(request), httponly=True)
        return response

    async def come_back(self, request: Request) -> tuple[Holder, str]:
        """Who the provider says it is, and the page that they wanted."""
        try:
            attempt = json.loads(self._keys.decrypt(base64.urlsafe_b64decode(request.cookies.get(self._cookie, ""))))
        except (ValueError, InvalidTag):
            raise RefusalError(401, "That sign-in was not begun in this browser, or took too long.", _AGAIN) from None
        request.scope["session"] = attempt
        metadata = await self._discover()
        try:
            token = await self._client.authorize_access_token(request)
            claims = dict(token["userinfo"])
            # Some providers keep the ID token small, and give the address and the groups only here.
            if "userinfo_endpoint" in metadata and not {"email", self._settings.groups_claim} <= claims.keys():
                claims = _joined(claims, await self._client.userinfo(token=token))
        except AuthlibBaseError as error:
            raise RefusalError(401, f"The sign-in at the provider failed ({error.error!s:.60}).", _AGAIN) from None
        except (httpx2.HTTPError, ValueError, KeyError):
            raise RefusalError(502, "The identity provider gave no usable answer.", _AGAIN) from None
        return self._holder(claims), attempt["then"]

    async def _discover(self) -> Mapping[str, Any]:
        fix = "Check `issuer` under [http.oidc], or sign in with a token."
        try:
            metadata: Mapping[str, Any] = await self._client.load_server_metadata()
        except (httpx2.HTTPError, AuthlibBaseError, ValueError):
            raise RefusalError(502, "The identity provider cannot be reached, or is not one.", fix) from None
        if str(metadata.get("issuer")).rstrip("/") != self._settings.issuer:
            raise RefusalError(502, "The identity provider calls itself by another address.", fix)
        return metadata

    def _holder(self, claims: Mapping[str, Any]) -> Holder:
        """An address counts only if the provider has verified it, since many let people type any."""
        groups = claims.get(self._settings.groups_claim) or []
        identities = [f"group:{each}".casefold() for each in (groups if isinstance(groups, list) else [groups])]
        address = str(claims.get("email") or "").casefold()
        if "@" in address and claims.get("email_verified") in (True, "true"):
            name = address
            identities += [address, f"*@{address.rpartition('@')[2]}"]
        else:
            name = f"{claims.get('preferred_username') or address or 'somebody'} ({claims['sub']})"
        return Holder(name=name, proof=self._settings.issuer, identities=identities)


def _joined(of_token: dict[str, Any], of_endpoint: Mapping[str, Any]) -> dict[str, Any]:
    """An address and the word that it is verified must come from the same place."""
    source = of_token if "email" in of_token and "email_verified" in of_token else of_endpoint
    return {**of_endpoint, **of_token} | {key: source.get(key) for key in ("email", "email_verified")}
