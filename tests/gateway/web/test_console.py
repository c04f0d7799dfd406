import json
import re

from playwright.async_api import expect

from tests.gateway.agent.team.scripts import PIPELINE, cast, handoff
from tests.gateway.agent.tools.conftest import demo  # noqa: F401
from tests.gateway.scenes import code_in
from tests.gateway.web.browser import type_in
from tests.gateway.web.test_api import RULES
from tests.gateway.web.test_signin import BEARER, fetch, with_http
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN, Fault, Person

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script></pre></td><u>under</u>'
KIM_TOKEN = "the-token-of-kim-0123456789"
ASK = '[[tools.rules]]\ntool = "remember"\naction = "ask"\n'


async def test_an_admin_signs_in_lets_a_stranger_in_and_releases_a_message(world, model, browse, monkeypatch):
    telegram = await world.add("telegram", allow=[])
    mallory = Person(9, MARKUP[:60])
    who = f"telegram:{telegram.user_id(mallory)}"
    with_http(world, monkeypatch, f'admins.kim = "{KIM_TOKEN}"', RULES)
    async with browse() as page, world.running():
        await page.goto(f"{world.url}/admin/waiting")
        await page.get_by_label("Admin token").fill("not the token")
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("alert")).to_have_text("That is not the token.")
        await page.get_by_label("Admin token").fill(KIM_TOKEN)
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("heading", level=1)).to_have_text("Waiting for you")

        said = await telegram.say(mallory, "hello")
        await page.get_by_role("button", name=f"Approve {who}").press("Enter")  # it appears with no reload
        await expect(page.get_by_role("status")).to_have_text(f"{who} is let in.")
        await telegram.reply(said, "You have been let in")

        model.will_answer(f"Writing to [EMAIL_ADDRESS_1]. `{MARKUP}`")
        await telegram.reply(await telegram.say(mallory, f"refund jo@example.net {MARKUP}"), "waiting for an admin")
        await page.reload()
        await expect(page.locator("#waiting")).to_contain_text(f"refund [EMAIL_ADDRESS_1] {MARKUP}")
        await expect(page.locator("#waiting-count")).to_have_text("1")
        await page.get_by_role("button", name="Release message 2").click()
        await page.get_by_role("button", name="Show the changes").click()
        await expect(page.get_by_text("No message is held.")).to_be_visible()
        await telegram.reply(said, "Writing to jo@example.net")

        await page.get_by_role("link", name="Messages", exact=True).click()
        await expect(page.locator("tbody tr")).to_have_count(2)
        await page.wait_for_load_state()  # the page's script applies the filter
        await page.get_by_label("Verdict").select_option("rewrite")
        await expect(page.locator("tbody .wide")).to_have_text([f"refund [EMAIL_ADDRESS_1] {MARKUP} Released by kim"])
        await page.locator("tbody tr").click()
        await expect(page.locator("#gates")).to_contain_text("released by an admin")
        assert await page.locator("#read pre").text_content() == model.requests[0].prompt.partition("\n<notice")[0]
        await expect(page.locator("#replies")).to_contain_text(f"Writing to [EMAIL_ADDRESS_1]. `{MARKUP}`")
        await expect(page.locator("#trace")).to_contain_text("model call")

        await page.set_viewport_size({"width": 360, "height": 700})
        paths = await page.locator(".side nav a:not(.apart)").evaluate_all("all => all.map(each => each.href)")
        for url in [page.url, *paths]:
            assert (await page.goto(url)).status == 200
            assert await page.locator("main :is(img, script, u)").count() == 0
            assert await page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 360], url
            assert "jo@example.net" not in await page.content()
        actions = ["Released a held message #2", f"Approved a pairing {mallory.name}", "Signed in"]
        await expect(page.locator("tbody tr", has_text="kim").locator(".wide")).to_have_text(actions)

        await page.get_by_role("button", name="Menu").click()
        await page.get_by_role("link", name="Chat page").click()
        await expect(page.locator(".who")).to_have_text("Signed in as kim")
        await type_in(page.get_by_role("textbox", name="Message"), "it is Kim")
        await page.keyboard.press("Enter")
        await expect(page.locator("article .answer")).to_contain_text("it is Kim")
        assert world.records()[-1].sender.id == "kim"
        await page.get_by_role("link", name="Console").click()
        await page.get_by_role("button", name="Menu").click()
        await page.get_by_role("button", name="Sign out").click()
        await page.wait_for_url("**/signin?next=/admin")


async def shown(world, path):
    response = await fetch(world, f"/admin{path}", headers=BEARER)
    return " ".join(re.sub("<.*?>", " ", await response.text(), flags=re.S).split())


async def press(world, path, **form):
    return await (await fetch(world, f"/admin{path}", "POST", headers=BEARER, data=form)).json()


