"""The variables that a condition may read, with their types as CEL writes them."""

from typing import Literal

Subject = Literal["message", "call"]

_SENDER = {
    "channel": "string",
    "chat_id": "string",
    "thread_id": "string",
    "direct": "bool",
    "user_id": "string",
    "external": "bool",
    "role": "string",
    "roles": "list(string)",
    "time": "timestamp",
}
_MESSAGE = {
    "text": "string",
    "normalised": "string",
    "chat": "string",
    "part": "string",
    "outside_text": "bool",
    "tool": "string",
    "voice": "bool",
    "attachments": "list(map)",
    "findings": "list(string)",
    "labels": "list(string)",
}
_CALL = {
    "tool": "string",
    "arguments": "map",
    "agent": "string",
    "outside_text": "bool",
    "outside_recipient": "bool",
}
VARIABLES: dict[Subject, dict[str, str]] = {"message": _MESSAGE | _SENDER, "call": _CALL | _SENDER}
