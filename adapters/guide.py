"""What `gatehouse init` and `gatehouse doctor` ask of a platform. Nothing in a diagnosis may be secret."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlsplit


@dataclass(frozen=True, slots=True)
class Diagnosis:
    status: Literal["ok", "warning", "problem"]
    """With a warning Gatehouse works, but a part of it may not."""
    text: str
    fix: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Alternative:
    """Other steps, for someone who answers yes to a question. `init` takes no for the answer where it cannot ask."""

    question: str
    steps: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Guide:
    steps: str
    """What a person does at the platform to get its tokens."""
    examine: Callable[[Any, str], AsyncIterator[Diagnosis]]
    """Takes the settings and our webhook's URL. It raises if the tokens cannot be used, and otherwise yields.

    It changes nothing at the platform and takes no event, since a daemon may be using the same tokens.
    """
    needs_webhook: bool = False
    alternative: Alternative | None = None


def ok(text: str) -> Diagnosis:
    return Diagnosis("ok", text)


def warning(text: str, fix: str) -> Diagnosis:
    return Diagnosis("warning", text, fix)


def problem(text: str, fix: str) -> Diagnosis:
    return Diagnosis("problem", text, fix)


def host_of(url: str) -> str:
    """Only the host of another program's webhook is shown, because its path often holds a token."""
    return urlsplit(url).hostname or "another address"


def webhook_diagnosis(registered: str, ours: str, where: str) -> Diagnosis:
    """Compares the URL that an admin entered at the platform with ours, ignoring its query and fragment."""
    if not ours.startswith("https://"):
        return problem(
            "its messages come by webhook, and Gatehouse has no public HTTPS address",
            f"Set [http] public_url to that of a proxy or tunnel, then enter the webhook in {where}.",
        )
    if urlsplit(registered)[:3] == urlsplit(ours)[:3]:
        return ok(f"its webhook is {ours}")
    found = f"its webhook is another URL, at {host_of(registered)}" if registered else "it has no webhook"
    return problem(found, f"Enter {ours} in {where}.")
