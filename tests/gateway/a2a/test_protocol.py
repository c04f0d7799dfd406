import base64
import json
import os
import re
from pathlib import Path

import anyio
import grpc
import pytest
from a2a.compat.v0_3 import a2a_v0_3_pb2, a2a_v0_3_pb2_grpc
from a2a.types import ListTasksRequest, SendMessageRequest, TaskState, a2a_pb2_grpc
from google.protobuf.json_format import ParseDict

from gateway.a2a.http import MAX_BODY_BYTES
from gateway.a2a.service import Service
from gateway.common.errors import GatehouseError
from gateway.config.load import load_config
from gateway.runtime.live_config import LiveConfig, Snapshot
from tests.gateway.a2a.calling import A2A, KEY, Caller, events, message, said, spare_address, state, work
from tests.gateway.agent.team.scripts import agent_in
from tests.platforms.mcp_npm import npm_folder

TEAM = """
[agents.front]
description = "Answers questions"
instructions = "Our private instructions"
[agents.billing]
[agents.hidden]
"""
CARD = "/.well-known/agent-card.json"


async def test_each_exposed_agent_has_a_card_and_answers_at_its_address(world, model):
    async with world.running(A2A + 'agents = ["front", "Billing"]\n' + TEAM):
        front, billing = [await (await world.http.get(path + CARD)).json() for path in ("", "/a2a/billing")]
        await Caller(world, agent="billing").send("hello")
        assert (await world.http.get("/a2a/hidden" + CARD)).status == 404
        assert (await Caller(world, agent="hidden").post("ListTasks")).status == 404

    assert (front["name"], front["description"]) == ("front", "Answers questions")
    assert "private" not in json.dumps(front)
    assert {each["url"] for each in billing["supportedInterfaces"]} == {f"{world.url}/a2a/billing"}
    assert agent_in(model.requests[0]) == "billing"


async def test_the_card_fits_the_version_asked_for(world):
    async with world.running(A2A):
        old, new = [await (await world.http.get(CARD, headers={"A2A-Version": each})).json() for each in ("", "1.0")]
    assert (old["url"], "url" in new) == (f"{world.url}/a2a/default", False)
    assert old["supportedInterfaces"] == new["supportedInterfaces"]


async def test_the_older_version_can_be_turned_off_and_any_media_type_taken(world, model):
    def file(content):
        return [{"raw": base64.b64encode(content).decode(), "mediaType": "application/octet-stream"}]

    listen = spare_address()
    old = Caller(world, version="")
    config = f'{A2A}protocol_0_3 = false\ninput_modes = ["*/*"]\ngrpc.listen = "{listen}"\n'
    async with world.running(config), grpc.aio.insecure_channel(listen) as channel:
        card = await (await world.http.get(CARD)).json()
        read, unread = [await Caller(world).send("", parts=file(each)) for each in (b"jo@example.com", b"PK\3\4")]
        assert [await old.error(each, id=read["id"]) for each in ("GetTask", "tasks/get")] == [-32009, -32601]
        older = a2a_v0_3_pb2_grpc.A2AServiceStub(channel).GetTask(a2a_v0_3_pb2.GetTaskRequest())
        assert await older.code() == grpc.StatusCode.UNIMPLEMENTED

    assert {each["protocolVersion"] for each in card["supportedInterfaces"]} == {"1.0"}
    assert ("url" in card, card["defaultInputModes"]) == (False, ["*/*"])
    assert (state(read), state(unread)) == ("completed", "failed")
    assert "[EMAIL_ADDRESS_1]" in model.requests[0].prompt
    assert "it is damaged" in said(unread)


async def test_nothing_is_served_unless_it_is_enabled(world):
    async with world.running(A2A.replace("true", "false")):
        assert (await world.http.get(CARD)).status == (await Caller(world).post("ListTasks")).status == 404


async def test_a_stream_gives_the_task_then_its_work_then_its_end(world, model):
    go = model.will_stall()
    async with world.running(A2A):
        stream = events(await Caller(world).post("SendStreamingMessage", message=message("hello")))
        task = (await anext(stream))["result"]["task"]
        second = events(await Caller(world).post("SubscribeToTask", id=task["id"]))
        await anext(second)
        go.set()
        for each in (stream, second):
            *_, artifact, status = [event["result"] async for event in each]
            assert artifact["artifactUpdate"]["artifact"]["parts"] == [{"text": "At last."}]
            assert state(status["statusUpdate"]) == "completed"


