"""Runs the A2A test kit against Gatehouse and against a bare SDK server.

python -m benchmarks.a2a_kit KIT_CHECKOUT KIT_PYTHON
"""

import json
import logging
import os
import re
import sys
import tempfile
from collections import Counter
from contextlib import asynccontextmanager
from pathlib import Path

import anyio

from benchmarks.a2a_kit.bare import bare_server
from tests.gateway.a2a.calling import A2A, KEY, spare_address
from tests.gateway.a2a.test_push import Webhook
from tests.gateway.world import World
from tests.platforms.model import Call

# What the kit's scenarios ask of an agent: a tool to call first, if any, and its answer.
CALLS = {
    "tck-artifact-file": Call("return_file", name="output.txt", text="Generated file content"),
    "tck-artifact-file-url": Call("return_file", name="output.txt", url="https://example.com/output.txt"),
    "tck-message-response": Call("answer_directly"),
}
ANSWERS = {
    "tck-message-response": "Direct message response",
    "tck-input-required": "What else?",
    "tck-artifact-text": "Generated text content",
    "tck-artifact-data": '{"key": "value", "count": 42}',
}


async def play(request):
    asked = [each for each in request.messages if each["role"] == "user"][-1]
    scenario = "".join(re.findall(r"scenario: ([\w-]+)", str(asked["content"])))
    if scenario in CALLS and not request.results:
        return CALLS[scenario]
    await anyio.sleep(4 if scenario.startswith("test-resubscribe") else 0)
    return ANSWERS.get(scenario, "Hello from TCK")


@asynccontextmanager
async def gatehouse(_, hooks, more=""):
    config = f'gates.rate.per_minute = 10000\n{A2A}push_urls = {hooks}\ngrpc.listen = "{spare_address()}"\n'
    with tempfile.TemporaryDirectory() as folder:
        async with World(Path(folder)) as world, world.running(config + more):
            world.model.default = play
            yield world.url


def gatehouse_set_like_bare(kit, hooks):
    """The bare server speaks only 1.0, and takes a part of any type."""
    return gatehouse(kit, hooks, 'protocol_0_3 = false\ninput_modes = ["*/*"]\n')


async def run_kit(server, kit, python, results):
    hook = f"http://{spare_address()}/webhook"
    with tempfile.NamedTemporaryFile() as file:
        told = {"KIT_KEY": KEY, "KIT_HOOK": hook, "KIT_RESULTS": file.name, "PYTHONPATH": str(Path(__file__).parent)}
        async with Webhook() as sink, server(kit, [hook, f"{sink.url}/sink"]) as url:
            told["KIT_SINK"] = f"{sink.url}/sink"
            command = [python, "-m", "pytest", "-p", "kit_plugin", "tests/compatibility", "--sut-host", url]
            ran = await anyio.run_process(
                [*command, "--webhook-host", "127.0.0.1"], cwd=kit, env=os.environ | told, check=False
            )
        results[server] = json.loads(file.read() or sys.exit((ran.stdout + ran.stderr).decode()))


async def main(kit, python):
    logging.disable()
    results = {}
    async with anyio.create_task_group() as tasks:
        for server in (gatehouse, gatehouse_set_like_bare, bare_server):
            tasks.start_soon(run_kit, server, kit, python, results)
    for server, tests in results.items():
        print(server.__name__, "all:", dict(Counter(each["outcome"] for each in tests.values())))
        print(server.__name__, "mandatory:", dict(Counter(each["outcome"] for each in tests.values() if each["must"])))
        for name, ours in tests.items() if server is not bare_server else ():
            theirs = results[bare_server][name]["outcome"]
            if ours["outcome"] != "passed" and (theirs == "passed" or ours["outcome"] == "failed"):
                level = "mandatory" if ours["must"] else "optional"
                print(f"  {level}, {ours['outcome']} (bare: {theirs}): {name}\n    {ours['why'][:240]}")


anyio.run(main, Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute())
