import asyncio
import signal
import sys

import anyio

from gateway.runtime.daemon_lock import only_daemon
from tests.gateway.web.test_api import RULES


def command(world):
    return [sys.executable, "-m", "gateway", "chat", "--config", str(world.config_file)]


async def test_piped_lines_go_through_the_running_daemon(world, model):
    model.will_answer("Red \x1b[31m for [EMAIL_ADDRESS_1]")
    typed = "\ufeffmail amy@example.com\r\n\r\nan airdrop\r\na refund\r\nbye".encode()
    with only_daemon(world.data):
        async with world.running(RULES):
            done = await anyio.run_process(command(world), input=typed)

    hid, answer, *rest = done.stdout.decode().splitlines()
    assert "redact" in hid
    assert "EMAIL_ADDRESS" in hid
    assert answer.endswith("for amy@example.com")
    assert b"\x1b" not in done.stdout
    assert "no-airdrops" in rest[0]
    assert rest[-2:] == ["Your message is waiting for an admin to look at it.", "Heard: bye"]
    assert not model.saw("amy@example.com")


async def test_alone_it_runs_a_quiet_daemon_without_the_platforms_and_ctrl_c_leaves(world, telegram):
    world.channels["telegram"]["token"] = "1:wrong"  # which would be logged, were the channel to start
    world.configure()
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    process = await asyncio.create_subprocess_exec(*command(world), **pipes)
    try:
        with anyio.fail_after(120):
            process.stdin.write(b"hello\n")
            assert await process.stdout.readline() == b"Heard: hello\n"
            process.send_signal(signal.SIGINT)
            assert (await process.wait(), await process.stderr.read()) == (0, b"")
    finally:
        if process.returncode is None:
            process.kill()