async def test_rest_and_the_older_version(world):
    new = Caller(world)
    old = Caller(world, version="")
    async with world.running(A2A):
        sent = await world.http.post(f"{new.path}/message:send", json={"message": message("one")}, headers=new.headers)
        task = (await sent.json())["task"]
        assert work(task) == ["Heard: one"]
        got = await world.http.get(f"{old.path}/v1/tasks/{task['id']}", headers=old.headers)
        assert work(await got.json()) == ["Heard: one"]
        assert (await world.http.get(f"{new.path}/tasks/999", headers=new.headers)).status == 404
        older = {"messageId": "m", "role": "user", "parts": [{"kind": "text", "text": "two"}]}
        assert work(await old.call("message/send", message=older)) == ["Heard: two"]
        *_, last = [each["result"] async for each in events(await old.post("message/stream", message=older))]
        assert (last["final"], last["status"]["state"]) == (True, "completed")


async def test_grpc_in_both_versions(world, model):
    listen = spare_address()
    key = [("authorization", f"Bearer {KEY}")]
    config = f'{A2A}agents = ["front", "billing"]\ngrpc.listen = "{listen}"\n{TEAM}'
    async with world.running(config), grpc.aio.insecure_channel(listen) as channel:
        stub = a2a_pb2_grpc.A2AServiceStub(channel)
        request = ParseDict({"message": message("hello"), "tenant": "billing"}, SendMessageRequest())
        *_, last = [each async for each in stub.SendStreamingMessage(request, metadata=key)]
        older = a2a_v0_3_pb2.GetTaskRequest(name=f"tasks/{last.status_update.task_id}")
        task = await a2a_v0_3_pb2_grpc.A2AServiceStub(channel).GetTask(older, metadata=key)
        assert await stub.ListTasks(ListTasksRequest()).code() == grpc.StatusCode.UNAUTHENTICATED
        assert await stub.SendStreamingMessage(request).code() == grpc.StatusCode.UNAUTHENTICATED
        assert await stub.ListTasks(ListTasksRequest(tenant="hidden"), metadata=key).code() == grpc.StatusCode.NOT_FOUND

    assert last.status_update.status.state == TaskState.TASK_STATE_COMPLETED
    assert (task.artifacts[0].parts[0].text, agent_in(model.requests[0])) == ("Heard: hello", "billing")


async def test_grpc_without_its_extra_gives_the_install_command(world, monkeypatch):
    monkeypatch.setattr("gateway.a2a.service.find_spec", lambda _: None)
    live = LiveConfig(Snapshot.of(load_config(world.configure(A2A + 'grpc.listen = "127.0.0.1:1"\n'))))
    with pytest.raises(GatehouseError, match=r'pip install "gatehouse-gateway\[grpc\]"'):
        Service(None, live, print)


async def test_tasks_are_listed_newest_first_by_page_context_and_state(world, model):
    caller = Caller(world)

    async def listed(**params):
        page = await caller.call("ListTasks", **params)
        return [each["id"] for each in page["tasks"]], page["nextPageToken"]

    model.will_answer("Which?")
    async with world.running(A2A):
        a, b, c = [(await caller.send("hi", contextId=context))["id"] for context in "xxy"]
        first, token = await listed(pageSize=2)
        assert (first, await listed(pageSize=2, pageToken=token)) == ([c, b], ([a], ""))
        assert await listed(contextId="x") == ([b, a], "")
        assert await listed(status="TASK_STATE_INPUT_REQUIRED") == ([a], "")


async def test_data_and_files_pass_the_gates(world, model):
    file = {"raw": base64.b64encode(b"write to jo@example.com").decode(), "filename": "note.txt"}
    async with world.running(A2A):
        await Caller(world).send("", parts=[{"data": {"card": 4111111111111111, "count": 3}}, file])
    assert '"count": 3' in model.requests[0].prompt
    assert model.saw("write to [EMAIL_ADDRESS_1]")
    assert not model.saw("4111111111111111")


async def test_an_answer_that_is_a_json_object_is_data_too(world, model):
    odd = ['{"a": 1e999}', '{"a": ' * 100 + "1" + "}" * 100, "{not JSON}"]
    model.will_answer('```json\n{"to": "[EMAIL_ADDRESS_1]"}\n```', *odd)
    async with world.running(A2A):
        first, *others = [await Caller(world).send("who is jo@example.com") for _ in range(4)]
    assert first["artifacts"][0]["parts"] == [{"data": {"to": "jo@example.com"}}, {"text": '{"to": "jo@example.com"}'}]
    assert [each["artifacts"][0]["parts"] for each in others] == [[{"text": each}] for each in odd]


