import asyncio

import pytest

from tests.gateway.a2a.calling import A2A, Caller, message, said, state, work
from tests.gateway.agent.team.scripts import PIPELINE, cast, handoff
from tests.platforms.loopback import until
from tests.platforms.model import Call, Failure


def rule(action):
    return f'[[gates.rules]]\nname = "guard"\nwhen = \'text.contains("plans")\'\naction = "{action}"\n'


async def test_completed_and_the_model_saw_only_a_placeholder(world, model):
    async with world.running(A2A):
        task = await Caller(world).send("mail jo@example.com", messageId="first")
        assert await Caller(world).get(task) == task

    assert (state(task), work(task)) == ("completed", ["Heard: mail jo@example.com"])
    assert [(each["messageId"], each["parts"]) for each in task["history"]] == [
        ("first", [{"text": "mail jo@example.com"}])
    ]
    assert 'source="a2a"' in model.requests[0].prompt
    assert 'user_id="partner"' in model.requests[0].prompt
    assert not model.saw("jo@example.com")


async def test_submitted_then_working_and_each_task_of_a_context_has_its_own_turn(world, model):
    caller = Caller(world)
    go = model.will_stall()
    async with world.running(A2A):
        first = await caller.begin("one")
        await model.asked("one")
        second, third = [await caller.begin(text, contextId=first["contextId"]) for text in ("two", "three")]
        assert [state(await caller.get(each)) for each in (first, second)] == ["working", "submitted"]
        go.set()
        done = [await caller.until(each, "completed") for each in (first, second, third)]
        await caller.send("elsewhere")

    assert [work(each) for each in done] == [["At last."], ["Heard: two"], ["Heard: three"]]
    assert "At last." in model.requests[-2].everything
    assert "At last." not in model.requests[-1].everything


async def test_input_required_by_a_question_and_the_answer_goes_on_with_the_task(world, model):
    caller = Caller(world)
    model.will_answer("**Which day?**")
    async with world.running(A2A):
        asked = await caller.send("book a room")
        done = await caller.send("Friday", taskId=asked["id"])
        assert await caller.error("SendMessage", message=message("more", taskId=done["id"])) == -32004

    assert (state(asked), said(asked), work(asked)) == ("input_required", "Which day?", [])
    assert (done["id"], state(done), work(done)) == (asked["id"], "completed", ["Heard: Friday"])
    assert [each["parts"][0]["text"] for each in done["history"]] == ["book a room", "Which day?", "Friday"]
    assert "End your reply with a question mark" in model.requests[0].everything


@pytest.mark.parametrize(("intent", "notice"), [("escalate", "needs a person"), ("feedback", "sent the work back")])
async def test_input_required_by_an_intent(world, model, intent, notice):
    caller = Caller(world, agent="writer")
    cast(model, writer=[["So far.", handoff("partner", intent, "No figures")], ["Draft.", handoff()]], reviewer=["Ok."])
    async with world.running(A2A + PIPELINE):
        asked = await caller.send("write it")
        done = await caller.send("the figure is 7", taskId=asked["id"])

    assert state(asked) == "input_required"
    assert notice in said(asked)
    assert "No figures" in said(asked)
    assert (state(done), work(done)) == ("completed", ["So far.", "Draft.", "Ok."])


async def test_a_task_lasts_until_a_background_subtask_has_returned(world, model):
    dispatch = Call("dispatch_task", to="digger", task="dig", background=True)
    cast(model, boss=[dispatch, "Asked.", "It is gold."], digger=["gold"])
    async with world.running(A2A + "[agents.boss]\n[agents.digger]\n"):
        task = await Caller(world, agent="boss").send("find out")
    assert (state(task), work(task)) == ("completed", ["Asked.", "It is gold."])


@pytest.mark.parametrize("approver", ["admin", "caller"])
async def test_auth_required_until_an_approver_answers(world, model, approver):
    caller = Caller(world)
    asks = '[[tools.rules]]\ntool = "dispatch_task"\naction = "ask"\n'
    role = 'roles.approver.users = ["a2a:partner"]\n' if approver == "caller" else ""
    cast(model, default=[Call("dispatch_task", to="digger", task="dig"), "It is gold."], digger=["gold"])
    async with world.running(role + A2A + asks + "[agents.default]\n[agents.digger]\n"):
        task = await caller.send("find out")
        assert state(task) == "auth_required"
        assert "May I run dispatch_task" in said(task)
        code = said(task).split()[-1]
        answered = await caller.send(f"/approve {code}", taskId=task["id"])
        if approver == "admin":
            assert state(answered) == "auth_required"
            await world.command("approvals", "approve", code)
        assert work(await caller.until(task, "completed")) == ["It is gold."]


async def test_failed(world, model):
    model.default = Failure(400)
    async with world.running(A2A):
        task = await Caller(world).send("hello")
    assert (state(task), work(task)) == ("failed", [])
    assert said(task)


async def test_canceled_stops_the_turn_and_no_other_task(world, model):
    caller = Caller(world)
    stalled = model.will_stall()
    async with world.running(A2A):
        task = await caller.begin("slow")
        await model.asked("slow")
        other = await caller.begin("next", contextId=task["contextId"])
        assert state(await caller.call("CancelTask", id=task["id"])) == "canceled"
        assert work(await caller.until(other, "completed")) == ["Heard: next"]
        stalled.set()
        assert work(await caller.until(task, "canceled")) == []
        assert await caller.error("CancelTask", id=other["id"]) == -32002
        assert world.records()[0].state == "stopped"


async def test_canceled_in_a_subtask_or_while_it_waits_for_input(world, model):
    caller = Caller(world, agent="boss")
    dispatch = Call("dispatch_task", to="digger", task="dig")
    cast(model, boss=["Where?", dispatch], digger=[[stalled := asyncio.Event(), "gold"]])
    async with world.running(A2A + "[agents.boss]\n[agents.digger]\n"):
        tasks = [await caller.send("ask me"), await caller.begin("find out")]
        await until(lambda: len(model.requests) == 3)
        assert [state(await caller.call("CancelTask", id=each["id"])) for each in tasks] == ["canceled"] * 2
        stalled.set()
        await world.settled()
        assert [each.state for each in world.records()] == ["answered", "stopped", "stopped"]


@pytest.mark.parametrize("config", [rule("drop"), 'deny = ["Partner"]\n', 'allow = ["rival"]\n'])
async def test_rejected_by_a_gate(world, model, config):
    async with world.running(A2A + config):
        task = await Caller(world).send("the plans")
    assert state(task) == "rejected"
    assert f"gatehouse explain {task['id']}" in said(task)
    assert model.requests == []


async def test_a_held_message_stays_submitted_until_it_is_released(world):
    caller = Caller(world)
    async with world.running(A2A + rule("hold")):
        task = await caller.begin("the plans")
        assert (state(task), "waiting for an admin" in said(task)) == ("submitted", True)
        await world.command("held", "release", task["id"])
        assert work(await caller.until(task, "completed")) == ["Heard: the plans"]
