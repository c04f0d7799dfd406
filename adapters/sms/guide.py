"""Getting a Twilio number, and checking it."""

from collections.abc import AsyncIterator
from urllib.parse import urlencode

import aiohttp
from pydantic import BaseModel

from adapters.adapter import SetupError
from adapters.guide import Diagnosis, Guide, ok, problem, warning, webhook_diagnosis
from adapters.rest import RestClient
from adapters.sms.failures import FAILED_STATUSES, TEMPLATES_ONLY, UNREGISTERED, reason_for
from adapters.sms.settings import SmsSettings

WHERE = "the number's messaging configuration in the Twilio Console"

STEPS = """\
1. In the Twilio Console, get a number that can do SMS. That is TWILIO_FROM_NUMBER.
2. Copy the Account SID and the primary auth token: TWILIO_ACCOUNT_SID and TWILIO_AUTH_TOKEN. An API key will not do.
3. Upgrade a trial account. To text US phones, register the number for A2P 10DLC, or verify a toll-free one."""


class Number(BaseModel):
    phone_number: str
    capabilities: dict[str, bool | None] = {}
    sms_url: str | None = None
    sms_method: str | None = None
    sms_application_sid: str | None = None


class Numbers(BaseModel):
    incoming_phone_numbers: list[Number]


class Account(BaseModel):
    type: str = ""


class Sent(BaseModel):
    status: str
    error_code: int | None = None


class SentTexts(BaseModel):
    messages: list[Sent]


async def examine(settings: SmsSettings, webhook_url: str) -> AsyncIterator[Diagnosis]:
    authorization = aiohttp.encode_basic_auth(settings.account_sid, settings.auth_token.get_secret_value())
    api = RestClient("Twilio", str(settings.api_url), authorization)
    path = f"/2010-04-01/Accounts/{settings.account_sid}"
    try:
        answer = await api.get(f"{path}/IncomingPhoneNumbers.json?{urlencode({'PhoneNumber': settings.from_number})}")
        account = await api.get(f"{path}.json")
        sent = await api.get(f"{path}/Messages.json?{urlencode({'From': settings.from_number, 'PageSize': 20})}")
    finally:
        await api.close()
    if answer.status in (401, 403, 404):
        raise SetupError("Twilio rejected account_sid or auth_token: copy the live pair from the Twilio Console")
    if (account.read(Account) or Account()).type == "Trial":
        yield problem(reason_for(TEMPLATES_ONLY), "Upgrade the account in the Twilio Console.")
    if failure := _latest_failure(sent.read(SentTexts)):
        yield failure
    # The filter also matches parts of numbers.
    listed = answer.expect(Numbers).incoming_phone_numbers
    number = next((each for each in listed if each.phone_number == settings.from_number), None)
    if not settings.from_number.startswith("+"):
        yield ok("Twilio accepts the credentials; a short code and its webhook are not checked")
        return
    if number is None or number.capabilities.get("sms") is False:
        raise SetupError("from_number is not an SMS number of this account: copy one from the Twilio Console")
    yield ok("Twilio accepts the credentials, and the number is the account's")
    if number.sms_application_sid:
        yield warning("a TwiML app takes the number's texts", f"See that the app posts them to {webhook_url}.")
        return
    yield webhook_diagnosis(number.sms_url or "", webhook_url, WHERE)
    if number.sms_method == "GET":
        yield problem("its webhook is called with GET", f"Choose HTTP POST in {WHERE}.")


def _latest_failure(sent: SentTexts | None) -> Diagnosis | None:
    """Twilio takes a text from a number that is not registered, and only its log shows that it then failed."""
    latest = next((each for each in (sent.messages if sent else ()) if each.status not in ("queued", "sending")), None)
    if latest is None or latest.status not in FAILED_STATUSES:
        return None
    text = f"its latest text was not delivered: {reason_for(latest.error_code)}"
    if latest.error_code in UNREGISTERED:
        return problem(
            text, "Register or verify the number in the Twilio Console. If that is done, text the bot again."
        )
    return warning(text, "See the messaging log in the Twilio Console.")


GUIDE = Guide(steps=STEPS, examine=examine, needs_webhook=True)
