"""Sessions, which are stored so that signing out ends one for every copy of its cookie."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta

from pydantic import TypeAdapter
from starlette.requests import Request
from starlette.responses import Response

from gateway.common.clock import now
from gateway.store.actions import Admin
from gateway.store.database import Store, Transaction
from gateway.web.settings import ConsoleRole, OidcSettings

TOKEN_SESSION = timedelta(days=30)
PROVIDER_SESSION = timedelta(hours=12)
"""Short, since the provider does not tell us when somebody leaves a group or the company."""


@dataclass(frozen=True, kw_only=True)
class Holder:
    """Who holds a session, and what they showed to get it. Their role is worked out anew for each request."""

    name: str
    proof: str
    """The keyed hash of their token, or the address of their identity provider."""
    identities: Sequence[str] = ()
    """What the provider vouched for, as the role lists of `[http.oidc]` write it."""


@dataclass(frozen=True)
class Caller:
    name: str
    role: ConsoleRole
    user_id: str
    """Their id on the chat page. The model reads it, so it is never a mail address."""


_HOLDER = TypeAdapter(Holder)


class Sessions:
    """Owns the session cookie."""

    def __init__(self, store: Store, tokens: Mapping[str, str], oidc: OidcSettings | None) -> None:
        self._store = store
        self._oidc = oidc
        self._proofs = {name: store.keys.digest("token", token).hex() for name, token in tokens.items()}
        # Browsers share cookies between ports, so two daemons on one machine need two names.
        self.cookie = f"gatehouse-{store.keys.digest('cookie').hex()[:8]}"

    def holder_of_token(self, name: str) -> Holder:
        return Holder(name=name, proof=self._proofs[name])

    def caller(self, holder: Holder) -> Caller | None:
        """None once their token has changed, or no role names them any longer."""
        if self._proofs.get(holder.name) == holder.proof:
            return Caller(holder.name, "admin", holder.name)
        if self._oidc and holder.proof == self._oidc.issuer and (role := self._oidc.role_of(holder.identities)):
            return Caller(holder.name, role, self._store.keys.pseudonym("web", holder.name))
        return None

    async def of(self, request: Request) -> Caller | None:
        if not (cookie := request.cookies.get(self.cookie)):
            return None
        stored = await self._store.run(lambda tx: tx.sessions.holder(cookie), durable=False)
        return self.caller(_HOLDER.validate_python(stored)) if stored else None

    async def begin(self, request: Request, response: Response, holder: Holder, how: str) -> None:
        cookie = secrets.token_urlsafe(32)
        lifetime = PROVIDER_SESSION if holder.identities else TOKEN_SESSION

        def begin(tx: Transaction) -> None:
            tx.sessions.end(request.cookies.get(self.cookie, ""))
            tx.sessions.begin(cookie, asdict(holder), now() + lifetime)
            tx.actions.record(Admin(holder.name, "console"), how, kind="sign_in")

        await self._store.run(begin)
        seconds = int(lifetime.total_seconds())
        response.set_cookie(self.cookie, cookie, seconds, secure=is_secure(request), httponly=True, samesite="lax")

    async def end(self, request: Request, response: Response) -> None:
        cookie = request.cookies.get(self.cookie, "")

        def end(tx: Transaction) -> None:
            if stored := tx.sessions.holder(cookie):
                tx.sessions.end(cookie)
                tx.actions.record(Admin(str(stored["name"]), "console"), "Signed out", kind="sign_in")

        await self._store.run(end)
        response.delete_cookie(self.cookie)

    def csrf_token(self, request: Request) -> str:
        return self._store.keys.digest("csrf", request.cookies.get(self.cookie, "")).hex()


def is_secure(request: Request) -> bool:
    return bool(request.state.base_url.startswith("https:"))
