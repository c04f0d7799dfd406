import pytest

from tests.platforms.model import LLAMA_CPP_OVERFLOW, Call, Failure, Finish, echo
from tests.platforms.platform import AMY


def summarising(otherwise=echo, summary="The summary."):
    return lambda request: summary if "Summarise this" in request.messages[0]["content"] else otherwise(request)


async def test_compaction_never_parts_calls_from_their_results_and_bounds_the_request(world, telegram, model):
    def two_calls_then_an_answer(request):
        return f"Done {len(model.requests)}." if request.results else [Call("recall"), Call("recall", query="x")]

    model.default = summarising(two_calls_then_an_answer)
    async with world.running("turns.history_characters = 12000"):
        for number in range(12):
            said = await telegram.say(AMY, f"word{number}x")
            await world.taken_in(number + 1)
            await world.settled()

    # The fake refuses any request whose calls and results do not pair up.
    assert [text[:4] for text in telegram.texts(said)] == ["Done"] * 12
    last = model.requests[-1]
    assert last.messages[1]["content"] == '<quoted kind="summary">\nThe summary.\n</quoted>'
    assert [each["role"] for each in last.messages[1:4]] == ["user", "assistant", "user"]
    assert ("word0x" in last.everything, "word10x" in last.everything) == (False, True)
    assert max(len(request.messages) for request in model.requests) < 30
    assert model.saw("The summary so far:\\nThe summary.")


async def test_a_summary_that_ignores_its_length_is_cut_and_counts_towards_the_limit(world, telegram, model):
    model.default = summarising(lambda _: "Fine. " * 100, summary="Rambling on. " * 2000)
    async with world.running("turns.history_characters = 6000"):
        for number in range(8):
            await telegram.say(AMY, f"word{number}x")
            await world.taken_in(number + 1)
            await world.settled()

    turns = [each.messages for each in model.requests if "Summarise this" not in each.messages[0]["content"]]
    assert "Rambling on." in turns[-1][1]["content"]
    assert max(sum(len(each["content"]) for each in messages[1:-1]) for messages in turns) <= 6000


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


@pytest.mark.parametrize("summary", [Failure(400), ["Half a summ", Finish("length")]])
async def test_a_summary_that_fails_or_is_cut_off_loses_nothing(world, telegram, model, summary):
    model.default = summarising(summary=summary)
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
        await world.settled()
    assert "results did not fit" in telegram.posts[-1].text


def numbered_words(prefix, characters):
    return " ".join(f"{prefix}{number:x}z" for number in range(characters))[:characters]


def summary_requests(model):
    return [request for request in model.requests if "Summarise this" in request.messages[0]["content"]]


async def test_long_messages_that_fit_the_window_stay(world, telegram, model):
    world.model_keys["context_tokens"] = 32_000
    model.default = summarising(lambda _: "Read.")
    texts = [numbered_words(prefix, 16_250) for prefix in ("left", "right")]
    async with world.running("gates.size.max_characters = 20000"):
        for count, text in enumerate([*texts, "compare the two"], 1):
            await telegram.say(AMY, text)
            await world.taken_in(count)
            await world.settled()

    assert [text in model.requests[-1].everything for text in texts] == [True, True]
    assert summary_requests(model) == []


async def test_the_summariser_reads_all_that_it_replaces_in_pieces_that_fit(world, telegram, model):
    def small_window(request):
        return Failure(400, "context_length_exceeded") if len(request.prompt) > 2500 else "The summary."

    answer = numbered_words("word", 9000)
    async with world.running():
        model.will_answer(answer)
        await telegram.reply(await telegram.say(AMY, "write"), answer[-12:])
        model.default = small_window
        await telegram.reply(await telegram.say(AMY, "/compact"), "Summarised.")

    read = {word for each in summary_requests(model) if len(each.prompt) <= 2500 for word in each.prompt.split()}
    assert set(answer.split()) <= read


@pytest.mark.parametrize("overflow", [Failure(400, "context_length_exceeded"), LLAMA_CPP_OVERFLOW])
async def test_the_chat_is_told_when_the_newest_turn_had_to_be_summarised(world, telegram, model, overflow):
    model.default = summarising()
    async with world.running("turns.history_characters = 100"):
        for word in ("first", "second"):
            await telegram.reply(await telegram.say(AMY, word), f"Heard: {word}")
        assert summary_requests(model) == []  # past the limit, but it is the newest
        model.will_answer("Summary of one.", overflow)
        await telegram.reply(await telegram.say(AMY, "third"), "worked from a summary")

    assert "The summary." in model.requests[-1].everything


async def test_a_message_that_is_too_long_by_itself_costs_no_history(world, telegram, model):
    too_long = Failure(400, "context_length_exceeded")
    model.default = summarising(lambda request: too_long if "huge" in request.prompt else echo(request))
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "the early words"))
        await telegram.reply(await telegram.say(AMY, "huge"), "too long")
        await telegram.reply(await telegram.say(AMY, "go on"), "go on")

    assert "the early words" in model.requests[-1].everything


async def test_an_outage_costs_no_history_however_large(world, telegram, model):
    world.model_keys["attempts"] = 1
    async with world.running():
        for word in ("first", "second", "third"):
            await telegram.reply(await telegram.say(AMY, word), f"Heard: {word}")
    async with world.running("turns.history_characters = 100"):
        model.default = Failure(503)
        said = await telegram.say(AMY, "fourth")
        await telegram.reply(said, "delayed")
        model.default = summarising()
        await telegram.reply(said, "Heard: fourth")

    assert "Heard: first" in summary_requests(model)[-1].prompt
    assert "The summary." in model.requests[-1].everything
