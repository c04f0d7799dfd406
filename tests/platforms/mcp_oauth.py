"""An authorization server in front of a `RemoteServer`, on the same origin."""

import hashlib
import secrets
from base64 import b64decode, urlsafe_b64encode
from urllib.parse import parse_qsl, urlencode

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response


class Authority:
    def __init__(self, server):
        self._server, server.intercept = server, self._intercept
        self.clients = {"robot": "robot-secret", "known": None}
        self.access, self.refresh, self.grants = set(), set(), []
        self.consents = True
        self._codes = {}

    async def _intercept(self, scope, receive):
        request, origin = Request(scope, receive), self._server.origin
        match request.url.path:
            case "/.well-known/oauth-protected-resource/mcp":
                return JSONResponse({"resource": f"{origin}/mcp", "authorization_servers": [origin]})
            case "/.well-known/oauth-authorization-server":
                places = {"authorization": "authorize", "token": "token", "registration": "new", "revocation": "revoke"}
                endpoints = {f"{name}_endpoint": f"{origin}/{path}" for name, path in places.items()}
                supported = {"response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"]}
                return JSONResponse({"issuer": origin, **endpoints, **supported})
            case "/new":
                self.clients[client := secrets.token_hex(4)] = None
                return JSONResponse(await request.json() | {"client_id": client}, 201)
            case "/authorize":
                self.asked = self._codes[code := secrets.token_hex(8)] = dict(request.query_params)
                outcome = {"code": code} if self.consents else {"error": "access_denied"}
                query = urlencode(outcome | {"state": self.asked["state"]})
                return RedirectResponse(f"{self.asked['redirect_uri']}?{query}", 302)
            case "/token":
                return self._token(dict(parse_qsl((await request.body()).decode())), request.headers)
            case "/revoke":
                self.refresh.discard(dict(parse_qsl((await request.body()).decode()))["token"])
                return Response()
        if request.headers.get("authorization", "").removeprefix("Bearer ") in self.access:
            return None
        challenge = f'Bearer resource_metadata="{origin}/.well-known/oauth-protected-resource/mcp"'
        return Response(status_code=401, headers={"WWW-Authenticate": challenge})

    def _token(self, form, headers):
        client, secret = form.get("client_id"), form.get("client_secret")
        if basic := headers.get("authorization"):
            client, _, secret = b64decode(basic.split()[1]).decode().partition(":")
        if self.clients.get(client, "") != secret:
            return JSONResponse({"error": "invalid_client"}, 401)
        if form["grant_type"] == "authorization_code":
            proof = urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
            valid = self._codes.pop(form["code"])["code_challenge"] == proof
        else:
            valid = form.get("refresh_token") in self.refresh if form["grant_type"] == "refresh_token" else bool(secret)
        if not valid:
            return JSONResponse({"error": "invalid_grant"}, 400)
        self.grants.append(form["grant_type"])
        tokens = {"access_token": secrets.token_hex(16), "token_type": "Bearer", "expires_in": 3600}
        self.access.add(tokens["access_token"])
        if not secret:
            tokens["refresh_token"] = secrets.token_hex(16)
            self.refresh = {tokens["refresh_token"]}
        return JSONResponse(tokens)
