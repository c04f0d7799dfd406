"""Who is calling: by an API key, an OAuth2 token or a client certificate."""

import logging

import anyio
import jwt

from adapters.message import Sender
from gateway.a2a.settings import CHANNEL, A2aSettings, OAuthSettings
from gateway.common.keys import Keys
from gateway.web.refusal import RefusalError
from gateway.web.signin import same

# No shared-secret algorithm: with one, the issuer's public key would sign.
_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
LEEWAY_SECONDS = 30
log = logging.getLogger(__name__)


class Callers:
    """Checks credentials, and names their holder as the sender of a message."""

    def __init__(self, settings: A2aSettings, keys: Keys) -> None:
        self._settings = settings
        self._keys = keys
        self._issuer = _Issuer(settings.oauth) if settings.oauth else None

    async def identify(self, authorization: str, common_name: str = "") -> Sender:
        """`common_name` is that of a certificate which TLS has verified. Raises `RefusalError`."""
        if common_name:
            return self._external_caller(f"cert:{common_name}")
        scheme, _, token = authorization.partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        if names := [name for name, key in self._settings.api_keys.items() if same(token, key.get_secret_value())]:
            return Sender(id=names[0])
        if token and self._issuer and (subject := await self._issuer.subject(token)):
            return self._external_caller(f"oauth:{subject}")
        fix = "Sign in as the agent's card says, such as with the header Authorization: Bearer KEY."
        raise RefusalError(401, "The credentials are missing or wrong.", fix, {"WWW-Authenticate": "Bearer"})

    def _external_caller(self, name: str) -> Sender:
        """An issuer chose the name, and it may be a person's. Its prefix tells certificates from OAuth subjects."""
        return Sender(id=self._keys.pseudonym(CHANNEL, name), private_id=name)


class _Issuer:
    def __init__(self, settings: OAuthSettings) -> None:
        self._settings = settings
        self._jwks = jwt.PyJWKClient(str(settings.jwks_url), timeout=10)
        self._one_at_a_time = anyio.CapacityLimiter(1)

    async def subject(self, token: str) -> str | None:
        return await anyio.to_thread.run_sync(self._verify, token, limiter=self._one_at_a_time, abandon_on_cancel=True)

    def _verify(self, token: str) -> str | None:
        expected = {"issuer": [self._settings.issuer], "audience": self._settings.audience, "leeway": LEEWAY_SECONDS}
        try:
            key = self._jwks.get_signing_key_from_jwt(token).key
            return str(jwt.decode(token, key, _ALGORITHMS, options={"require": ["exp", "sub"]}, **expected)["sub"])  # type: ignore[arg-type]
        except jwt.PyJWKClientConnectionError:
            log.warning("a2a: the issuer's keys could not be fetched. Check [a2a.oauth] jwks_url.")
            raise RefusalError(503, "The token could not be checked.", "Try again later.") from None
        except (jwt.PyJWTError, TypeError, ValueError):  # the last two: a key of another kind than the token claims
            return None
