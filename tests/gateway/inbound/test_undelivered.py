from tests.platforms.loopback import until
from tests.platforms.platform import AMY


async def test_a_text_that_fails_after_twilio_took_it_is_listed_as_failed_and_can_be_sent_again(world, monkeypatch):
    def failed():
        with world.store.transaction() as tx:
            return tx.outbox.failed(10)

    monkeypatch.setattr("adapters.sms.adapter.SETTLING_SECONDS", 0)
    sms = await world.add("sms")
    async with world.running():
        said = await sms.say(AMY, "hello")
        answer = await sms.reply(said)
        await world.settled()
        for _ in range(2):
            await sms.fail(answer, 30034)
        [reply] = failed()
        await until(lambda: len(sms.posts) == 2)
        await world.settled()
        await sms.fail(sms.posts[1], 30034)  # The notice that says so fails too, and nothing is said of that.
        await world.store.run(lambda tx: tx.outbox.requeue(reply.id))
        await until(lambda: len(sms.posts) == 3)

    assert "not registered for A2P 10DLC" in reply.error
    assert sms.posts[2].text == answer.text
