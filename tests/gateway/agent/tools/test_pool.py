import re

from pydantic import BaseModel

from gateway.agent.tools.built_in import async_built_in
from gateway.agent.tools.pool import ToolPool
from gateway.agent.tools.tool import ToolResult, Toolset
from gateway.domain.outbound import OutboundFile
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN


class Export(BaseModel):
    title: str


class ExportTools(Toolset):
    def tools_for(self, context):
        async def export(wanted):
            file = OutboundFile("li@example.org list.csv", "text/csv", b"a,b")
            return ToolResult(f"{wanted.title} for {context.address.channel}", files=(file,))

        return [async_built_in("export", "Exports.", Export, export, read_only=True, within_chat=True)]

    def instructions_for(self, context, permitted):
        return "Export on request." if "export" in permitted else ""


async def test_a_toolset_is_offered_run_and_screened_and_not_spoken_of_where_denied(
    world, telegram, model, monkeypatch
):
    monkeypatch.setattr("gateway.app.toolsets.ToolPool", lambda toolsets: ToolPool([*toolsets, ExportTools()]))
    rules = f'roles.guest.users = "telegram:{telegram.user_id(BEN)}"\n'
    rules += '[[tools.rules]]\ntool = "export"\naction = "deny"\nroles = ["guest"]\n'
    async with world.running(rules):
        model.will_answer(Call("export", title="[EMAIL_ADDRESS_1]"))
        await telegram.reply(await telegram.say(AMY, "export jo@example.com"), "Result")
        await telegram.reply(await telegram.say(BEN, "hello"))

    first, second, guests = model.requests
    text, file = second.results[0].split("\n", 1)
    assert text == "[EMAIL_ADDRESS_1] for telegram"
    assert re.match(r'<attachment name="\[EMAIL_ADDRESS_2\] list\.csv">\na\tb\n', file)
    assert not model.saw("li@example")
    assert "Export on request." in first.everything
    assert "export" not in guests.everything.lower()