async def test_bad_input_gets_the_protocols_errors_and_is_not_taken(world):
    caller = Caller(world)

    async def chunks():
        for _ in range(5):
            yield b"x" * (MAX_BODY_BYTES // 4)

    async with world.running(A2A):
        for body, code in ((b"{", -32700), (b"\xff", -32700), (b"[" * 100_000, -32700), (b"{}", -32600)):
            answer = await world.http.post(caller.path, data=body, headers=caller.headers)
            assert (await answer.json())["error"]["code"] == code
        for changes, code in (
            ({"parts": [{"url": f"{world.url}/healthz"}]}, -32005),
            ({"parts": [{"raw": "AAAA", "mediaType": "application/zip"}]}, -32005),
            ({"parts": []}, -32602),
            ({"parts": [{"text": " "}]}, -32602),
            ({"parts": [{"text": "a"}] * 101}, -32602),
            ({"messageId": ""}, -32602),
            ({"contextId": "x" * 501}, -32602),
            ({"taskId": "9" * 30}, -32001),
        ):
            assert await caller.error("SendMessage", message=message("hi", **changes)) == code
        assert await caller.error("Unknown") == -32601
        assert await caller.error("ListTasks", pageToken="nonsense") == -32602
        assert await caller.error("ListTaskPushNotificationConfigs", taskId="1") == -32003
        assert await Caller(world, version="2.0").error("ListTasks") == -32009
        assert (await world.http.post(caller.path, data=chunks(), headers=caller.headers)).status == 413
        assert world.records() == []


JAVASCRIPT = """
import { Role, TaskState } from "@a2a-js/sdk";
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from "@a2a-js/sdk/client";

const fetchImpl = (url, init) => {
  const headers = new Headers(init?.headers);
  headers.set("Authorization", `Bearer ${process.env.KEY}`);
  return fetch(url, { ...init, headers });
};
const say = (value, taskId) => {
  const parts = [{ content: { $case: "text", value } }];
  return { message: { messageId: crypto.randomUUID(), role: Role.ROLE_USER, taskId, parts } };
};
for (const Transport of [JsonRpcTransportFactory, RestTransportFactory]) {
  const client = await new ClientFactory({ transports: [new Transport({ fetchImpl })] }).createFromUrl(process.env.URL);
  const asked = await client.sendMessage(say("book"));
  let last;
  for await (last of client.sendMessageStream(say("On Friday", asked.id)));
  const done = await client.getTask({ id: asked.id });
  const canceled = await client.cancelTask({ id: (await client.sendMessage(say("book"))).id });
  const states = [asked, last.payload.value, canceled].map((each) => TaskState[each.status.state]);
  console.log(...states, done.artifacts[0].parts[0].content.value);
}
"""


async def test_the_javascript_sdk_drives_it(world, model, program):
    folder = await anyio.to_thread.run_sync(npm_folder, program("npm"))
    model.default = lambda request: "Booked." if "On Friday" in request.prompt else "Which day?"
    async with world.running(A2A):
        command = [program("node"), "--input-type=module", "-e", JAVASCRIPT]
        told = {"KEY": KEY, "URL": world.url}
        ran = await anyio.run_process(command, cwd=folder, env=os.environ | told, check=False)
    line = "TASK_STATE_INPUT_REQUIRED TASK_STATE_COMPLETED TASK_STATE_CANCELED Booked.\n"
    assert ran.stdout.decode() == line * 2, ran.stderr.decode()


async def test_the_manuals_call_gets_the_answer_that_it_shows(world, model, program, monkeypatch):
    page = await anyio.Path(Path(__file__).parents[3] / "docs/a2a.md").read_text()
    config, call, shown = (re.search(rf"```{each}\n(.*?)```", page, re.DOTALL)[1] for each in ("toml", "sh", "json"))
    monkeypatch.setenv("PARTNER_KEY", KEY)
    program("curl")
    model.will_answer("I will send it to [EMAIL_ADDRESS_1].")
    async with world.running(config):
        ran = await anyio.run_process(call.replace("http://127.0.0.1:8750", world.url))
    answer = json.loads(ran.stdout)
    expected = json.loads(shown)
    answer["result"]["task"]["status"]["timestamp"] = expected["result"]["task"]["status"]["timestamp"]
    assert answer == expected
