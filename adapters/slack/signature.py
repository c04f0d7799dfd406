"""Checks that a webhook comes from Slack, which signs the time and the body with the signing secret."""

from slack_sdk.signature import SignatureVerifier

from adapters.adapter import WebhookRequest


def is_signed(secret: str, request: WebhookRequest) -> bool:
    try:
        return SignatureVerifier(secret).is_valid_request(request.body, request.headers)
    except OverflowError:  # from a timestamp of hundreds of digits
        return False
