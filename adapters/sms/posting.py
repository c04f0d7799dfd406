"""The bot's own texts: sending one, and finding out whether an earlier attempt arrived."""

from collections.abc import Callable
from contextlib import aclosing

from cachetools import LRUCache

from adapters.adapter import ConnectionLostError, Delivered, Outcome, Refused, SetupError
from adapters.message import Address
from adapters.sms.api import OPTED_OUT, Api
from adapters.sms.failures import FAILED_STATUSES

RECONCILE_SECONDS = 3600
TRIAL_PREFIX = "Sent from your Twilio trial account - "


class Poster:
    """`on_opt_out` is given each number that turns out to have opted out."""

    def __init__(self, api: Api, own_number: str, on_opt_out: Callable[[str], None]) -> None:
        self._api = api
        self._number = own_number
        self._on_opt_out = on_opt_out
        self._key_of_sent: LRUCache[str, str] = LRUCache(10_000)

    async def send(self, address: Address, text: str, *, key: str, repeat: bool) -> Outcome:
        number = address.route.get("number")
        if number is None:
            return Refused("this chat's phone number is not known: only someone who has texted the bot can be reached")
        try:
            outcome = await self._find_sent(address, text, key) if repeat else None
        except (ConnectionLostError, SetupError) as error:
            return Refused(f"an earlier attempt could not be looked up: {error}", retry_after=0)
        outcome = outcome or await self._api.send(number, text)
        if isinstance(outcome, Delivered):
            self._key_of_sent[outcome.message_id] = key
        elif outcome == OPTED_OUT:
            self._on_opt_out(number)
        return outcome

    async def _find_sent(self, address: Address, text: str, key: str) -> Outcome | None:
        """Twilio takes no idempotency key, so this looks for the same words, sent since the question was asked."""
        # No filter by date: a message that is still queued has not been sent on any.
        async with aclosing(self._api.pages({"To": address.route["number"], "From": self._number})) as pages:
            newest = await anext(pages)
        earliest = max(float(address.route.get("asked_at", 0)), self._api.clock.now().timestamp() - RECONCILE_SECONDS)
        for record in filter(None, newest):
            if (
                (record.body or "").removeprefix(TRIAL_PREFIX).strip() == text.strip()
                and record.date_created.timestamp() >= earliest
                and record.status not in FAILED_STATUSES
                and self._key_of_sent.get(record.sid, key) == key
            ):
                return Delivered(record.sid)
        return None
