import asyncio
import re

from playwright.async_api import expect

from gateway.web.exchange import read_exchange
from tests.gateway.outbound.test_speech import Scribe, SpeechEndpoint
from tests.gateway.web.test_api import RULES
from tests.speech import speak

DROP = """bytes => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], "for amy@example.com.opus"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


async def open_link(world, page):
    await page.goto((await world.logged("/signin?code=")).split()[-1])
    await expect(page.get_by_text("See what the model gets to read")).to_be_visible()


async def write(page, text):
    await page.get_by_role("textbox", name="Message").fill(text)
    await page.keyboard.press("Enter")


async def test_a_person_sees_what_the_gates_did_what_the_model_read_and_the_answer(world, model, browse):
    markup = '<img src=x onerror="window.ran=1"><script>window.ran=1</script></pre><b>bold</b>'
    model.will_answer(["I will write to [EMAIL_ADDRESS_1] ", go_on := asyncio.Event(), "**today**."])
    async with browse() as page:
        async with world.running(RULES):
            await open_link(world, page)
            await expect(page.get_by_text("Model: openai-chat:fake")).to_be_visible()
            await write(page, "mail amy@example.com")
            await expect(page.locator("#draft")).to_have_text("I will write to amy@example.com")
            await expect(page.get_by_role("status")).to_have_text("The model is answering")
            go_on.set()
            await expect(page.locator("article .answer")).to_have_text("I will write to amy@example.com today.")
            await expect(page.locator("#draft")).to_be_hidden()
            await expect(page.locator(".words")).to_have_text("mail amy@example.com")
            await expect(page.locator(".reason")).to_contain_text("EMAIL_ADDRESS")
            message_as_read = model.requests[0].prompt.partition('\n<notice kind="time">')[0]
            assert await page.locator(".read").text_content() == message_as_read
            assert not model.saw("amy@example.com")

            await write(page, markup)
            await expect(page.locator("article .answer").nth(1)).to_contain_text("<script>")
            await expect(page.locator(".words").nth(1)).to_have_text(markup)
            assert await page.locator("article :is(img, script, .bubble b, .read b)").count() == 0

        async with world.running(RULES):
            await write(page, "an airdrop")
            await write(page, "a refund")
            await expect(page.locator(".ending")).to_contain_text(["Dropped by rule:no-airdrops", "Held for an admin"])
            await page.reload()
            await expect(page.locator("article")).to_have_count(4)
            await page.get_by_role("button", name="Sign out").click()
            await expect(page).to_have_url(re.compile("/signin$"))
            await page.goto(world.url)
            await page.get_by_label("Admin token").fill("fake-but-long-admin-token")
            await page.keyboard.press("Enter")
            await expect(page.locator("article")).to_have_count(4)


async def test_a_dropped_file_and_a_recording_are_heard(world, model, browse, program):
    program("espeak-ng")
    note = speak("Please send the report today.")
    microphone = world.folder / "microphone.wav"
    microphone.write_bytes(speak("What is the weather like today?", "wav"))
    flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    async with (
        browse(*flags, f"--use-file-for-fake-audio-capture={microphone}") as page,
        world.running('[voice]\nmodel = "tiny"'),
    ):
        await open_link(world, page)
        await page.evaluate(DROP, list(note))
        await page.keyboard.press("Enter")
        await expect(page.locator("article .answer")).to_contain_text("report")
        gates = ["addressed", "access", "size", "rate"]  # as before it was heard, and screened again
        await expect(page.locator(".gates summary .chip")).to_contain_text(gates)
        await page.get_by_role("button", name="Record a voice note").click()
        await expect(page.locator("#elapsed")).to_have_text(re.compile("00:0[4-9]"))
        await page.get_by_role("button", name="Send", exact=True).click()
        # The browser's noise suppression blurs a synthetic voice, and differently each time.
        await expect(page.locator("article .answer").nth(1)).to_contain_text(re.compile("what|weather|like", re.I))

    assert ['kind="voice"' in each.prompt for each in model.requests] == [True, True]
    assert note[-200:] not in world.on_disk()
    assert b"amy@example.com" not in world.on_disk()


async def test_a_paste_that_is_too_long_is_refused_and_no_row_breaks_the_page(world, browse, monkeypatch):
    def fail_on_third(tx, message_id):
        if message_id == 3:
            raise KeyError
        return read_exchange(tx, message_id)

    monkeypatch.setattr("gateway.web.chat.read_exchange", fail_on_third)
    async with browse() as page, world.running():
        await open_link(world, page)
        await write(page, "word " * 20_001)
        await expect(page.locator("article .notice")).to_contain_text("too long")
        await write(page, "hello [PERSON_1]")
        await expect(page.locator("article .answer")).to_have_text("Heard: hello (PERSON_1)")
        await write(page, "third")
        await write(page, "fourth")
        await expect(page.locator("article .answer").last).to_contain_text("fourth")
        await page.reload()
        await expect(page.locator(".ending")).to_contain_text(["Dropped by size", "Message 3 cannot be shown"])
        await expect(page.locator(".words")).to_have_text(["hello (PERSON_1)", "fourth"])
        for path in ("/admin", "/admin/messages", "/admin/messages/1"):
            assert (await page.goto(world.url + path)).status == 200


async def test_a_spoken_answer_plays_on_the_page(world, browse, monkeypatch):
    monkeypatch.setattr("gateway.inbound.recordings.load_transcriber", lambda config: Scribe())
    async with (
        SpeechEndpoint() as endpoint,
        browse() as page,
        world.running(f'voice.speech.base_url = "{endpoint.url}/v1"'),
    ):
        await open_link(world, page)
        await write(page, "/voice speak on")
        await expect(page.locator("article .notice")).to_contain_text("by voice as well as in text")
        await page.evaluate(DROP, list(b"en"))
        await page.keyboard.press("Enter")
        seconds = await page.locator("audio").evaluate("async audio => { await audio.play(); return audio.duration }")

    assert 0.8 < seconds < 1.5
