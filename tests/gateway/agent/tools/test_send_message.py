from datetime import timedelta

from adapters.adapter import Refused
from gateway.common.clock import now
from gateway.inbound.approvals import answer
from tests.gateway.colleagues import Thread, on_slack_and_discord
from tests.gateway.scenes import code_in
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN, Person


@on_slack_and_discord
async def test_a_message_goes_elsewhere_only_where_its_sender_may_post_and_as_they_confirmed(world, platform, model):
    async with world.running(f'[roles.admin]\nusers = ["{platform.name}:{platform.user_id(BEN)}"]'):
        thread = await Thread(platform).open()
        name, room = thread.room(1, open_to=[AMY, BEN])
        closed, closed_room = thread.room(2, open_to=[BEN])
        await platform.reply(await platform.say(BEN, "ben@example.org", room=1, mention=True), "Heard")

        await platform.reply(await platform.say(Person(4, "Cy"), "hello"), "Heard")
        model.will_answer([Call("send_message", to="@Cy", text="Hello")])
        await thread.say(AMY, "write to Cy")
        await thread.next("no such person")

        model.will_answer([Call("send_message", to=closed, text="Hello")])
        await thread.say(AMY, "tell them")
        await thread.next("may not post there")

        model.will_answer([Call("send_message", to=name, text="Write to [EMAIL_ADDRESS_1], **@channel**")], "Sent.")
        await thread.say(AMY, "tell the room to write to amy@example.com")
        request = await thread.next("Shall I post this in " + name)
        assert "Write to amy@example.com, **@channel**" in request.text
        assert 'would leave this chat through send_message: "amy@example.com"' in request.text

        await thread.approve(BEN, request)
        with world.store.transaction() as tx:  # as the console does
            assert answer(tx, code_in(request.text), "approved", "admin").call is None
        await world.taken_in(7)
        await world.settled()
        assert not any("Write to" in text for text in platform.texts(room))

        await thread.approve(AMY, request)
        post = await thread.next("pass this on", room)
        assert "Write to amy@example.com, **@channel**" in post.text
        assert thread.notified_by(post) == {platform.user_id(AMY)}
        await thread.next("Sent.")

        model.will_answer([Call("send_message", to="@Ben", text="Call me")], "Not sent.")
        await thread.say(AMY, "send {} a note", mentioning=BEN)
        await thread.say(AMY, f"!deny {code_in((await thread.next('Shall I send this to Ben')).text)}")
        await thread.next("Not sent.")

        model.will_answer([Call("send_message", to="@Ben", text="Lunch?")], "Done.")
        await thread.say(AMY, "then ask him about lunch")
        await thread.approve(AMY, await thread.next("Shall I send this to Ben"))
        await thread.next("Lunch?", thread.direct(BEN))
        await world.settled()
        assert len(platform.texts(thread.direct(BEN))) == 1
        assert not platform.texts(closed_room)
    assert b"amy@example.com" not in world.on_disk()


@on_slack_and_discord
async def test_a_reminder_notifies_the_person_mentioned_and_nobody_else(world, platform, model):
    async with world.running():
        model.will_answer("Heard you.")  # an echo of the thread's tags would have Amy's name hidden
        thread = await Thread(platform).open()
        model.will_answer("@Ben is not mine to call, @Amy.")
        await thread.say(AMY, "who is Ben")
        assert thread.notified_by(await thread.next("not mine to call")) == {platform.user_id(AMY)}

        def schedule(_):
            return [Call("schedule", at=(now() + timedelta(hours=1)).isoformat(), prompt="Remind @Ben of the report")]

        model.will_answer(
            "When?", schedule, "I will.", [Call("recall")], "@ben, the report is due. @everyone @here @channel"
        )
        await thread.say(AMY, "remind {} of the report", mentioning=BEN)
        await thread.next("When?")
        await thread.say(AMY, "on Friday")
        await thread.next("I will.")
        with world.store.transaction() as tx:
            [kept] = tx.schedules.of_owner(platform.name, platform.user_id(AMY))
            tx.schedules.pull_back(kept.id, now())
        reminder = await thread.next("the report is due")
        assert thread.notified_by(reminder) == {platform.user_id(BEN)}
        assert len(reminder.versions) == 1  # an edit would notify nobody
        assert "write: @Ben, @Amy" in model.requests[-2].prompt


async def test_a_rule_adds_an_approver_after_the_sender_who_hears_if_the_message_is_not_delivered(world, slack, model):
    rule = '[[tools.rules]]\ntool = "send_message"\naction = "ask"\n[roles.approver]\nusers = ["slack:UPERSON2"]\n'
    async with world.running(rule):
        thread = await Thread(slack).open()
        name, room = thread.room(1, open_to=[AMY])
        model.will_answer([Call("send_message", to=name, text="Hello")], "On its way.")
        await thread.say(AMY, "tell them")
        await thread.approve(AMY, await thread.next("Shall I post"))
        request = await thread.next("An approver can answer")
        await world.settled()
        assert not slack.texts(room)

        adapter = world.daemon.core.channels["slack"].adapter
        post = adapter.post

        async def refusing_the_room(outgoing):
            return Refused("not in the channel") if outgoing.address.chat_id == room.chat else await post(outgoing)

        adapter.post = refusing_the_room
        await thread.approve(BEN, request)
        await thread.next("that you confirmed could not be delivered")
