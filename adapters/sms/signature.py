"""Checks that a webhook comes from Twilio, which signs the URL and the form's fields, not the bytes of the body."""

import base64
import hmac
from urllib.parse import parse_qsl, urlsplit

from adapters.adapter import WebhookRequest

MAX_FIELDS = 200
MAX_FORM_BYTES = 128_000


def signed_form(auth_token: str, request: WebhookRequest) -> dict[str, str] | None:
    """The form's fields, or None unless Twilio sent them."""
    signature = request.headers.get("x-twilio-signature", "").encode(errors="replace")
    if not signature or len(request.body) > MAX_FORM_BYTES:
        return None
    try:
        fields = parse_qsl(request.body.decode(), keep_blank_values=True, max_num_fields=MAX_FIELDS)
    except ValueError:
        return None
    signed = "".join(name + value for name, value in sorted(set(fields)))
    for url in _with_and_without_port(request.url):
        digest = hmac.digest(auth_token.encode(), (url + signed).encode(), "sha1")
        if hmac.compare_digest(base64.b64encode(digest), signature):
            return dict(fields)
    return None


def _with_and_without_port(url: str) -> list[str]:
    """Twilio signs either, and its own validator takes both."""
    parts = urlsplit(url)
    port = parts.port or (443 if parts.scheme == "https" else 80)
    host = parts.netloc.removesuffix(f":{port}")
    return [parts._replace(netloc=netloc).geturl() for netloc in (host, f"{host}:{port}")]
