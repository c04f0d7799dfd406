"""One message is erased or reworded, with what was made from it, and everything else stays."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from adapters.message import Address
from gateway.domain.envelope import Enclosure
from gateway.runtime.erasure import erase_message, erase_thread, erase_user, reword_message
from tests.gateway.judging import rule
from tests.gateway.scenes import code_in
from tests.gateway.store.rows import stored
from tests.gateway.world import on_both_databases
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN

TEAM = "[agents.helper]\ndescription = 'Helps'\n[agents.writer]\ndescription = 'Writes'\n"


def key_of(said):
    return f"{said.chat}:{said.id}"


async def erase(world, said):
    return await world.store.run(lambda tx: erase_message(tx, "slack", key_of(said)))


async def reword(world, said, envelope, text):
    edited = replace(envelope, message=replace(envelope.message, text=text))
    assert await world.store.run(lambda tx: reword_message(tx, "slack", key_of(said), edited))


@on_both_databases
async def test_a_message_takes_along_its_memory_schedule_plan_handoff_and_values(world, slack, model):
    async with world.running(TEAM):
        model.will_answer([Call("remember", text="a fact that stays")], "Kept.")
        await slack.reply(kept := await slack.say(AMY, "first both@example.com"), "Kept.")
        model.will_answer(
            [
                Call("remember", text="zebra fact"),
                Call("schedule", cron="0 9 * * 1", prompt="zebra report"),
                Call("plan", steps=["zebra step"], done=0),
                Call("handoff", to="writer", intent="handoff", artifact_type="note", summary="zebra note"),
            ],
            "Over to the zebra writer.",
            "The zebra is written.",
        )
        await slack.reply(said := await slack.say(AMY, "zebra both@example.com only@example.com"), "is written")
        await world.settled()
        assert b"zebra" in stored(world)

        assert await erase(world, said)
        assert not await erase(world, said)

        await world.poll(lambda: not world.store.needs_scrub and b"zebra" not in stored(world))
        assert b"a fact that stays" in stored(world)
        model.will_answer("Left: [EMAIL_ADDRESS_1] [EMAIL_ADDRESS_2]")
        await slack.say(AMY, "what is left?")
        left = (await slack.reply(kept, "Left: both@example.com")).text
    assert "only@" not in left
    assert "first [EMAIL_ADDRESS_1]" in model.requests[-1].everything
    assert "zebra" not in model.requests[-1].everything


async def test_a_summary_of_it_goes_and_the_other_turns_are_read_again(world, slack, model):
    async with world.running():
        await slack.reply(await slack.say(AMY, "giraffe"), "giraffe")
        await slack.reply(said := await slack.say(AMY, "zebra"), "zebra")
        model.will_answer("They spoke of a zebra.")
        await slack.reply(await slack.say(AMY, "/compact"), "Summarised")
        await erase(world, said)
        await slack.reply(await slack.say(AMY, "next"), "next")
    assert ("giraffe" in model.requests[-1].everything, "zebra" in model.requests[-1].everything) == (True, False)


async def test_a_quote_of_it_goes_from_another_members_message(world, slack, model):
    async with world.running():
        model.will_answer("Noted.", "Agreed.")
        await slack.reply(root := await slack.say(AMY, "zebra crossing", room=0, mention=True), "Noted.")
        await slack.reply(await slack.say(BEN, "giraffe", room=0, thread=root), "Agreed.")
        await world.settled()
        _, bens = world.records()
        quote = Enclosure(tag="quoted", kind="reply", user_id=slack.user_id(AMY), text="@Gatehouse zebra crossing")
        other = replace(quote, text="another of hers")
        quoting = replace(bens.envelope, enclosures=(quote, other))
        await world.store.run(lambda tx: tx.verdicts.revise(bens.id, bens.decision, quoting, None))
        await world.store.run(lambda tx: tx.history.reword(bens.turn_id, bens.envelope.render(), quoting.render()))

        await erase(world, root)
        assert [each.envelope.enclosures for each in world.records()] == [(other,)]
        await slack.reply(await slack.say(BEN, "next", room=0, thread=root), "next")
    assert "another of hers" in model.requests[-1].everything
    assert "zebra" not in model.requests[-1].everything


async def test_a_thread_goes_with_all_its_messages_and_the_chats_other_threads_stay(world, slack):
    async with world.running():
        await slack.reply(root := await slack.say(AMY, "zebra one", room=0, mention=True), "one")
        await slack.reply(await slack.say(BEN, "zebra two", room=0, thread=root), "two")
        await slack.reply(await slack.say(AMY, "giraffe", room=0, mention=True), "giraffe")
        await world.settled()
        await world.store.run(lambda tx: erase_thread(tx, "slack", root.chat, root.id))
        await world.poll(lambda: b"zebra" not in stored(world))
        assert [each.envelope.message.text for each in world.records()] == ["giraffe"]


async def test_a_turn_that_is_running_leaves_nothing(world, slack, model):
    async with world.running():
        go_on = model.will_stall("About the zebra.")
        said = await slack.say(AMY, "zebra")
        await model.asked("zebra")
        await erase(world, said)
        go_on.set()
        await until(lambda: not model.busy)
        await slack.reply(await slack.say(AMY, "next"), "next")
    assert slack.texts(said) == ["Heard: next"]
    assert "zebra" not in model.requests[-1].everything


async def test_the_draft_of_an_erased_turn_is_taken_out_of_the_chat(world, slack, model):
    async with world.running():
        model.will_answer(["About the zebra. ", asyncio.Event()])
        draft = await slack.reply(said := await slack.say(AMY, "zebra"), "About")
        await until(lambda: draft_id(world, said))
        await slack.delete(said)
        await until(lambda: draft.deleted)
    assert slack.texts(said) == []


def draft_id(world, said):
    with world.store.transaction() as tx:
        return tx.outbox.drafts(Address(channel="slack", chat_id=said.chat))[0].draft_id


@on_both_databases
async def test_whoever_shares_an_unsent_answer_with_an_erased_message_is_told(world, slack, model):
    async def shared_answer(root, word):
        """Held, for a message of Amy's and one of Ben's, after a tool call. Returns Amy's message."""
        taken = len(world.records())
        go_on = model.will_stall("Wait.")
        model.will_answer([Call("remember", text="a fact")], "About pay.")
        await slack.say(BEN, f"before {word}", thread=root)
        await model.asked(f"before {word}")
        amys = await slack.say(AMY, word, thread=root)
        await slack.say(BEN, "and mine", thread=root)
        await world.taken_in(taken + 3)
        go_on.set()
        await until(lambda: any(each.state == "held" for each in world.records()))
        return amys

    def notices():
        return [each for each in slack.texts(root) if "Please send it again" in each and "remember ran" in each]

    async with world.running(rule("pay", on=["reply"], when='text.contains("pay")', action="hold")):
        await slack.reply(root := await slack.say(BEN, "hello", room=0, mention=True), "hello")
        await erase(world, await shared_answer(root, "zebra"))
        await until(lambda: len(notices()) == 1)

        await shared_answer(root, "okapi")
        await world.store.run(lambda tx: erase_user(tx, "slack", slack.user_id(AMY)))
        await until(lambda: len(notices()) == 2)

        model.will_answer("About pay.")
        alone = await slack.say(BEN, "only mine", thread=root)
        await until(lambda: any(each.state == "held" for each in world.records()))
        await erase(world, alone)
        await world.settled()
    assert sum("Please send it again" in each for each in slack.texts(root)) == 2


