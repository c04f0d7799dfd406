from adapters.slack.shortcut import NOT_ASKED, USUAL_QUESTION
from tests.adapters.harness import running
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN, Upload


async def test_the_shortcut_asks_in_a_dm_with_the_message_and_its_files(slack):
    said = await slack.say(BEN, "Budget attached", room=1, upload=Upload("budget.csv", b"a,b"))
    async with running(slack) as host:
        await slack.use_shortcut(AMY, said, None)
        message = await host.message(USUAL_QUESTION)
        await slack.submit(AMY, slack.views[-1], "again")
        await until(lambda: slack.responses)
    assert (message.address.chat_id, message.sender.name, message.sender.external) == ("DPERSON1", "Amy", False)
    [quote] = message.quotes
    assert (quote.kind, quote.sender.name, quote.text) == ("forward", "Ben", "Budget attached")
    assert (quote.key, [file.name for file in message.attachments]) == (f"{said.chat}:{said.id}", ["budget.csv"])
    assert [post.chat for post in slack.posts] == ["DPERSON1"]
    assert [each["text"] for each in slack.responses] == [NOT_ASKED]
