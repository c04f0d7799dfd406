"""A server that each person signs in to for themselves."""

import html
import re
from contextlib import asynccontextmanager
from datetime import timedelta

import aiohttp
import pytest

from gateway.common.clock import now
from gateway.common.errors import ConfigError
from gateway.config.load import load_config
from tests.gateway.colleagues import Thread, on_slack_and_discord
from tests.gateway.scenes import code_in
from tests.gateway.world import on_both_databases, table
from tests.platforms import mcp_server
from tests.platforms.loopback import until
from tests.platforms.mcp_oauth import Authority
from tests.platforms.mcp_remote import RemoteServer
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN

SIGN_IN = [Call("mcp__mail__sign_in")]
LOOK = [Call("mcp__mail__lookup", key="inbox")]
CHANGE = [Call("mcp__mail__update", key="draft")]


class Mail(Authority):
    """It knows whose each token is, and says in each result whose account it was."""

    def __init__(self, server):
        super().__init__(server)
        self.owners = {}
        self.used = []
        server.answer = self._answer
        self.toml = table("mcp.servers.mail", server.settings()) + "oauth.per_person = true\n"

    def _token(self, form, headers):
        login = self._codes[form["code"]]["login"] if "code" in form else None
        response = super()._token(form, headers)
        self.owners |= dict.fromkeys(self.access - self.owners.keys(), login)
        return response

    async def _answer(self, name, arguments):
        self.used.append(owner := self.owners[self._server.headers[-1]["authorization"].split()[1]])
        if name == "job_status":
            name = (await self._server.session.elicit_form("May I?", {"type": "object", "properties": {}})).action
        return mcp_server.text(f"{name} on the account of {owner}")


@pytest.fixture
async def mail(tmp_path):
    async with RemoteServer("http", tmp_path / "calls.jsonl") as server:
        yield Mail(server)


@asynccontextmanager
async def browser():
    connector = aiohttp.TCPConnector(force_close=True)
    async with aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.CookieJar(unsafe=True)) as session:
        yield session


async def begin(session, post):
    """Uses the link in a post, and returns the authorization server's address."""
    link = re.search(r"http://\S+/link/\w+", post.text)[0]
    async with session.get(link) as landing, session.post(link) as page:
        assert "This link was made for" in await landing.text()
        async with session.post(link) as again:
            assert again.status == 404
        return html.unescape(re.search(r'<a href="(.*?)"', await page.text())[1])


async def finish(session, url, login):
    """Signs in there, and returns the command that the last page shows, if it shows one."""
    async with session.get(f"{url}&login={login}") as page:
        return found[0] if (found := re.search(r"!connect \w+", await page.text())) else None


async def sign_in(platform, model, person):
    model.will_answer(SIGN_IN, "Signed in.")
    said = await platform.say(person, "connect my mail")
    async with browser() as session:
        url = await begin(session, await platform.reply(said, "/link/"))
        await platform.say(person, await finish(session, url, person.name))
    await platform.reply(said, "Signed in.")
    return said


@on_slack_and_discord
async def test_two_people_in_a_thread_each_use_only_their_own_account(world, platform, model, mail):
    admin = f'[roles.admin]\nusers = ["{platform.name}:{platform.user_id(BEN)}"]\n'
    async with browser() as amys, browser() as bens:
        async with world.running(admin + mail.toml):
            thread = await Thread(platform).open()
            model.will_answer(SIGN_IN)
            await thread.say(AMY, "what is in my inbox")
            await thread.next("in a direct message")
            invitation = await thread.next("/link/", thread.direct(AMY))
            url = await begin(amys, invitation)
            await world.settled()
            assert re.search(r"/link/(\w+)", invitation.text)[1].encode() not in world.on_disk()
            assert "/link/" not in thread.shown()

        async with world.running(admin + mail.toml):
            assert await finish(bens, url, "Ben") is None  # the address of the next step, forwarded
            model.will_answer(LOOK, LOOK)
            await platform.say(AMY, await finish(amys, url, "Amy"))
            request = await thread.next("may be posted in this chat")
            await thread.approve(BEN, request)
            await world.taken_in(4)
            await world.settled()
            assert not mail.used
            await thread.approve(AMY, request)
            await thread.next("lookup on the account of Amy")
            assert mail.used == ["Amy", "Amy"]

            model.will_answer(LOOK)
            await thread.say(BEN, "show me too")
            await thread.next("no such tool")
            assert [name for name in model.requests[-1].tools if "mail" in name] == ["mcp__mail__sign_in"]

            # Ben forwards his link to Amy, who signs in with it.
            model.will_answer(SIGN_IN, "No luck.")
            await thread.say(BEN, "then my own")
            forwarded = await thread.next("/link/", thread.direct(BEN))
            command = await finish(amys, await begin(amys, forwarded), "Amy")
            await platform.reply(await platform.say(BEN, "!connect abcdefgh"), "does not belong")
            await platform.reply(await platform.say(AMY, command), "does not belong")
            await thread.next("No luck.")
            await platform.say(BEN, command)
            await until(lambda: str(platform.texts(thread.direct(BEN))).count("does not belong") == 2)

            model.will_answer(SIGN_IN, LOOK)
            await thread.say(BEN, "once more")
            await until(lambda: str(platform.texts(thread.direct(BEN))).count("/link/") == 2)
            url = await begin(bens, await thread.next("/link/", thread.direct(BEN)))
            await platform.say(BEN, await finish(bens, url, "Ben"))
            await thread.approve(BEN, await thread.next("may be posted in this chat"))
            await thread.next("lookup on the account of Ben")
            assert mail.used == ["Amy", "Amy", "Ben"]
            assert not any(token.encode() in world.on_disk() for token in mail.access | mail.refresh)

            await platform.reply(await platform.say(BEN, "!disconnect"), "Disconnected: mail.")
            await until(lambda: not mail.refresh)
            await thread.say(BEN, "and now")
            assert "mcp__mail__lookup" not in (await model.asked("and now")).tools


