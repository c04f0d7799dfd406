"""The chat page loses nothing that a person has written or attached, and keeps nothing past a sign-out."""

import asyncio
import base64
import re

from playwright.async_api import expect

from adapters.upload import OutboundFile
from gateway.domain.outbound import ModelText, OutboundMessage
from tests.gateway.web.test_chat import open_link, write
from tests.gateway.world import ADMIN_TOKEN

GIVE = """([how, files]) => {
    const data = new DataTransfer();
    for (const [name, content] of files) {
        data.items.add(new File([typeof content === "number" ? new Uint8Array(content) : content], name));
    }
    const event = how === "drop"
        ? new DragEvent(how, { dataTransfer: data, bubbles: true })
        : new ClipboardEvent(how, { clipboardData: data, bubbles: true });
    document.body.dispatchEvent(event);
}"""
SELECT_THE_FIRST_WORD = """() => {
    const words = document.querySelector("#draft p").firstChild;
    getSelection().setBaseAndExtent(words, 0, words, 5);
}"""
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


async def test_files_go_with_their_question_and_what_is_unsent_outlasts_an_outage_and_a_reload(world, model, browse):
    limit = "[files]\nmax_megabytes = 1"
    async with browse() as page:
        box = page.get_by_role("textbox", name="Message")
        async with world.running(limit):
            await open_link(world, page)
            await box.fill("compare these")
            await page.evaluate(GIVE, ["drop", [["big.pdf", 1_200_000], ["a.txt", "plums"], ["wrong.txt", "x"]]])
            await page.evaluate(GIVE, ["paste", [["b.txt", "figs"]]])
            await page.get_by_role("button", name="Remove wrong.txt").click()
            await expect(page.locator("#attached .problem")).to_contain_text("big.pdf 1.2 MB, too large")
            await box.press("Enter")
            await expect(page.locator("article .notice")).to_contain_text("the limit is 1 MB")
            await expect(page.locator("article .answer")).to_contain_text("compare these")
            await expect(page.locator("article .file")).to_contain_text(["big.pdf", "a.txt", "b.txt"])
            [request] = model.requests
            assert [each for each in ("plums", "figs", "too large", "wrong.txt") if each in request.prompt] == [
                "plums",
                "figs",
                "too large",
            ]

            network = await page.context.new_cdp_session(page)
            slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 50_000}
            await network.send("Network.enable")
            await network.send("Network.emulateNetworkConditions", slow)
            await page.evaluate(GIVE, ["drop", [["slow.txt", 900_000]]])
            await box.press("Enter")
            await expect(page.locator("#unsent .state")).to_contain_text("Uploading: ")
            await expect(page.get_by_role("progressbar")).to_be_visible()
            await page.get_by_role("button", name="Take back").click()
            await page.get_by_role("button", name="Remove slow.txt").click()
            await network.send("Network.emulateNetworkConditions", slow | {"uploadThroughput": -1})

        await page.evaluate(GIVE, ["drop", [["c.txt", "dates"]]])
        await write(page, "sent while it is down")
        await expect(page.locator("#unsent .state")).to_contain_text("Not sent yet")
        await box.fill("half a thought")
        await page.get_by_role("button", name="Sign out").click()  # The question whether to discard it is declined.
        await page.goto("about:blank")

        async with world.running(limit):
            await page.goto(world.url)
            await expect(page.locator("article .answer").nth(1)).to_contain_text("dates")
            await expect(box).to_have_value("half a thought")
            await expect(page.locator("#unsent > *")).to_have_count(0)
    assert len(model.requests) == 2


async def test_a_sign_out_is_real_in_every_window_or_says_that_it_failed(world, browse):
    async with browse() as page, world.running():
        await open_link(world, page)
        await expect(page.locator(".who")).to_have_text("Signed in as admin")
        await page.get_by_role("textbox", name="Message").fill("a private thought")
        cookies = await page.context.cookies()
        second = await page.context.browser.new_page()
        await second.context.add_cookies(cookies)
        await second.goto(world.url)
        await expect(second.get_by_text("See what the model gets to read")).to_be_visible()

        await page.route("**/signout", lambda route: route.abort(), times=1)
        await page.get_by_role("button", name="Sign out").click()
        await expect(page.locator("#problem")).to_contain_text("still signed in")
        await page.get_by_role("button", name="Sign out").click()
        # A refused poll may start the same navigation again, which would abort a wait for the first.
        for each in (page, second):
            await expect(each).to_have_url(re.compile("/signin$"))

        assert await page.evaluate("localStorage.length") == 0
        copied = {"Cookie": "; ".join(f"{each['name']}={each['value']}" for each in cookies)}
        async with world.http.get("/web/cost", headers=copied) as response:
            assert response.status == 401


async def test_a_long_answer_can_be_read_selected_and_stopped_and_older_ones_fetched(world, model, browse, monkeypatch):
    monkeypatch.setattr("gateway.web.chat.PAGE", 2)
    table = "\n\n## Stock\n\n| fruit | kg |\n| --- | ---: |\n| plums | 12 |\n\n1. order\n2. wait"
    model.will_answer(["Plums are ", more := asyncio.Event(), "in season ", end := asyncio.Event(), f"now.{table}"])
    async with browse() as page, world.running('[turns]\nmid_turn = "collect"'):
        await open_link(world, page)
        await write(page, "fruit?")
        await expect(page.locator("#draft")).to_contain_text("Plums")
        model.will_stall()
        await write(page, "and nuts?")
        await expect(page.locator("#live + article .sending")).to_contain_text("Sent")
        await page.evaluate(SELECT_THE_FIRST_WORD)
        more.set()
        await expect(page.locator("#draft")).to_contain_text("in")
        end.set()
        await expect(page.locator("article .answer td.right")).to_have_text("12")
        await expect(page.locator("article .answer :is(h4, li)")).to_have_text(["Stock", "order", "wait"])
        assert await page.evaluate("getSelection().toString()") == "Plums"

        [first] = [each for each in world.records() if each.id == 1]

        def send_a_chart(tx):
            chart = OutboundFile("stock für März.png", "image/png", PIXEL)
            place = tx.conversations.open(first.address), first.address
            tx.outbox.enqueue(OutboundMessage(*place, ModelText(""), attachments=(chart,), about=1))

        await world.store.run(send_a_chart)
        await page.get_by_role("button", name="Stop").click()
        await expect(page.locator(".ending")).to_have_text("Stopped before it was answered.")
        await expect(page.get_by_role("button", name="Stop")).to_be_hidden()

        await page.set_viewport_size({"width": 390, "height": 800})
        await page.reload()
        await expect(page.locator("article").last).to_contain_text("/stop")
        await page.locator("#older").dispatch_event("click")
        await expect(page.locator(".words")).to_have_text(["fruit?", "and nuts?", "/stop"])
        await expect(page.locator("#older")).to_be_hidden()
        await expect(page.locator(".read").first).to_be_hidden()
        await page.locator(".fold > summary").first.click()
        await expect(page.locator(".read").first).to_be_visible()
        assert await page.evaluate("scroller.scrollWidth <= innerWidth")

        async with page.expect_download() as started:
            await page.get_by_role("link", name="stock für März.png").click()
        assert (await started.value).suggested_filename == "stock für März.png"
        await expect(page.locator(".download img")).to_have_js_property("naturalWidth", 1)
        async with world.http.get(
            "/web/messages/2/files/1/0", headers={"Authorization": f"Bearer {ADMIN_TOKEN}"}
        ) as other:
            assert other.status == 404
