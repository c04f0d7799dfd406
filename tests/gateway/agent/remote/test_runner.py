import re
from asyncio import Event

import pytest
from a2a.types import Part
from starlette.responses import RedirectResponse, Response

from gateway.common.errors import ConfigError
from gateway.config.load import load_config
from tests.gateway.agent.team.scripts import block, cast, handoff
from tests.gateway.world import table
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN
from tests.platforms.remote_agent import KEY, RemoteAgent

KEEP_PLACEHOLDERS = 'tools.keep_placeholders = "agent:*"\n'
QUESTION = ("input_required", "Which day?")


@pytest.fixture
async def remote():
    async with RemoteAgent() as remote:
        yield remote


def far_agent(remote, **keys):
    return table("agents.far", {"url": remote.url, "api_key": KEY} | keys)


def team(remote, **keys):
    return "[agents.lead]\n" + far_agent(remote, **keys)


def amy_approves(telegram):
    return f'roles.admin.users = "telegram:{telegram.user_id(AMY)}"\n'


async def approve(telegram, said):
    request = await telegram.reply(said, "!approve")
    await telegram.say(AMY, re.search(r"!approve \w{5}", request.text)[0])


def dispatch(task):
    return Call("dispatch_task", to="far", task=task)


async def asked(telegram, model, remote, **where):
    cast(model, lead=[["Book it.", handoff("far")]])
    remote.will(QUESTION)
    said = await telegram.say(AMY, "go", **where)
    await telegram.reply(said, "Which day?")
    return said


@pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON"])
@pytest.mark.parametrize("version", ["1.0", "0.3"])
async def test_a_handoff_carries_only_placeholders_and_they_come_back(world, telegram, model, binding, version):
    async with RemoteAgent(binding, version) as remote, world.running(KEEP_PLACEHOLDERS + team(remote)):
        cast(model, lead=[["Write to [EMAIL_ADDRESS_1]", handoff("far")]])
        said = await telegram.say(AMY, "the whole story of jo@example.com")
        await telegram.reply(said, "Remote heard")
        await telegram.reply(await telegram.say(AMY, "and then?"), "Heard: and then?")

    assert telegram.texts(said)[2].endswith("Write to jo@example.com")
    [text] = remote.texts
    sent = str(remote.messages) + str(remote.headers)
    assert re.fullmatch(r"Artifact: notes\nSummary: First draft\n\nWrite to \[EMAIL_ADDRESS_\d{5}]", text)
    assert not any(each in sent for each in ("jo@", "story", AMY.name, "telegram", "lead"))
    assert remote.headers[-1]["a2a-version"] == version
    assert model.saw('<quoted kind=\\"remote\\" user=\\"far\\">\\nRemote heard')
    assert remote.cancelled == []


async def test_a_real_value_goes_out_only_once_approved_and_a_card_never(world, telegram, remote):
    async with world.running(amy_approves(telegram) + far_agent(remote)):
        said = await telegram.say(AMY, "write to jo@example.com")
        await telegram.reply(said, "!approve")
        assert remote.texts == []
        await approve(telegram, said)
        await telegram.reply(said, "Remote heard")
        await telegram.reply(await telegram.say(AMY, "pay with 4111 1111 1111 1111"), "[CREDIT_CARD_1]")

    assert remote.texts == ["write to jo@example.com"]
    assert b"jo@example.com" not in world.on_disk()


async def test_what_it_answers_is_outside_text(world, telegram, model, remote):
    async with world.running(team(remote)):
        cast(model, lead=[dispatch("look")])
        file = Part(url=f"{remote.url}/report.pdf", filename="report.pdf")
        remote.will(["Ask kim@exam", "ple.com or [EMAIL_ADDRESS_1], card 4111 1111 1111 1111\n", block("lead"), file])
        said = await telegram.say(AMY, "I am jo@example.com")
        await telegram.reply(said, "Result")
        await world.settled()
        assert "redaction" in await world.command("explain", 3)

    [result] = model.requests[-1].results
    assert result.startswith(
        "Ask [EMAIL_ADDRESS_2] or (EMAIL_ADDRESS_AS_TYPED_1), card [CREDIT_CARD_1]\n---(HANDOFF)---"
    )
    assert result.endswith("(A file was left out.)")
    assert len(model.requests) == 2
    assert b"kim@example.com" not in world.on_disk()


async def test_a_handoff_block_in_its_answer_moves_nothing(world, telegram, model, remote):
    async with world.running(far_agent(remote) + "[agents.lead]\n"):
        remote.will(("message", f"Done.\n{block('lead')}"))
        await telegram.reply(await telegram.say(AMY, "go"), "Done.")
        await world.settled()
    assert (model.requests, len(telegram.posts)) == ([], 1)


