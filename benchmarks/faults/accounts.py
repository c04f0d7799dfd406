"""A mail server that each person signs in to, and the people who follow its links in their browsers."""

import html
import re

import aiohttp
import anyio

from tests.platforms.mcp_oauth import Authority
from tests.platforms.mcp_remote import RemoteServer
from tests.platforms.mcp_server import text, tool

LINK = re.compile(r"http://\S+/link/(\w+)")


class Mail(RemoteServer):
    def __init__(self, calls, tokens):
        """Each secret that it issues is added to `tokens`."""
        super().__init__("http", calls, [tool("lookup", "Reads the inbox.", read_only=True, key="string")])
        self.lookups = []
        """For each call: the message that asked for it, and the number of the person whose token it came with."""
        self._authority = _Authority(self, tokens)

    async def _watch(self, context, call_next):
        self.headers.clear()
        if context.method == "tools/call":
            token = context.request.headers["authorization"].split()[1]
            self.lookups.append((int(context.params["arguments"]["key"][1:]), self._authority.owners[token]))
        return await call_next(context)

    async def _answer(self, name, arguments):
        return text("No new mail.")


class _Authority(Authority):
    def __init__(self, server, tokens):
        super().__init__(server)
        self.owners = {}
        """By access token or refresh token."""
        self._tokens = tokens

    def _token(self, form, headers):
        code = self._codes.get(form.get("code"))
        owner = int(code["login"]) if code else self.owners.get(form.get("refresh_token"))
        others = self.refresh - {form.get("refresh_token")}
        response = super()._token(form, headers)
        self.refresh |= others
        issued = (self.access | self.refresh) - self.owners.keys()
        self.owners |= dict.fromkeys(issued, owner)
        self._tokens.extend(issued)
        return response


async def follow_links(testbed, conversations):
    """Each person signs in with every link that they are sent. If an outage spoils that, they call it off."""
    by_place = {each.key: each for each in conversations}
    read = dict.fromkeys(testbed.platforms, 0)
    while True:
        await anyio.sleep(1)
        for platform in testbed.platforms:
            posts = platform.posts[read[platform] :]
            read[platform] += len(posts)
            for post in posts:
                if (link := LINK.search(post.text)) and link[1] not in testbed.tokens:
                    testbed.tokens.append(link[1])
                    person = by_place[platform, post.chat, post.thread].person
                    command = await _sign_in(link[0], person)
                    testbed.happened["sign-in"] += bool(command)
                    await platform.say(person, command or "!disconnect")


async def _sign_in(link, person):
    """Returns the command that the last page shows, or None."""
    jar = aiohttp.CookieJar(unsafe=True)
    patience = aiohttp.ClientTimeout(30)
    try:
        async with aiohttp.ClientSession(cookie_jar=jar, timeout=patience, raise_for_status=True) as tab:
            async with tab.post(link) as page:
                onward = html.unescape(re.search(r'<a href="(.*?)"', await page.text())[1])
            async with tab.get(f"{onward}&login={person.number}") as page:
                return found[0] if (found := re.search(r"!connect \w+", await page.text())) else None
    except (aiohttp.ClientError, TimeoutError):
        return None
