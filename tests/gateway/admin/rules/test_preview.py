import json

from tests.gateway.judging import rule
from tests.platforms.platform import AMY


async def test_a_changed_rewrite_is_a_difference_on_words_that_it_would_change_and_on_those_that_it_did(world, slack):
    def rewrite(replacement):
        return rule("names", action="rewrite", pattern="Acme", replace=replacement)

    (draft := world.folder / "rules.toml").write_text(rewrite("a partner"))
    async with world.running():
        await slack.reply(await slack.say(AMY, "before Acme"), "before Acme")
        await slack.reply(await slack.say(AMY, "nothing here"), "nothing here")
        world.configure(rewrite("a customer"))
        await world.logged("The edit was applied")
        await slack.reply(await slack.say(AMY, "after Acme"), "after a customer")
        printed = await world.command("rules", "preview", draft, "--json")

    changes = [(each["id"], each["after"], bool(each["limits"])) for each in map(json.loads, printed.splitlines())]
    assert changes == [
        (1, "through, rewrite of its message by rule:names, with other words", False),
        (3, "through, perhaps with other words", True),
    ]
