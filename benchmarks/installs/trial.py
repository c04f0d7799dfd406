"""Gives an installed daemon one job of each kind that needs a packaged file, a shared library or a font."""

import io
import signal
from contextlib import suppress

from PIL import Image
from pillow_heif import register_heif_opener

from tests.documents import saved, screenshot, xlsx
from tests.gateway.world import ADMIN_TOKEN, World
from tests.platforms.model import Call, Failure
from tests.platforms.platform import AMY, Upload
from tests.platforms.uploads import first_file

PATIENCE_SECONDS = 200
PAGES = ("/", "/admin", "/static/chat.js")


async def try_out(folder, command):
    """`command` must start the daemon in `folder`. Prints what worked, and raises at the first thing that does not."""
    async with World(folder) as world:
        slack = await world.add("slack")
        async with world.process('language.default = "de"', command=command) as process:
            try:
                for job in (message, translation, pages, pictures, table_and_chart):
                    await job(world, slack)
                    print(f"  ok: {job.__doc__}", flush=True)
            except BaseException:
                print(*world.log, *(post.text for post in slack.posts), sep="\n")
                raise
            finally:
                # Unlike a kill, this reaches a daemon that `make` has started.
                with suppress(ProcessLookupError):
                    process.send_signal(signal.SIGTERM)
                await process.wait()
    print(*(f"  its log: {line}" for line in world.log if "WARNING" in line or "ERROR" in line), sep="\n")


async def message(world, slack):
    """a message is answered, and the model reads placeholders"""
    text = "Write to jo@example.com, who was born on 3 May 1980"
    await slack.reply(await slack.say(AMY, text), f"Heard: {text}", PATIENCE_SECONDS)
    assert world.model.saw("Write to [EMAIL_ADDRESS_1], who was born on [")


async def translation(world, slack):
    """a notice comes in German"""
    world.model.will_answer(Failure(400))
    await slack.reply(await slack.say(AMY, "Hallo"), "Anbieter", PATIENCE_SECONDS)


async def pages(world, _):
    """the chat page and the console are served"""
    for path in PAGES:
        async with world.http.get(path, headers={"Authorization": f"Bearer {ADMIN_TOKEN}"}) as response:
            assert response.status == 200, (path, response.status)


async def pictures(_, slack):
    """OCR reads a HEIC photo and a scanned PDF"""
    register_heif_opener()
    for name, kind, text in (("a.heic", "HEIF", "Ask lee@example.com"), ("a.pdf", "PDF", "Signed by kim@example.com")):
        upload = Upload(name, saved(screenshot(text, size=32), kind))
        await slack.reply(await slack.say(AMY, "", upload=upload), text, PATIENCE_SECONDS)


async def table_and_chart(world, slack):
    """a workbook is queried, and drawn as a PNG"""
    world.model.will_answer(Call("send_chart", kind="bar", sql="select region, amount from sales"), "Done.")
    workbook = xlsx(Spring=[["region", "amount"], ["Süd", 10], ["Север", 20]])
    said = await slack.say(AMY, "Draw this", upload=Upload("Sales.xlsx", workbook))
    chart = await first_file(slack, said, PATIENCE_SECONDS)
    assert Image.open(io.BytesIO(chart.content)).format == "PNG"
