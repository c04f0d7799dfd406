"""The parts of Twilio's webhooks and answers that the adapter reads."""

from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

# Sids become parts of API paths.
Sid = Annotated[str, Field(pattern=r"^[A-Za-z0-9]+$")]
Time = Annotated[datetime, BeforeValidator(lambda text: parsedate_to_datetime(str(text)).astimezone(UTC))]


class Media(BaseModel):
    sid: Sid
    content_type: str = ""


class Record(BaseModel):
    """A message in the account's log."""

    sid: Sid
    direction: str
    status: str
    sender: str = Field(alias="from", min_length=1)
    body: str | None = None
    num_media: int = 0
    error_code: int | None = None
    date_created: Time
    date_sent: Time | None = None

    @property
    def has_arrived(self) -> bool:
        """A message that Twilio is still receiving may lack its media, so it is given a minute."""
        settled = self.status != "receiving" or datetime.now(UTC) - self.date_created > timedelta(minutes=1)
        return self.direction == "inbound" and settled


class Page(BaseModel):
    messages: list[object]
    next_page_uri: Annotated[str, Field(pattern="^(/|$)")] | None = None


class MediaPage(BaseModel):
    media_list: list[Media]


class SendResult(BaseModel):
    sid: str = ""
    code: int | None = None


class Text(BaseModel):
    """An incoming text message, from a webhook or from the log."""

    sid: Sid
    number: str = Field(min_length=1)
    body: str
    sent_at: datetime
    media: list[Media]
    opt_out_type: str = ""
    """STOP, START or HELP, where Advanced Opt-Out has matched a keyword of the account's own."""
