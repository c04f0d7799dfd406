import asyncio
import os
import sys

import anyio

from gateway.running import only_daemon
from tests.gateway.cost.books import PRICE
from tests.gateway.world import ADMIN_TOKEN


async def test_chat_shows_its_own_running_total_at_the_prompt_and_on_leaving(world):
    ours, theirs = os.openpty()
    command, screen = [sys.executable, "-m", "gateway", "chat", "--config", str(world.config_file)], b""

    async def shows(text):
        nonlocal screen
        while text not in screen:
            screen += await anyio.to_thread.run_sync(os.read, ours, 4096, abandon_on_cancel=True)

    with only_daemon(world.data):
        async with world.running(PRICE):
            await world.http.post("/web/messages", data="earlier", headers={"Authorization": f"Bearer {ADMIN_TOKEN}"})
            process = await asyncio.create_subprocess_exec(*command, stdin=theirs, stdout=theirs)
            os.close(theirs)
            try:
                with anyio.fail_after(120):
                    os.write(ours, b"one\ntwo\n")
                    await shows(b"$0.20 > ")
                    os.write(ours, b"\x04")
                    await shows(b"Spent in this chat: $0.20 in 2 model requests.")
                    assert await process.wait() == 0
            finally:
                if process.returncode is None:
                    process.kill()
                os.close(ours)
    assert b"$0.10 > " in screen
