"""Twilio's Messages API, and the webhooks that it posts."""

import base64
import hmac
import itertools
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime, parsedate_to_datetime

import aiohttp
import anyio
from aiohttp import web

from tests.platforms.loopback import changed
from tests.platforms.platform import Platform, Said

ACCOUNT = "AC" + "5" * 32
AUTH_TOKEN = "twilio-not-a-real-token"
NUMBER = "+15005550006"
MESSAGES = f"/2010-04-01/Accounts/{ACCOUNT}/Messages"


def error(status, code, message, headers=None):
    return web.json_response({"code": code, "message": message, "status": status}, status=status, headers=headers)


SIGNED_QUERY = "type=audio%2Fogg&Signature=a%7Eb"
"""A signature can cover the URL as it is spelled."""


class Sms(Platform):
    """`Said.chat`, `Post.chat` and `user_id` are real numbers, of which the adapter offers only pseudonyms."""

    name = "sms"
    features = frozenset({"files", "backfill", "reconcile"})

    def __init__(self):
        super().__init__()
        self.log = []
        """The account's messages, oldest first."""
        self.opted_out = set()
        self.is_trial = False
        self.page_size = 1000
        self.listings = 0
        self.listing_status = 200
        self.clock_offset = timedelta()
        self.hold_listings = None
        """An event that each listing waits for, once it has read the log."""
        self.media_url = ""
        """Where downloads are redirected to. By default, here."""
        self._forms = {}
        self._media = {}
        self._ids = itertools.count(1)

    def settings(self):
        return {"account_sid": ACCOUNT, "auth_token": AUTH_TOKEN, "from_number": NUMBER, "api_url": self.url}

    def wrong_settings(self):
        return self.settings() | {"auth_token": "twilio-revoked-token"}

    def user_id(self, person):
        return f"+1415555{100 + person.number:04d}"

    async def say(self, person, text, *, room=None, thread=None, mention=False, reply_to=None, upload=None):
        form = self.receive(self.user_id(person), text, [upload] if upload else [])
        await self.deliver(form)
        return Said(form["From"], "", form["MessageSid"])

    def receive(self, number, text, uploads=(), at=None):
        """Logs an incoming message, and returns its webhook's form, not yet delivered."""
        sid = self.record("inbound", number, NUMBER, text, len(uploads), at)["sid"]
        if text.upper() in ("STOP", "STOPALL", "UNSUBSCRIBE", "CANCEL", "END", "QUIT"):
            self.opted_out.add(number)
        elif text.upper() in ("START", "UNSTOP", "YES"):
            self.opted_out.discard(number)
        form = {"MessageSid": sid, "SmsSid": sid, "AccountSid": ACCOUNT, "SmsStatus": "received", "FromCity": ""}
        form |= {"From": number, "To": NUMBER, "Body": text, "NumMedia": str(len(uploads))}
        self._media[sid] = {f"ME{next(self._ids):032x}": upload for upload in uploads}
        for n, (media_sid, upload) in enumerate(self._media[sid].items()):
            form[f"MediaUrl{n}"] = f"{self.url}{MESSAGES}/{sid}/Media/{media_sid}"
            form[f"MediaContentType{n}"] = self._media_type(upload)
        self._forms[sid] = form
        return form

    def now(self):
        return datetime.now(UTC) + self.clock_offset

    def record(self, direction, sender, to, body, num_media=0, at=None):
        created = format_datetime(at or self.now())
        inbound = direction == "inbound"
        record = {"sid": f"{'MM' if num_media else 'SM'}{next(self._ids):032x}", "direction": direction}
        record |= {"from": sender, "to": to, "body": body, "num_media": str(num_media), "date_created": created}
        record |= {"status": "received" if inbound else "queued", "date_sent": created if inbound else None}
        self.log.append(record)
        return record

    async def fail(self, post, code):
        """The carrier refuses a text that Twilio had taken."""
        next(each for each in self.log if each["sid"] == post.id).update(status="undelivered", error_code=code)
        if post.raw.get("StatusCallback") == self.webhook_url:
            form = {"MessageSid": post.id, "From": NUMBER, "To": post.chat, "ErrorCode": str(code)}
            await self.post(form | {"MessageStatus": "undelivered", "SmsStatus": "undelivered"})

    async def redeliver(self, said):
        await self.deliver(self._forms[said.id])

    async def send_malformed(self):
        await self.post({"AccountSid": ACCOUNT, "SmsStatus": "received", "To": NUMBER, "Body": "from nobody"})

    async def send_oddities(self, person):
        callback = {"MessageSid": "SM" + "f" * 32, "From": NUMBER, "To": self.user_id(person)}
        await self.post(callback | {"MessageStatus": "delivered", "SmsStatus": "delivered"})
        await self.say(person, "HELP")

    async def drop_connections(self):
        """There is no connection to drop."""

    async def deliver(self, form):
        """Returns the webhook's status, or None if nothing answered."""
        self.unacknowledged[form["MessageSid"]] = form
        if (status := await self.post(form)) == 200:
            self.unacknowledged.pop(form["MessageSid"], None)
        changed()
        return status

    async def post(self, form, auth_token=AUTH_TOKEN):
        signed = self.webhook_url + "".join(name + form[name] for name in sorted(form))
        signature = base64.b64encode(hmac.digest(auth_token.encode(), signed.encode(), "sha1")).decode()
        with suppress(aiohttp.ClientError):
            headers = {"X-Twilio-Signature": signature}
            async with aiohttp.request("POST", self.webhook_url, data=form, headers=headers) as response:
                return response.status

    def routes(self):
        def authorised(handler):
            async def handle(request):
                if request.headers.get("Authorization") != aiohttp.encode_basic_auth(ACCOUNT, AUTH_TOKEN):
                    return error(401, 20003, "Authenticate")
                return await handler(request)

            return handle

        return [
            web.get(f"/2010-04-01/Accounts/{ACCOUNT}.json", authorised(self._account)),
            web.get(MESSAGES + ".json", authorised(self._list)),
            web.get(f"/2010-04-01/Accounts/{ACCOUNT}/IncomingPhoneNumbers.json", authorised(self._numbers)),
            web.post(MESSAGES + ".json", authorised(self._send)),
            web.get(MESSAGES + "/{sid}/Media.json", authorised(self._list_media)),
            web.get(MESSAGES + "/{sid}/Media/{media}", authorised(self._redirect)),
            web.get("/cdn/{sid}/{media}", self._content),
        ]

    def _media_type(self, upload):
        return "audio/amr" if upload.voice and not upload.media_type.startswith("audio/") else upload.media_type

    async def _account(self, request):
        return web.json_response({"sid": ACCOUNT, "status": "active", "type": "Trial" if self.is_trial else "Full"})

    async def _numbers(self, request):
        number = {"phone_number": NUMBER, "capabilities": {"sms": True}, "sms_url": self.webhook_url}
        found = [number | {"sms_method": "POST"}] if request.query.get("PhoneNumber", "") in NUMBER else []
        return web.json_response({"incoming_phone_numbers": found})

    async def _list(self, request):
        query = request.query
        day = request.query.get("DateSent>", "")[:10]
        found = [
            record
            for record in reversed(self.log[: int(query.get("PageToken", len(self.log)))])
            if all(query.get(name, record[name.lower()]) == record[name.lower()] for name in ("To", "From"))
            # The filter is documented for whole days.
            and (not day or (record["date_sent"] and f"{parsedate_to_datetime(record['date_sent']):%F}" >= day))
        ]
        page = found[: min(int(query.get("PageSize", 50)), self.page_size)]
        following = None
        if len(page) < len(found):
            following = str(request.rel_url.update_query(PageToken=self.log.index(page[-1])))
        self.listings += 1
        changed()
        if self.hold_listings:
            await self.hold_listings.wait()
        if self.listing_status != 200:
            return error(self.listing_status, 20000 + self.listing_status, "Unavailable")
        date = format_datetime(self.now(), usegmt=True)
        return web.json_response({"messages": page, "next_page_uri": following}, headers={"Date": date})

    async def _list_media(self, request):
        uploads = self._media[request.match_info["sid"]]
        media = [{"sid": sid, "content_type": self._media_type(upload)} for sid, upload in uploads.items()]
        return web.json_response({"media_list": media, "next_page_uri": None})

    async def _redirect(self, request):
        target = "{}/cdn/{sid}/{media}".format(self.media_url or self.url, **request.match_info)
        return web.Response(status=307, headers={"Location": f"{target}?{SIGNED_QUERY}"})

    async def _content(self, request):
        self.downloads += 1
        if request.raw_path.partition("?")[2] != SIGNED_QUERY:
            return web.Response(status=403)
        if self.download_status != 200:
            return web.Response(status=self.download_status)
        upload = self._media[request.match_info["sid"]][request.match_info["media"]]
        return web.Response(body=upload.content, content_type=self._media_type(upload))

    async def _send(self, request):
        form = dict(await request.post())
        if form["From"] != NUMBER:
            return error(400, 21606, f"The From phone number {form['From']} is not valid for this account.")
        if not 0 < len(form["Body"].encode("utf-16-le")) <= 2 * 1600:
            return error(400, 21617, "The message body is empty or exceeds the 1600 character limit.")
        if self.is_trial:
            return error(400, 572006, "Trial accounts can only use predefined SMS templates.")
        if form["To"] in self.opted_out:
            return error(400, 21610, "Attempt to send to unsubscribed recipient")

        fault = self.next_fault()
        match fault and fault.kind:
            case "limit":
                return error(429, 20429, "Too Many Requests", {"Retry-After": str(fault.retry_after)})
            case "refuse":
                return error(400, 21211, f"The 'To' number {form['To']} is not a valid phone number.")
            case "error":
                return error(500, 20500, "Internal Server Error")
            case "hang":
                await anyio.sleep_forever()

        record = self.record("outbound-api", NUMBER, form["To"], form["Body"])
        self.show(form["To"], "", record["sid"], form["Body"], form)
        if fault:
            request.transport.abort()
        return web.json_response(record, status=201)
