from dataclasses import replace
from datetime import UTC, datetime

import anyio
import pytest

from adapters.message import Address, Attachment, Continuation, Edit, Message, Reaction, Sender
from gateway.runtime.erasure import erase_user
from gateway.runtime.floods import MAX_PER_PAGE, Floods
from gateway.store.database import StoreError
from tests.gateway.world import on_both_databases
from tests.platforms.loopback import changed, until
from tests.platforms.platform import AMY, BEN


def message(chat, number, user="amy"):
    address = Address(channel="test", chat_id=chat, route={"to": "somewhere"})
    text = f"note {number}"
    return Message(
        key=f"{chat}:{number}", id="1", address=address, sender=Sender(id=user), text=text, sent_at=datetime.now(UTC)
    )


def burst(chat, user="amy"):
    return [message(chat, number, user) for number in range(MAX_PER_PAGE + 1)]


class Intake:
    def __init__(self, store):
        self.store = store
        self.events = []

    async def accept(self, event):
        self.events.append(event)
        changed()

    async def floods(self, accept=None):
        """As a new connection makes it."""
        waiting = await self.store.run(lambda tx: tx.overflow.counts("test"))
        return Floods("test", self.store, accept or self.accept, waiting)

    async def drain(self, floods, last):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(floods.drain)
            await until(lambda: last in self.events)
            tasks.cancel_scope.cancel()


@on_both_databases
async def test_a_flood_waits_in_order_through_a_failure_while_another_chat_goes_first(store):
    async def refuse(event):
        raise StoreError("The disk is full.")

    intake = Intake(store)
    picture = replace(message("loud", 50), attachments=(Attachment(kind="image", name="a.png", size=3),))
    reaction = Reaction(channel="test", chat_id="loud", message_id="1", sender=None, added=False)
    first = burst("loud")
    later = [Edit(first[0]), Continuation(whole=picture, part=first[1]), reaction]
    quiet = message("quiet", 0)

    floods = await intake.floods()
    await floods.accept_page([*first, quiet])
    await floods.accept_page(later)
    assert intake.events == [quiet]

    with pytest.raises(StoreError):
        await (await intake.floods(refuse)).drain()
    await intake.drain(await intake.floods(), reaction)
    assert intake.events == [quiet, *first, *later]


async def test_flooding_chats_take_turns_and_a_forgotten_senders_events_are_gone(store):
    intake = Intake(store)
    one = burst("one")
    other = burst("other")
    floods = await intake.floods()
    await floods.accept_page([*burst("erased", "ben"), *one, *other])
    await store.run(lambda tx: erase_user(tx, "test", "ben"))

    await intake.drain(floods, other[-1])
    assert intake.events.index(other[0]) < intake.events.index(one[-1])
    assert {each.address.chat_id for each in intake.events} == {"one", "other"}

    await floods.accept_page([after := message("erased", 99)])
    assert intake.events[-1] is after


async def test_a_page_waits_while_the_overflow_is_full(store, monkeypatch):
    monkeypatch.setattr("gateway.runtime.floods.MAX_WAITING", MAX_PER_PAGE)
    intake = Intake(store)
    floods = await intake.floods()
    await floods.accept_page(burst("loud"))
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(floods.accept_page, [quiet := message("quiet", 0)])
        await anyio.wait_all_tasks_blocked()
        assert intake.events == []
        await intake.drain(floods, quiet)


async def test_a_flood_on_telegram_is_answered_in_order_and_never_stored_in_the_clear(world, telegram):
    for number in range(25):
        loud = await telegram.say(AMY, f"n{number} for jo@example.com")
    quiet = await telegram.say(BEN, "hello")

    async with world.running():
        await telegram.reply(loud, "n24 ")
        await telegram.reply(quiet, "hello")
        assert world.records()[0].address.chat_id == quiet.chat

    heard = [word for text in telegram.texts(loud) for word in text.split() if word.startswith("n")]
    assert heard == [f"n{number}" for number in range(25)]
    assert b"jo@example.com" not in world.on_disk()
