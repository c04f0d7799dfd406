from base64 import b64encode

from tests.gateway.agent.mcp.test_personal import LOOK, mail, sign_in  # noqa: F401
from tests.gateway.colleagues import Thread
from tests.platforms.platform import AMY, BEN

RESULT = "lookup on the account"


async def test_in_a_group_later_turns_read_the_answer_but_not_the_result(world, slack, model, mail):  # noqa: F811
    async def answer(*_):
        table = {"uri": "file:///trips.csv", "blob": b64encode(b"city,day\nOslo,4\nRome,9\n").decode()}
        return {"content": [{"type": "text", "text": RESULT}, {"type": "resource", "resource": table}]}

    mail._server.answer = answer
    async with world.running(mail.toml):
        await sign_in(slack, model, AMY)
        thread = await Thread(slack).open()
        model.will_answer(LOOK, "Your flight is on Monday.", "I do not know.")
        await thread.say(AMY, "when is my flight?")
        await thread.approve(AMY, await thread.next("may be posted in this chat"))
        await thread.next("on Monday")
        assert RESULT in model.requests[-1].results[-1]
        assert "query_table" in model.requests[-1].tools
        await thread.say(BEN, "what else is in her inbox?")
        await thread.next("I do not know.")
        assert "on Monday" in model.requests[-1].everything
        assert RESULT not in model.requests[-1].everything
        assert "query_table" not in model.requests[-1].tools

        model.will_answer(LOOK, "Two mails.", "As I said.")
        await slack.reply(await slack.say(AMY, "and in private?"), "Two mails.")
        await slack.reply(await slack.say(AMY, "once more"), "As I said.")
        assert RESULT in model.requests[-1].everything
