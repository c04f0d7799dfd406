from tests.gateway.colleagues import Thread, on_slack_and_discord
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN


@on_slack_and_discord
async def test_the_bot_keeps_out_of_colleagues_talk_and_still_answers_when_addressed(world, platform, model):
    async with world.running():
        thread = await Thread(platform).open()
        await world.settled()
        assert "stay_silent" not in model.requests[0].tools
        before = thread.shown()

        await thread.say(AMY, "{} lunch at 12? Mail amy@example.com", mentioning=BEN)
        await world.taken_in(2)
        await world.settled()
        assert len(model.requests) == 1

        for count, (words, answer) in enumerate([("sounds good", Call("stay_silent")), ("see you", None)], 2):
            model.will_answer(answer and [answer])
            await thread.say(BEN, words)
            request = await model.asked(words)
            await world.settled()
            assert "stay_silent" in request.tools
            assert len(model.requests) == count
        assert "@Ben lunch at 12? Mail [EMAIL_ADDRESS_1]" in request.everything
        assert thread.shown() == before

        await thread.say(BEN, "where was that again")
        await thread.next("Heard: where was that again")

        model.will_answer([Call("stay_silent")], "Here I am.")
        await platform.say(AMY, "are you there", thread=thread.place, mention=True)
        await thread.next("Here I am.")

        model.will_answer(None, None)
        await platform.reply(await platform.say(AMY, "and here"), "I could not answer that")
