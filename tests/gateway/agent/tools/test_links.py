from aiohttp import web

from tests.gateway.agent.tools.asking import result_of
from tests.platforms.loopback import LoopbackServer
from tests.platforms.model import Call
from tests.platforms.platform import AMY

CONFIG = 'links.private_hosts = ["127.0.0.1"]\nroles.admin.users = ["slack:UPERSON1"]'


class Site(LoopbackServer):
    def __init__(self):
        self.asked = []

    def routes(self):
        return [web.get("/{page}", self._serve)]

    async def _serve(self, request):
        self.asked.append(request.path_qs)
        story = f"<h1>Moving day</h1><p>We move in May. Ask jo@example.com, or see {self.url}/plan for more.</p>"
        page = f"<html><body><nav>Home Pricing</nav><main>{story}</main><script>track()</script></body></html>"
        return web.Response(text=page, content_type="text/html")


async def test_a_link_is_read_if_somebody_wrote_it_and_any_other_needs_approval(world, slack, model):
    async with Site() as site, world.running(CONFIG):
        model.will_answer(Call("read_link", url=f"{site.url}/news?about=the-chat"))
        said = await slack.say(AMY, f"summarise {site.url}/news", room=0, mention=True)
        await slack.reply(said, "about=the-chat")
        assert site.asked == []

        page = await result_of(world, slack, AMY, Call("read_link", url=f"{site.url}/news"), f"read {site.url}/news")
        assert "We move in May. Ask [EMAIL_ADDRESS_1]" in page
        assert not any(each in page for each in ("Pricing", "track()", "&lt;p"))
        assert "Moving day" in await result_of(world, slack, AMY, Call("read_link", url=f"{site.url}/plan"))
        assert site.asked == ["/news", "/plan"]


async def test_an_admin_can_switch_it_off(world, slack, model):
    async with world.running("links.enabled = false"):
        await slack.reply(await slack.say(AMY, "hello"))
        assert "read_link" not in model.requests[0].tools