@on_both_databases
@pytest.mark.parametrize("verdicts_expired", [False, True])
async def test_later_turns_read_an_edit_and_miss_a_deletion_however_old(world, slack, model, verdicts_expired):
    async with world.running():
        model.will_answer("One.", [Call("remember", text="okapi fact")], "Two.")
        await slack.reply(edited := await slack.say(AMY, 'a "zebra"\nin Zürich'), "One.")
        await slack.reply(deleted := await slack.say(AMY, "okapi"), "Two.")
        await world.settled()
        envelope = world.records()[0].envelope
        if verdicts_expired:
            await world.store.run(lambda tx: tx.retention.delete_messages(datetime.now(UTC) + timedelta(days=1), 10))
            assert world.records() == []

        await reword(world, edited, envelope, "a giraffe")
        await erase(world, deleted)
        await slack.reply(await slack.say(AMY, "next"), "next")
        await world.poll(lambda: b"zebra" not in stored(world) and b"okapi" not in stored(world))
    asked = model.requests[-1].everything
    assert [each in asked for each in ("a giraffe", "One.", "zebra", "okapi")] == [True, True, False, False]


async def test_an_edit_reaches_a_turn_that_waits_for_an_approval(world, slack, model):
    settings = (
        f'roles.admin.users = ["slack:{slack.user_id(AMY)}"]\ntools.rules = [{{tool = "recall", action = "ask"}}]'
    )
    async with world.running(settings):
        model.will_answer([Call("recall")], "Done.")
        said = await slack.say(AMY, "zebra")
        code = code_in((await slack.reply(said, "!approve")).text)
        await reword(world, said, world.records()[0].envelope, "giraffe")
        await slack.say(AMY, f"!approve {code}")
        await slack.reply(said, "Done.")
    assert ("giraffe" in model.requests[-1].everything, "zebra" in model.requests[-1].everything) == (True, False)
