from tests.platforms.model import Call, Failure, echo
from tests.platforms.platform import AMY


def summarising(otherwise=echo, summary="The summary."):
    return lambda request: summary if "Summarise this" in request.messages[0]["content"] else otherwise(request)


async def test_c17_compaction_never_parts_calls_from_their_results_and_bounds_the_request(world, telegram, model):
    def two_calls_then_an_answer(request):
        return f"Done {len(model.requests)}." if request.results else [Call("recall"), Call("recall", query="x")]

    model.default = summarising(two_calls_then_an_answer)
    async with world.running("turns.history_characters = 12000"):
        for number in range(12):
            said = await telegram.say(AMY, f"word{number}x")
            await world.taken_in(number + 1)
            await world.settled()

    # The stand-in refuses any request whose calls and results do not pair up.
    assert [text[:4] for text in telegram.texts(said)] == ["Done"] * 12
    last = model.requests[-1]
    assert last.messages[1]["content"] == '<quoted kind="summary">\nThe summary.\n</quoted>'
    assert ("word0x" in last.everything, "word10x" in last.everything) == (False, True)
    assert max(len(request.messages) for request in model.requests) < 30
    assert model.saw("The summary so far:\\nThe summary.")


async def test_compact_keeps_the_plan_across_a_restart_and_new_drops_both(world, telegram, model):
    model.default = summarising()
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "/compact"), "nothing new")
        model.will_answer(Call("plan", steps=["Dig", "Plant"], done=1), "Working.")
        await telegram.reply(await telegram.say(AMY, "the early words"), "Working.")
        await telegram.reply(await telegram.say(AMY, "/compact"), "Summarised.")
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "go on"), "go on")
        await telegram.reply(await telegram.say(AMY, "/status"), "→ Plant")
        await telegram.say(AMY, "/new")
        await telegram.reply(await telegram.say(AMY, "afresh"), "Heard: afresh")

    after, fresh = (request.everything for request in model.requests[-2:])
    assert [each in after for each in ("early words", "The summary.", "→ Plant")] == [False, True, True]
    assert not any(each in fresh for each in ("The summary.", "Plant"))


async def test_a_summary_that_fails_loses_nothing(world, telegram, model):
    model.default = summarising(summary=Failure(400))
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "the early words"))
        await telegram.reply(await telegram.say(AMY, "/compact"), "nothing has changed")
        await telegram.say(AMY, "go on")
        assert "early words" in (await model.asked("go on")).everything


async def test_forgetting_a_user_erases_the_summary_plan_memory_and_schedule_made_of_their_words(
    world, telegram, model
):
    model.default = summarising(summary="about quince")
    async with world.running():
        calls = [Call("remember", text="quince"), Call("plan", steps=["quince"])]
        model.will_answer([*calls, Call("schedule", prompt="quince", cron="0 0 1 1 *")], "Done.")
        await telegram.reply(await telegram.say(AMY, "quince", room=0, mention=True), "Done.")
        await telegram.reply(await telegram.say(AMY, "/compact", room=0, mention=True), "Summarised.")
        await world.settled()
        assert "memories 1, schedules 1" in await world.command("forget", "--user", f"telegram:{telegram.user_id(AMY)}")
        assert b"quince" not in world.on_disk()


async def test_a_turn_that_outgrows_the_model_by_itself_sheds_its_oldest_results(world, telegram, model):
    async with world.running():
        model.will_answer(Call("remember", text="long " * 150), Call("recall"), Failure(400, "context_length_exceeded"))
        await telegram.reply(await telegram.say(AMY, "go"), "left out, to make room")
