from urllib.parse import urlencode

import pytest
from aiohttp import web

from adapters.adapter import DownloadError, WebhookRequest
from adapters.sms import api
from tests.platforms.loopback import LoopbackServer
from tests.platforms.platform import AMY, Upload
from tests.platforms.sms import NUMBER

FORM = {
    "To": NUMBER,
    "From": "+14155550101",
    "Body": "café & 1+1=2 🎈",
    "MessageSid": "SM1",
    "FromCity": "",
    "NumMedia": "0",
}


def request(url, signature, body=None):
    body = urlencode(FORM).encode() if body is None else body
    return WebhookRequest(url=url, headers={"x-twilio-signature": signature}, body=body)


class OtherHost(LoopbackServer):
    def __init__(self):
        self.authorizations = []

    def routes(self):
        async def serve(request):
            self.authorizations.append(request.headers.get("Authorization"))
            return web.Response(body=b"from the other host")

        return [web.get("/{path:.*}", serve)]


async def test_a_redirect_is_followed_only_to_twilios_hosts_and_without_credentials(sms, host, monkeypatch):
    await sms.say(AMY, "", upload=Upload("", b"a", voice=True))
    [attachment] = host.messages[0].attachments
    async with OtherHost() as other:
        sms.media_url = other.url
        with pytest.raises(DownloadError, match="not the platform's own"):
            await host.adapter.download(attachment, 100)
        monkeypatch.setattr(api, "MEDIA_ORIGINS", [other.url])
        assert await host.adapter.download(attachment, 100) == b"from the other host"
    assert other.authorizations == [None]


async def test_the_host_that_a_media_url_names_is_never_asked(sms, host):
    form = sms.receive("+14155550101", "", [Upload("", b"ours", voice=True)])
    async with OtherHost() as other:
        await sms.deliver(form | {"MediaUrl0": form["MediaUrl0"].replace(sms.url, other.url)})
        assert await host.adapter.download(host.messages[0].attachments[0], 100) == b"ours"
    assert other.authorizations == []
