"""Editing the configuration while the daemon runs."""

from tests.platforms.platform import AMY, BEN

RULE = "[[gates.rules]]\nname = 'no-airdrops'\nwhen = 'text.contains(\"airdrop\")'\naction = 'drop'\nreply = 'No.'\n"


async def test_an_edit_applies_without_a_restart(world, telegram):
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "airdrop"), "Heard")
        world.channels["telegram"]["deny"] = [telegram.user_id(BEN)]
        world.configure(RULE + "[turns]\nconcurrent = 3")
        await world.logged("was applied; restart for the change to turns")
        await telegram.say(BEN, "hello")
        await telegram.reply(await telegram.say(AMY, "airdrop"), "No.")
        assert [record.decision.gate for record in world.records()] == ["", "access", "rule:no-airdrops"]


async def test_a_bad_edit_is_reported_with_its_line_and_the_last_good_rules_stay(world, telegram):
    admins = f"notify = 'telegram:{telegram.user_id(BEN)}'\n"
    above = int(bool(world.database))  # its line comes first
    async with world.running(admins + RULE):
        world.configure(admins + RULE.replace("text.", "txt."))
        await world.logged(f"line {above + 4}: gates.rules[1].when: undeclared reference")
        world.configure(admins + RULE + "examples = [{text = 'hello'}]")
        await world.logged(f"line {above + 7}: gates.rules[1].examples[1]: the rule does not match")
        world.config_file.unlink()
        await world.logged("cannot be read")
        await telegram.reply(await telegram.say(AMY, "airdrop"), "No.")
        await world.settled()

    assert (
        sum("last good rules stay" in post.text for post in telegram.posts if post.chat == telegram.user_id(BEN)) == 3
    )
