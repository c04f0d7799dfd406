"""Messages that are screened in their conversation's worker."""

import threading
from datetime import timedelta

from gateway.inbound import reader
from tests.gateway.world import on_both_databases
from tests.platforms.platform import AMY, BEN, Upload


@on_both_databases
async def test_a_value_that_is_being_found_in_one_thread_is_hidden_in_another(world, slack, model, monkeypatch):
    repeat_was_screened = threading.Event()
    screen_message = reader.screen_message

    def repeat_first(pipeline, message, *rest):
        if "password" in message.text:
            repeat_was_screened.wait(30)
        screened = screen_message(pipeline, message, *rest)
        repeat_was_screened.set()
        return screened

    monkeypatch.setattr(reader, "screen_message", repeat_first)
    for module in ("gateway.inbound.reader", "gateway.store.inbox"):
        monkeypatch.setattr(f"{module}.LONGEST_WAIT_FOR_EARLIER", timedelta(seconds=60))
    async with world.running():
        await slack.say(AMY, "password: Zx9!kqPw28" + " and so on" * 200, room=0, mention=True)
        await world.taken_in(1)
        await slack.reply(await slack.say(BEN, "does Zx9!kqPw28 work?", room=0, mention=True), "does [SECRET_1] work?")
        await world.settled()
    assert not model.saw("Zx9!kqPw28")


async def test_the_model_later_knows_of_a_file_that_came_alone_and_was_refused(world, telegram, model):
    async with world.running():
        said = await telegram.say(AMY, "", upload=Upload("data.bin", b"\0\1\2\3" * 50, "application/octet-stream"))
        await telegram.reply(said, "could not")
        await telegram.reply(await telegram.say(AMY, "why not?"), "why not?")
    [request] = model.requests
    assert "Not included: the file, because" in request.everything


async def test_a_tables_cells_are_not_taken_together_for_a_value_that_the_table_gives_away(world, telegram, model):
    table = b"item,width,height,note\nshelf,48,27,PIN: 4827\ndesk,90,60,fine\n"
    async with world.running():
        await telegram.say(AMY, "look", upload=Upload("sizes.csv", table, "text/csv"))
        assert "shelf | 48 | 27 | PIN: [SECRET_1]" in (await model.asked("look")).prompt