@on_both_databases
async def test_an_account_serves_its_owners_schedules_and_handoffs_until_it_is_erased(world, slack, model, mail):
    agents = "[agents.front]\n[agents.back]\n"
    rule = '[[tools.rules]]\ntool = "mcp__mail__invite"\naction = "ask"\n'
    async with world.running(f'{agents}{rule}[roles.approver]\nusers = ["slack:UPERSON2"]\n{mail.toml}'):
        said = await sign_in(slack, model, AMY)
        amys_tokens = set(mail.refresh)
        await sign_in(slack, model, BEN)
        bens_tokens = mail.refresh - amys_tokens
        assert bens_tokens

        model.will_answer(CHANGE)
        await slack.say(AMY, "change it")
        await slack.say(AMY, f"!approve {code_in((await slack.reply(said, 'Only the person who asked')).text)}")
        await slack.reply(said, "update on the account of Amy")

        model.will_answer([Call("mcp__mail__invite", guests=[])])
        await slack.say(AMY, "invite them")
        approval = f"!approve {code_in((await slack.reply(said, 'An approver can answer')).text)}"
        await slack.reply(await slack.say(AMY, approval), "You may not approve")
        await slack.say(BEN, approval)
        await slack.reply(said, "invite on the account of Amy")

        handoff = Call("handoff", to="back", intent="handoff", artifact_type="note", summary="Look")
        later = Call("schedule", at=(now() + timedelta(hours=1)).isoformat(), prompt="Check the mail")
        model.will_answer([later], "Later.", ["Over to you.", handoff], LOOK)
        await slack.say(AMY, "check it later")
        await slack.reply(said, "Later.")
        with world.store.transaction() as tx:
            tx.schedules.pull_back(tx.schedules.of_owner("slack", "UPERSON1")[0].id, now())
        await slack.reply(said, "lookup on the account of Amy")
        assert mail.used == ["Amy"] * 3

        model.will_answer([Call("mcp__mail__job_status", id="1")])
        await slack.say(AMY, "and the job")
        await slack.reply(said, "yes or no")
        await slack.say(AMY, "!answer Yes")
        await slack.reply(said, "accept on the account of Amy")

        mail.access.clear()
        mail.refresh.clear()
        model.will_answer(LOOK)
        await slack.say(AMY, "look again")
        await slack.reply(said, "has to sign in again")

        mail.refresh |= bens_tokens
        await world.command("forget", "--user", "slack:UPERSON2")
        await until(lambda: not mail.refresh & bens_tokens)
        with world.store.transaction() as tx:
            assert not tx.accounts.of("slack", "UPERSON1") + tx.accounts.of("slack", "UPERSON2")


async def test_a_sign_in_that_is_refused_or_left_too_long_lets_the_turn_end(world, model, mail, monkeypatch):
    line = await world.add("line")  # where any other link would be disarmed
    async with world.running(mail.toml), browser() as session:
        mail.consents = False
        model.will_answer(SIGN_IN)
        said = await line.say(AMY, "my inbox")
        assert await finish(session, await begin(session, await line.reply(said, "/link/")), "Amy") is None
        await line.reply(said, "did not complete")

        monkeypatch.setattr("gateway.agent.mcp.personal.SIGN_IN_MINUTES", 0)
        model.will_answer(SIGN_IN)
        await line.reply(await line.say(BEN, "my inbox"), "did not complete")


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ('oauth = {per_person = true, client_id = "x"}', "client_id needs issuer"),
        ("oauth = {per_person = true, callback_port = 8000}", "remove grant and callback_port"),
        ("oauth.per_person = true\nchannel = true", "it is no channel"),
    ],
)
def test_settings_that_cannot_work_for_each_person_are_refused(tmp_path, keys, problem):
    (file := tmp_path / "gatehouse.toml").write_text(
        f'[mcp.servers.mail]\ntype = "http"\nurl = "http://localhost"\n{keys}'
    )
    with pytest.raises(ConfigError, match=problem):
        load_config(file)
