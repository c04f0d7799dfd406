"""Checks that a webhook comes from LINE, which signs the bytes of the body with the channel secret."""

import base64
import hmac

from adapters.adapter import WebhookRequest


def is_signed(secret: str, request: WebhookRequest) -> bool:
    expected = base64.b64encode(hmac.digest(secret.encode(), request.body, "sha256"))
    return hmac.compare_digest(expected, request.headers.get("x-line-signature", "").encode(errors="replace"))
