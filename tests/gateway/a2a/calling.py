"""A caller that speaks JSON-RPC on the wire."""

import json
import uuid

import anyio

from tests.platforms.loopback import spare_port

KEY = "fake-but-long-partner-key-0001"
OTHER_KEY = "fake-but-long-rival-key-00002"
A2A = f'[a2a]\nenabled = true\napi_keys = {{ partner = "{KEY}", rival = "{OTHER_KEY}" }}\n'


def spare_address():
    return f"127.0.0.1:{spare_port()}"


def message(text, **more):
    return {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [{"text": text}], **more}


def state(task):
    return task["status"]["state"].removeprefix("TASK_STATE_").lower()


def said(task):
    return task["status"]["message"]["parts"][0]["text"]


def work(task):
    return [each["parts"][0]["text"] for each in task.get("artifacts", ())]


async def events(response):
    async for line in response.content:
        if line.startswith(b"data:"):
            yield json.loads(line[5:])


class Caller:
    def __init__(self, world, key=KEY, agent="default", version="1.0"):
        self.http = world.http
        self.path = f"/a2a/{agent}"
        self.headers = {"Authorization": f"Bearer {key}", "A2A-Version": version}

    async def post(self, method, **params):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return await self.http.post(self.path, json=body, headers=self.headers)

    async def call(self, method, **params):
        answer = await (await self.post(method, **params)).json()
        assert "result" in answer, answer
        return answer["result"]

    async def error(self, method, **params):
        return (await (await self.post(method, **params)).json())["error"]["code"]

    async def send(self, text, configuration=None, **more):
        return (await self.call("SendMessage", message=message(text, **more), configuration=configuration))["task"]

    async def begin(self, text, **more):
        return await self.send(text, {"returnImmediately": True}, **more)

    async def get(self, task):
        return await self.call("GetTask", id=task["id"])

    async def until(self, task, wanted):
        with anyio.fail_after(30):
            while state(task := await self.get(task)) != wanted:  # noqa: ASYNC110 - polling is what callers do
                await anyio.sleep(0.05)
        return task
