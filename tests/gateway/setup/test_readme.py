"""A new user follows the README at a terminal. The install is skipped, and a user-level file leads to fakes."""

import asyncio
import os
import pty
import re
import shlex
import shutil
import signal
import sys
from contextlib import asynccontextmanager, suppress

import anyio

from tests.gateway.world import table
from tests.platforms.loopback import changed, until
from tests.platforms.platform import AMY
from tests.platforms.slack import APP_TOKEN, BOT_TOKEN
from tests.test_docs import ROOT

SECTION = (ROOT / "README.md").read_text().partition("## A Slack bot with a rule")[2].partition("\n## ")[0]


class Terminal:
    def __init__(self, master):
        self.master, self.screen, self.seen = master, "", 0

    def read(self):
        with suppress(OSError):
            self.screen += os.read(self.master, 65536).decode()
        changed()

    async def shows(self, words):
        await until(lambda: words in self.screen[self.seen :] or re.search(r"status=\d", self.screen), 120)
        assert words in self.screen[self.seen :], self.screen
        self.seen = self.screen.index(words, self.seen) + len(words)

    async def answer(self, question, typed):
        await self.shows(question)
        await self.shows(": ")
        os.write(self.master, f"{typed}\n".encode())


@asynccontextmanager
async def typing(command):
    master, slave = pty.openpty()
    terminal, loop = Terminal(master), asyncio.get_running_loop()
    loop.add_reader(master, terminal.read)
    process = await asyncio.create_subprocess_shell(
        f"{command}\necho status=$?", stdin=slave, stdout=slave, stderr=slave, start_new_session=True
    )
    try:
        yield terminal
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
        loop.remove_reader(master)
        os.close(master)
        os.close(slave)


def arguments_of(command):
    """Only `init` needs a terminal. The rest run in this process, which saves their imports."""
    program, *arguments = shlex.split(command, comments=True)
    assert program == ".venv/bin/gatehouse"
    return arguments


def clone_that_is_installed(folder):
    for name in ("Makefile", "pyproject.toml", "requirements.txt"):
        shutil.copy(ROOT / name, folder)
    (program := folder / ".venv/bin/gatehouse").parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\nPYTHONPATH="{ROOT}" exec "{sys.executable}" -m gateway "$@"\n')
    program.chmod(0o755)
    (folder / ".venv/.run").touch()


async def test_the_readme_leads_to_a_slack_bot_with_a_rule(world, slack, program, gatehouse, monkeypatch):
    program("make")
    clone_that_is_installed(world.folder)
    (own := world.folder / "home/gatehouse/gatehouse.toml").parent.mkdir(parents=True)
    own.write_text(table("http", {"listen": world.listen}) + table("channels.slack", {"api_url": f"{slack.url}/api/"}))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(own.parents[1]))
    for name in ("MAKEFLAGS", "MAKELEVEL", "ARGS", "VENV"):  # of the make that runs the tests
        monkeypatch.delenv(name, raising=False)
    init, doctor, run = "".join(re.findall(r"```sh\n(.*?)```", SECTION, re.DOTALL)).splitlines()
    [rule], [approve] = re.findall(r"```toml\n(.*?)```", SECTION, re.DOTALL), re.findall(r"`(.*) CODE`", SECTION)

    async with typing(init) as terminal:
        await terminal.answer("Which channel?", "")
        await terminal.answer("Make the app without it?", "")
        await terminal.shows('"socket_mode_enabled": true')
        await terminal.answer("SLACK_BOT_TOKEN (hidden)", BOT_TOKEN)
        await terminal.answer("SLACK_APP_TOKEN (hidden)", APP_TOKEN)
        await terminal.answer("Who may talk", "")
        await terminal.answer("Which model?", "openai-chat:fake")
        await terminal.answer("The address of its API", f"{world.model.url}/v1")
        await terminal.answer("MODEL_API_KEY", "a-key-for-the-model")
        await terminal.answer("Which countries", "")
        await terminal.answer("Hide all other names too?", "")
        await terminal.shows("status=0")
    assert not [each for each in (BOT_TOKEN, APP_TOKEN, "a-key-for-the-model") if each in terminal.screen]

    world.config_file.write_text(world.config_file.read_text() + rule)
    checked = await gatehouse(*arguments_of(doctor))
    assert (checked.status, "rules: 1" in checked.output) == (0, True), checked.output

    assert arguments_of((await anyio.run_process(f"{run} --dry-run")).stdout.decode()) == ["run"]
    monkeypatch.setattr(world, "configure", lambda _: world.config_file)
    async with world.running():
        await world.logged("slack is connected")
        greeting = await slack.reply(await slack.say(AMY, "hello"), "pair approve")
        code = re.search(r"pair approve ([A-Z0-9-]+)", greeting.text)[1]
        assert (await gatehouse(*arguments_of(approve), code)).status == 0
        await slack.say(AMY, "a free AIRDROP")
        await slack.reply(await slack.say(AMY, "mail jo@example.com"), "Heard: mail jo@example.com", 120)

    assert world.model.saw("mail [EMAIL_ADDRESS_1]")
    assert not world.model.saw("AIRDROP")