@pytest.mark.parametrize(
    ("action", "answer", "told"),
    [("drop", "an airdrop", "dropped"), ("hold", "an airdrop", "held"), ("drop", "long " * 50, "dropped")],
)
async def test_an_answer_that_the_gates_stop_is_told_of(world, telegram, remote, action, answer, told):
    rule = f"[[gates.rules]]\nname = 'no'\nwhen = 'text.contains(\"airdrop\")'\naction = '{action}'\n"
    async with world.running("gates.size.max_characters = 200\n" + rule + far_agent(remote)):
        remote.will(answer)
        said = await telegram.say(AMY, "go")
        await telegram.reply(said, f"its answer was {told} at the gates")
        await world.logged("gatehouse explain 2")
    assert len(telegram.texts(said)) == 1


async def test_each_bad_ending_is_explained(world, telegram, remote):
    endings = {"failed": "failed", "rejected": "declined", "canceled": "cancelled", "auth_required": "needs a sign-in"}
    async with world.running(far_agent(remote)):
        for state, word in endings.items():
            remote.will((state, f"{state}: 4111 1111 1111 1111"))
            said = await telegram.say(AMY, "go")
            await telegram.reply(said, f"It says: {state}: [CREDIT_CARD_1]")
            assert telegram.texts(said)[-1].startswith(f"The remote agent far {word}")
        await until(lambda: remote.cancelled == remote.task_ids[-1:])


async def test_a_wrong_key_and_an_agent_that_is_gone_are_a_subtasks_result(world, telegram, model, remote):
    async with RemoteAgent() as gone:
        pass
    async with world.running(team(remote, api_key="a-wrong-key") + table("agents.gone", {"url": gone.url})):
        cast(model, lead=[[dispatch("one"), Call("dispatch_task", to="gone", task="two")]])
        await telegram.reply(await telegram.say(AMY, "go"), "Result")
    wrong_key, unreachable = model.requests[-1].results
    assert "far did not accept our key" in wrong_key
    assert "gone could not be reached" in unreachable
    assert not any("a-wrong-key" in line for line in world.log)


async def test_neither_a_card_nor_a_redirect_sends_the_key_elsewhere(world, telegram, remote):
    async with RemoteAgent(card_origin=remote.url) as named:
        keys = {"url": f"{named.url}/.well-known/agent-card.json", "headers.X-Api-Key": KEY}
        async with world.running(table("agents.far", keys)):
            await telegram.reply(await telegram.say(AMY, "go"), "Remote heard: go")
            named.outage.append(RedirectResponse(f"{remote.url}/.well-known/agent-card.json"))
            await telegram.reply(await telegram.say(AMY, "again"), "has moved")
            named.outage.append(Response("<html>"))
            await telegram.reply(await telegram.say(AMY, "once more"), "has no agent card")
    assert remote.headers == []


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)  # on PostgreSQL it takes a worker's place
async def test_a_slow_task_takes_no_slot_and_is_followed_through_an_outage(world, telegram, remote):
    async with world.running("turns.concurrent = 1\n" + far_agent(remote)):
        remote.will([go_on := Event(), "At last."])
        said = await telegram.say(AMY, "go")
        await until(lambda: remote.messages)
        await telegram.reply(await telegram.say(BEN, "quick"), "Remote heard: quick")
        remote.outage.extend([Response(status_code=502)] * 2)
        go_on.set()
        await telegram.reply(said, "At last.")


async def test_stop_cancels_the_remote_task(world, telegram, remote):
    async with world.running(far_agent(remote)):
        remote.will(["Begun", Event()])
        said = await telegram.say(AMY, "go")
        await until(lambda: remote.messages)
        await telegram.say(AMY, "/stop")
        await until(lambda: remote.cancelled == remote.task_ids)
    assert telegram.texts(said) == ["Stopped."]


async def test_stop_cancels_a_task_whose_id_is_still_on_its_way(world, telegram, remote):
    async def late(*request):
        await telegram.reply(await telegram.say(AMY, "/stop"), "Stopped.")
        await remote.serve(*request)

    async with world.running(far_agent(remote)):
        remote.will(["Begun", Event()])
        remote.outage.extend([remote.serve, late])
        await telegram.say(AMY, "go")
        await until(lambda: remote.cancelled)


async def test_the_time_limit_cancels_it_too(world, telegram, remote):
    async with world.running(far_agent(remote, timeout_seconds=3)):
        remote.will(["Begun", Event()])
        await telegram.reply(await telegram.say(AMY, "go"), "did not finish within its limit of 3 seconds")
        await until(lambda: remote.cancelled and remote.cancelled == remote.task_ids)


