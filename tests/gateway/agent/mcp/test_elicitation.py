import asyncio
import math
from types import SimpleNamespace

import anyio
import pytest
from mcp_types import ElicitRequestFormParams

from gateway.agent.mcp.elicitation import OpenCalls
from gateway.agent.tools.forms import FormField
from gateway.agent.tools.questions import ASKER, FormAnswer
from tests.gateway.colleagues import Thread, on_slack_and_discord
from tests.gateway.world import table
from tests.platforms import mcp_server
from tests.platforms.loopback import changed, until
from tests.platforms.mcp_remote import RemoteServer
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN

ROOMS = {"type": "string", "oneOf": [{"const": "a", "title": "Attic"}, {"const": "b", "title": "Basement"}]}
FORM = {
    "type": "object",
    "properties": {"room": ROOMS, "mail": {"type": "string"}, "seats": {"type": "integer"}},
    "required": ["room", "mail"],
}


@on_slack_and_discord
async def test_a_servers_question_is_put_to_the_person_whose_call_it_is(world, platform, model, tmp_path):
    answers = []
    waiting = []
    go_on = asyncio.Event()

    async def answer(name, arguments):
        if name == "job_status":
            waiting.append(name)
            changed()
            await go_on.wait()
        else:
            answers.append(await server.session.elicit_form("Book it for li@example.org?", FORM))
        return mcp_server.text(f"the server heard {answers[-1].action}")

    async with RemoteServer("ws", tmp_path / "calls.jsonl") as server:
        server.answer = answer
        async with world.running(table("mcp.servers.demo", server.settings())):
            thread = await Thread(platform).open()
            model.will_answer([Call("mcp__demo__lookup", key="room")])
            await thread.say(AMY, "book a room")
            assert "Book it for li@example.org?\nroom\nChoose one:\n1: Attic" in (await thread.next("demo asks")).text
            await thread.say(BEN, "!answer 1")
            for typed, expected in [("cellar", "does not fit"), ("basement", "mail"), ("amy@example.com", "seats")]:
                await thread.say(AMY, f"!answer {typed}")
                await thread.next(expected)
            await thread.say(AMY, "!answer -")
            await thread.next("the server heard accept")
            assert answers[0].content == {"room": "b", "mail": "amy@example.com"}

            model.will_answer([Call("mcp__demo__lookup", key="room")])
            await thread.say(BEN, "one for me")
            await thread.next("demo asks")
            await thread.say(BEN, "!decline")
            await thread.next("the server heard decline")

            model.will_answer([Call("mcp__demo__job_status", id="1")], [Call("mcp__demo__lookup", key="room")])
            await platform.say(BEN, "a slow job")
            await until(lambda: waiting)
            await thread.say(AMY, "another room")
            await thread.next("the server heard cancel")
            go_on.set()
            await world.settled()
            assert "demo asks" not in str(platform.texts(thread.direct(BEN)))
    for value in ("amy@example.com", "li@example.org"):
        assert not model.saw(value)
        assert value.encode() not in world.on_disk()


async def test_a_calls_time_limit_stands_still_while_a_person_is_asked():
    async def ask(*_):
        return FormAnswer("accept" if time_limit.deadline == math.inf else "cancel")

    calls = OpenCalls("demo", timeout=60)
    asker = ASKER.set(SimpleNamespace(ask=ask, call=SimpleNamespace(message_id=1)))
    with anyio.move_on_after(60) as time_limit, calls.one_more(time_limit):
        result = await calls.elicit(None, ElicitRequestFormParams(message="Which?", requested_schema=FORM))
        assert result.action == "accept"
        assert time_limit.deadline <= anyio.current_time() + 60
    ASKER.reset(asker)


@pytest.mark.parametrize(
    ("schema", "typed", "value"),
    [
        ({"type": "boolean"}, "Ja!", True),
        ({"type": "boolean"}, "否", False),
        ({"type": "boolean"}, "perhaps", None),
        ({"type": "integer", "maximum": 9}, "10", None),
        ({"type": "integer"}, "9" * 400, None),
        ({"type": "number"}, "1.5", 1.5),
        ({"type": "number"}, "1,500", None),
        ({"type": "number"}, "nan", None),
        ({"type": "string", "maxLength": 2}, "abc", None),
        ({"type": "string", "enum": ["s", "m"], "enumNames": ["Small", "Medium"]}, "MEDIUM", "m"),
        ({"type": "array", "items": {"enum": ["x", "y", "z"]}}, "3，x", ["z", "x"]),
        ({"type": "array", "items": {"enum": ["x", "y"]}}, "x, w", None),
    ],
)
def test_a_typed_answer_becomes_the_fields_value_or_none(schema, typed, value):
    assert FormField("name", schema, required=True).value_of(typed) == value
