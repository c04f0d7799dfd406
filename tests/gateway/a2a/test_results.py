import base64

from gateway.a2a.files import STORED_IN_THE_CALL
from gateway.agent.tools.file_delivery import MAX_FILES
from gateway.store.schema.outbox import outbox
from gateway.store.schema.turns import calls
from tests.gateway.a2a.calling import A2A, Caller, events, message, said, state
from tests.platforms.model import Call

JO = "[EMAIL_ADDRESS_1]"


def file(name, text=None, **more):
    return Call("return_file", name=name, text=text, **more)


def content(artifact):
    [part] = artifact["parts"]
    return part["filename"], part["mediaType"], part.get("url") or base64.b64decode(part["raw"]).decode()


async def test_files_are_streamed_at_once_outlive_a_restart_and_hold_values_only_where_that_is_safe(world, model):
    caller = Caller(world)
    page = f'<img src="https://else.test/ {JO}">'
    note = file("note.txt", f"*For* {JO}\nhttps://else.test/{JO}")
    link = file("a.pdf", url="https://docs.test/a")
    model.will_answer([note, file("page.html", page), file("To.CSV", f"7,{JO}"), link])
    go = model.will_stall()
    async with world.running(A2A):
        stream = events(await caller.post("SendStreamingMessage", message=message("for jo@example.com")))
        task = (await anext(stream))["result"]["task"]
        if not task.get("artifacts"):
            await anext(each async for each in stream if "artifactUpdate" in each["result"])
        go.set()
        await caller.until(task, "completed")
    async with world.running(A2A):
        *returned, answer = (await caller.get(task))["artifacts"]
        older = await Caller(world, version="0.3").call("tasks/get", id=task["id"])

    assert [content(each) for each in returned] == [
        ("note.txt", "text/plain", f"*For* jo@example.com\nhttps://else.test/{JO}"),
        ("page.html", "text/html", page),
        ("To.CSV", "text/csv", "7,jo@example.com\r\n"),
        ("a.pdf", "application/pdf", "https://docs.test/a"),
    ]
    assert answer["parts"] == [{"text": "At last."}]
    assert older["artifacts"][3]["parts"][0]["file"]["uri"] == "https://docs.test/a"
    assert b"jo@example.com" not in world.on_disk()


async def test_a_file_that_version_0_1_stored_in_its_call_is_still_returned(world, model):
    model.will_answer(file("a.txt", f"For {JO}"), "Done.")
    async with world.running(A2A):
        task = await Caller(world).send("for jo@example.com")
        await world.settled()
        with world.store.transaction() as tx:
            tx.outbox.db.execute(outbox.delete().where(outbox.c.attachment_count > 0))
            tx.calls.db.execute(calls.update().values(result=STORED_IN_THE_CALL))
        returned, _ = (await Caller(world).get(task))["artifacts"]
    assert content(returned) == ("a.txt", "text/plain", "For jo@example.com")


async def test_a_file_that_cannot_be_returned_is_explained_to_the_model(world, model):
    bad = {
        "without a folder": file("../a.txt", "a"),
        "either text or url": file("a.txt"),
        "scheme": file("a.txt", url="file:///a.txt"),
        "never restored": file("a.txt", url=f"https://else.test/?to={JO}"),
        "at most 100000": file("a.txt", "a" * 100_001),
        f"may send {MAX_FILES} files": file("last.txt", "a"),
    }
    model.will_answer([*(file(f"{each}.txt", "a") for each in range(MAX_FILES)), *bad.values()], "Done.")
    async with world.running(A2A):
        task = await Caller(world).send("go")
    assert len(task["artifacts"]) == MAX_FILES + 1
    for why, result in zip(bad, model.requests[-1].results[MAX_FILES:], strict=True):
        assert why in result


async def test_talk_and_commands_get_a_message_unless_the_caller_wants_a_task(world, model):
    caller = Caller(world)
    hello = message("hello from jo@example.com", contextId="talk")
    model.default = lambda request: f"What can I do, {JO}?" if request.results else Call("answer_directly")
    async with world.running(A2A):
        first, again = [await caller.call("SendMessage", message=hello) for _ in range(2)]
        assert len(model.requests) == 2
        task = await caller.begin("hello", contextId="talk")
        task = await caller.until(task, "completed")
        older = {"messageId": "m", "role": "user", "parts": [{"kind": "text", "text": "hello"}]}
        assert (await Caller(world, version="0.3").call("message/send", message=older))["kind"] == "message"
        command = await caller.call("SendMessage", message=message("/help"))

    assert first == again
    assert first["message"].keys() == {"messageId", "contextId", "role", "parts"}
    assert (first["message"]["contextId"], first["message"]["parts"]) == ("talk", [{"text": said(task)}])
    assert (state(task), said(task), "artifacts" in task) == ("completed", "What can I do, jo@example.com?", False)
    assert "/stop" in command["message"]["parts"][0]["text"]


async def test_a_subtask_is_not_offered_the_tools(world, model):
    model.will_answer(Call("dispatch_task", to="digger", task="dig"))
    async with world.running(A2A + "[agents.default]\n[agents.digger]\n"):
        await Caller(world).send("find out")
    offered = [{"return_file", "answer_directly"} & {*each.tools} for each in model.requests]
    assert [len(each) for each in offered] == [2, 0, 2]
