"""One daemon, one browser and the fakes, which the console's tests share."""

import itertools
from dataclasses import dataclass, field

from playwright.async_api import expect

from tests.gateway.scenes import code_in
from tests.gateway.world import ADMIN_TOKEN
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import Person

PHONE = {"width": 360, "height": 700}
DESKTOP = {"width": 1280, "height": 900}
MARKUP = '<img src=x onerror="window.ran=1"><u>under</u>'
_numbers = itertools.count(100)


def somebody(name):
    """A person whom no other test knows."""
    return Person(next(_numbers), name)


def toast(page):
    return expect(page.locator("#toast"))


async def refreshed(page):
    """Has the page look for changes now, as it does by itself every few seconds."""
    await page.evaluate("import('/static/live.js').then((live) => live.refresh(false))")


@dataclass
class Desk:
    world: object
    slack: object
    demo: object
    browser: object
    context: object
    faults: list = field(default_factory=list)

    @property
    def model(self):
        return self.world.model

    async def open(self, path="", size=DESKTOP, context=None):
        """A page of the console. It says yes to every question."""
        page = await (context or self.context).new_page()
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text))
        page.on("dialog", lambda dialog: dialog.accept())
        await page.set_viewport_size(size)
        await self.go(page, path)
        return page

    async def go(self, page, path):
        response = await page.goto(f"{self.world.url}/admin{path}")
        assert response.status == 200, await response.text()

    async def sign_in(self):
        await self.context.request.post(f"{self.world.url}/signin", form={"token": ADMIN_TOKEN})

    async def edit_file(self, text):
        """As a person would, in an editor that saves by renaming."""
        draft = self.world.folder / "draft"
        draft.write_text(text)
        draft.replace(self.world.config_file)

    async def configure(self, extra):
        """Adds tables to the file, and waits until they are in force."""
        before = self.applied
        await self.edit_file(f"{self.world.config_file.read_text()}\n{extra}")
        await until(lambda: self.applied > before)

    @property
    def applied(self):
        return sum(line.startswith("The edit was applied") for line in self.world.log)

    async def ask(self, person, text, expecting="Heard", **where):
        """Returns the message's id once the bot has replied."""
        await self.slack.reply(await self.slack.say(person, text, **where), expecting)
        return self.id_of(person)

    async def ask_for_approval(self, person, text, key="x"):
        """Returns the code of the call that waits."""
        self.model.will_answer(Call("mcp__demo__update", key=key))
        return code_in((await self.slack.reply(await self.slack.say(person, text), "May I run")).text)

    def id_of(self, person):
        return [each.id for each in self.records_of(person) if not each.origin][-1]

    def records_of(self, person):
        return [each for each in self.world.records() if each.sender.id == self.slack.user_id(person)]

    def key_of(self, person):
        return f"slack:{self.slack.user_id(person)}"

    async def room(self, number):
        """The directory's entry for that group, once the bot has seen a message there."""
        said = await self.slack.say(somebody("Visitor"), "hello", room=number, mention=True)
        await self.slack.reply(said, "Heard")
        return await self.world.store.run(lambda tx: tx.directory.get("chat", "slack", said.chat))