async def test_the_console_and_the_commands_do_the_same_things_and_both_are_on_record(
    world, telegram, model, monkeypatch
):
    monkeypatch.setenv("SUDO_USER", "kim")
    async with world.running(RULES + ASK):
        for count, text in enumerate(("one", "two", "three"), 1):
            telegram.faults.append(Fault("refuse"))
            said = await telegram.say(AMY, text)
            await world.taken_in(count)
            await world.settled()
        one, two, three = (
            json.loads(each)["id"] for each in (await world.command("deliveries", "--json")).splitlines()
        )
        assert "Failed deliveries 3 Heard: one" in await shown(world, "/waiting")
        await press(world, f"/deliveries/{one}/retry")
        await world.command("deliveries", "retry", two)
        await press(world, f"/deliveries/{three}/dismiss")
        await telegram.reply(said, "Heard: two")
        for done in (one, three, 10**30):
            assert "not a failed one" in (await press(world, f"/deliveries/{done}/retry"))["cause"]
        await world.settled()
        assert [each for each in telegram.texts(said) if "Heard" in each] == ["Heard: one", "Heard: two"]

        model.will_answer([Call("remember", text="mail [EMAIL_ADDRESS_1]")], "Kept.")
        await telegram.reply(await telegram.say(AMY, "keep amy@example.com"), "May I run")
        code = json.loads(await world.command("approvals", "--json"))["code"]
        assert "mail [EMAIL_ADDRESS_1]" in await shown(world, "/waiting")
        assert (await press(world, "/calls/approve", code=code))["said"] == "Approved by admin: remember."
        assert "already been answered" in (await press(world, "/calls/deny", code=code))["cause"]
        await telegram.reply(said, "Kept.")
        assert "answered by admin" in await shown(world, "/messages/4")

        await telegram.reply(await telegram.say(AMY, "a refund"), "waiting for an admin")
        await press(world, "/messages/5/discard")
        await telegram.reply(said, "will not be answered")

        model.will_answer(Call("schedule", cron="0 9 * * 1", prompt="weekly notes"), "Set.")
        await telegram.reply(await telegram.say(AMY, "remind me"), "Set.")
        assert "weekly notes 0 9 * * 1 in UTC" in await shown(world, "/schedules")
        await press(world, "/schedules/1/cancel")
        assert "There are no schedules" in await shown(world, "/schedules")

        record = [json.loads(line) for line in (await world.command("activity", "--json")).splitlines()]
        assert [(each["admin"], each["via"], each["what"], each["message_id"]) for each in record] == [
            ("admin", "console", "Retried a failed delivery", 1),
            ("kim", "command line", "Retried a failed delivery", 2),
            ("admin", "console", "Dismissed a failed delivery", 3),
            ("admin", "console", "Approved a call to remember", 4),
            ("admin", "console", "Discarded a held message", 5),
            ("admin", "console", "Cancelled schedule 1", None),
        ]
        assert (await shown(world, "/activity?admin=kim")).count("failed delivery") == 1


async def test_a_forgotten_sender_leaves_the_record_and_the_action_stays(world):
    slack = await world.add("slack", allow=[])
    user_id = slack.user_id(BEN)
    async with world.running():
        await slack.reply(await slack.say(BEN, "hello"), "give an admin the code")
        await world.command("pair", "approve", json.loads(await world.command("pair", "--json"))["code"])
        await press(world, "/people/revoke", id=f"slack:{user_id}")
        assert (await world.command("activity")).count(user_id) == 2
        await world.settled()
        await world.command("forget", "--user", f"slack:{user_id}")
        assert "Revoked a pairing slack:(forgotten)" in await shown(world, "/activity")
        assert user_id.lower() not in (await world.command("activity", "--json")).lower()


async def test_the_pages_show_health_cost_agents_tools_and_chains(world, telegram, slack, model):
    world.channels["slack"] |= slack.wrong_settings()
    prices = '[prices."openai-chat:fake"]\ninput = 1000\noutput = 1000\n[budgets.total]\nday = 50\n'
    async with world.running(PIPELINE + RULES + ASK + prices, wait=False):
        cast(model, writer=[["Notes", handoff(summary=MARKUP)]], reviewer=["Approved."])
        await telegram.say(AMY, "an airdrop")
        await telegram.reply(await telegram.say(AMY, "write to jo@example.com"), "Approved.")
        await world.logged("slack has stopped")
        with world.store.transaction() as tx:
            spent = tx.spending.total()
        overview = await shown(world, "")
        for part in (
            "Messages 3 1 rewritten, 1&nbsp;dropped",
            "telegram Connected",
            "slack Not connected It has stopped",
        ):
            assert part in overview
        assert spent.cost
        assert f"Today {spent} of $50.00" in overview
        assert "95% within" in await shown(world, "?range=30d")
        assert "Hands to reviewer" in await shown(world, "/agents")
        assert "remember built in ask" in await shown(world, "/tools?agent=reviewer&channel=telegram")
        chains = await shown(world, "/chains")
        assert re.search("Handoff rate: 100%.* writer → reviewer .* &lt;img", chains)
        assert json.loads(await world.command("tasks", "--json"))["handoff_rate"] == 1

        assert "no such message" in await shown(world, f"/messages/{10**30}")
        assert "not an id" in await shown(world, "/messages?before=²")
        assert "not plain text" in await shown(world, "/messages?user=%00")
        assert "#1" in await shown(world, f"/messages?user=Telegram:{telegram.user_id(AMY)}&gate=rule:no-airdrops")


async def test_a_call_shows_its_real_values_only_while_it_waits_for_approval(world, telegram, model, demo):  # noqa: F811
    async with world.running(demo.toml()):
        model.will_answer(Call("mcp__demo__update", key="[EMAIL_ADDRESS_1]"))
        said = await telegram.say(AMY, "update amy@example.com")
        code = code_in((await telegram.reply(said, "May I run")).text)
        for path in ("/waiting", "/messages/1"):
            assert "would go to the server demo: &#34;amy@example.com&#34;" in await shown(world, path)
        await press(world, "/calls/deny", code=code)
        await world.settled()
        assert "amy@example.com" not in await shown(world, "/messages/1")