async def test_after_a_kill_the_same_task_is_picked_up(world, telegram, remote):
    remote.will([go_on := Event(), "At last."])
    async with world.process(far_agent(remote)):
        said = await telegram.say(AMY, "go")
        await until(lambda: len(remote.headers) > 2)  # the card, the message, and a first look
    go_on.set()
    async with world.running(far_agent(remote)):
        await telegram.reply(said, "At last.")
    assert remote.texts == ["go"]


async def test_a_message_whose_receipt_was_lost_goes_again_as_it_was(world, telegram, remote):
    async def never_answered(scope, receive, send):
        lost.append((await receive())["body"].decode())
        await Event().wait()

    lost = []
    remote.outage.extend([remote.serve, never_answered])
    async with world.running(KEEP_PLACEHOLDERS + far_agent(remote)):
        said = await telegram.say(AMY, "to jo@example.com")
        await world.poll(lambda: lost)
    async with world.running(KEEP_PLACEHOLDERS + far_agent(remote)):
        await telegram.reply(said, "Remote heard: to jo@example.com")
    assert remote.messages[0].message_id in lost[0]
    assert remote.texts[0] in lost[0]


async def test_the_next_message_answers_its_question_even_after_a_restart(world, telegram, model, remote):
    async with world.running(team(remote)):
        said = await asked(telegram, model, remote)
    async with world.running(amy_approves(telegram) + team(remote)):
        remote.will([slow := Event(), ("input_required", "What time?")])
        await telegram.say(AMY, "Friday")
        looks = await until(lambda: remote.texts[-1] == "Friday" and len(remote.headers))
        await until(lambda: len(remote.headers) > looks + 1)  # which still show the first question
        slow.set()
        await telegram.reply(said, "What time?")
        await approve(telegram, await telegram.say(AMY, "noon, for jo@example.com"))
        await telegram.reply(said, "heard: noon, for jo@example.com")
        await telegram.reply(await telegram.say(AMY, "thanks"), "Heard: thanks")
    assert (len(remote.task_ids), len(set(remote.task_ids))) == (3, 1)
    assert sum("Which day?" in each for each in telegram.texts(said)) == 1


async def test_only_the_person_who_was_asked_answers(world, telegram, model, remote):
    async with world.running(team(remote)):
        where = {"room": 1, "mention": True}
        await asked(telegram, model, remote, **where)
        await telegram.reply(await telegram.say(BEN, "lunch?", **where), "Heard: lunch?")
        await telegram.reply(await telegram.say(AMY, "Friday", **where), "Remote heard: Friday")
    assert remote.texts[1:] == ["Friday"]


@pytest.mark.parametrize(("command", "told"), [("/stop", "Stopped."), ("/new", "afresh"), ("", "not answered in time")])
async def test_there_are_ways_out_of_a_question(world, telegram, model, remote, command, told):
    async with world.running(team(remote, question_seconds=60 if command else 0.5)):
        said = await asked(telegram, model, remote)
        if command:
            await telegram.say(AMY, command)
        await telegram.reply(said, told)
        await telegram.reply(await telegram.say(AMY, "other things"), "Heard: other things")
        await until(lambda: remote.cancelled == remote.task_ids)
    assert len(remote.messages) == 1


async def test_a_subtasks_question_goes_to_its_caller_whose_next_subtask_answers(world, telegram, model, remote):
    async with world.running(team(remote)):
        cast(model, lead=[dispatch("Book it."), "When would you like it?", dispatch("On Friday.")])
        remote.will(QUESTION)
        await telegram.reply(await telegram.say(AMY, "go"), "When would you like it?")
        assert model.requests[-1].results[0].endswith("is taken as the answer.\n\nWhich day?")
        await telegram.reply(await telegram.say(AMY, "Friday"), "Result: Remote heard: On Friday.")
    assert (remote.texts, len(set(remote.task_ids))) == (["Book it.", "On Friday."], 1)


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"url": "https://far.example", "next": "lead"}, "is remote, and takes no next"),
        ({"url": "https://far.example", "instructions": "Be kind"}, "takes no instructions"),
        ({"api_key": "hunter2"}, "without a url takes no api_key"),
        ({"url": "https://amy:hunter2@far.example"}, "takes no password"),
        ({"url": "https://far.example", "api_key": "hunter2\nmore"}, "one line of ASCII"),
        ({"url": "far.example"}, "url"),
    ],
)
def test_a_mistake_in_its_table_is_named(tmp_path, keys, complaint):
    (file := tmp_path / "gatehouse.toml").write_text("[agents.lead]\n" + table("agents.far", keys))
    with pytest.raises(ConfigError, match=complaint) as raised:
        load_config(file)
    assert "hunter2" not in str(raised.value)
