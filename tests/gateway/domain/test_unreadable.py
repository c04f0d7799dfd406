import ast
import json
from pathlib import Path

from adapters.files import contents
from gateway.domain.language.wording import Wording
from gateway.domain.notices.unreadable import translatable
from tests.gateway.agent.tools.conftest import demo  # noqa: F401
from tests.platforms.model import Call
from tests.platforms.platform import AMY, Upload

ADAPTERS = Path(contents.__file__).parents[1]
ERRORS = ("AudioError", "DownloadError", "UnreadableFileError")


def clauses_in(file):
    """The texts that it raises those errors with, with a value for each parameter."""
    source = file.read_text()
    for node in ast.walk(ast.parse(source if any(each in source for each in ERRORS) else "")):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ERRORS:
            match node.args:
                case [ast.Constant(text)]:
                    yield text
                case [ast.JoinedStr(parts)]:
                    yield "".join(each.value if isinstance(each, ast.Constant) else "7" for each in parts)


def test_every_reason_that_an_adapter_gives_is_translated():
    clauses = {clause.replace("7 7", "7 minutes") for file in ADAPTERS.rglob("*.py") for clause in clauses_in(file)}
    clauses |= {contents.DAMAGED, contents.ENCRYPTED, contents.TOO_COMPLEX, contents.UNKNOWN_KIND}
    assert len(clauses) > 25
    assert [each for each in clauses if isinstance(translatable(each), str)] == []
    for clause in clauses:
        assert translatable(clause).text == clause != Wording().text(translatable(clause), "zh-Hant")
    assert translatable("the plugin has lost it") == "the plugin has lost it"


async def test_a_reason_and_the_buttons_come_in_the_readers_language(world, slack, model, demo):  # noqa: F811
    async with world.running(f'language.default = "de"\n{demo.toml()}'):
        await slack.reply(await slack.say(AMY, "", upload=Upload("notes.txt", b" ")), "Der Inhalt ist leer.")
        model.will_answer(Call("mcp__demo__update", key="draft"))
        request = await slack.reply(await slack.say(AMY, "change it"), "!approve")
    assert all(f'"{label}"' in json.dumps(request.raw).replace("\\", "") for label in ("Freigeben", "Ablehnen"))
