"""The console's Rules page, in a browser."""

import json

from playwright.async_api import expect

from tests.gateway.admin.rules.keeping import rule
from tests.gateway.world import ADMIN_TOKEN
from tests.platforms.platform import AMY

AIRDROPS = "# Spam\n" + rule("no-airdrops", "when = 'text.contains(\"airdrop\")'\nreply = 'No.'\n")
MARKUP = '<img src=x onerror="window.ran=1">'


async def sign_in(world, page):
    await page.goto(f"{world.url}/admin/rules")
    await page.get_by_label("token").fill(ADMIN_TOKEN)
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("heading", name="Rules", exact=True)).to_be_visible()


async def test_an_admin_writes_tries_previews_saves_and_undoes_a_rule(world, telegram, browse):
    async with world.running("# Our bot\n"), browse() as page:
        await telegram.reply(await telegram.say(AMY, f"an airdrop {MARKUP}"), "Heard")
        await telegram.reply(await telegram.say(AMY, "hello"), "Heard")
        untouched = world.config_file.read_text()
        await sign_in(world, page)
        editor = page.get_by_label("Editor").and_(page.locator("textarea"))
        result = page.locator("#result")
        assert ADMIN_TOKEN not in await page.content()

        await editor.fill(AIRDROPS.replace("text.", "txt."))
        await expect(page.locator("#problems")).to_contain_text("Line 5when: undeclared reference")
        await expect(page.locator("#lines > :nth-child(5)")).to_have_class("faulty")
        await editor.fill(AIRDROPS)
        await page.locator("#sample-text").fill(f"🎁 airdrop for quokka@example.com {MARKUP}")
        await expect(page.locator(".verdict")).to_have_text("Dropped by rule:no-airdrops")
        await expect(page.locator(".found mark")).to_have_text("quokka@example.com")
        await expect(page.locator(".found")).to_contain_text(MARKUP)

        await page.get_by_role("button", name="Preview").click()
        await expect(page.locator("#preview h2")).to_have_text(
            "1 of the latest 2 messages would have fared differently"
        )
        await expect(page.locator("#preview li")).to_contain_text(f"{MARKUP} through → drop by rule:no-airdrops")
        assert world.config_file.read_text() == untouched

        await page.keyboard.press("Control+s")
        await expect(result).to_contain_text("Version 2 is saved and in force", timeout=30_000)
        await telegram.reply(await telegram.say(AMY, "another airdrop"), "No.")
        assert world.config_file.read_text() == f"{untouched}\n{AIRDROPS}"
        await expect(page.locator(".versions summary").first).to_contain_text("admin")

        await page.get_by_role("button", name="Undo").press("Enter")
        await expect(page.locator("#status")).to_contain_text("Version 3 is in force", timeout=30_000)
        await expect(editor).to_have_value("")
        await telegram.reply(await telegram.say(AMY, "a third airdrop"), "Heard")

        await page.locator(".versions summary").nth(1).press("Enter")
        await expect(page.locator("#version-2 ins").first).to_have_text("+# Spam")
        await page.get_by_role("button", name="Restore version 2").press("Enter")
        await expect(editor).to_have_value(AIRDROPS, timeout=30_000)

        if world.store.shared:  # there a broken file holds no save back; tests/gateway/rulebook has that story
            return
        # Somebody edits the file, and breaks another table, while a rule is being typed and the session ends.
        await editor.fill(rule("mine", "when = 'voice'\n"))
        world.configure("no_such_key = 1\n" + rule("theirs", "when = 'external'\n") + "\n")
        await page.context.clear_cookies()
        await page.get_by_role("button", name="Save").click()
        await expect(result).to_contain_text("You are signed out")
        await page.request.post(f"{world.url}/signin", form={"token": ADMIN_TOKEN})  # as another tab would
        await page.get_by_role("button", name="Save").click()
        await expect(result).to_contain_text("Nothing was saved: the rules were changed meanwhile", timeout=30_000)
        await expect(result).to_contain_text("added theirs; removed no-airdrops")
        assert "mine" not in world.config_file.read_text()
        await page.get_by_role("button", name="Save").click()
        await expect(result).to_contain_text("is saved, but not in force. The edit was not applied", timeout=30_000)
        both = rule("theirs", "when = 'external'\n") + "\n" + rule("mine", "when = 'voice'\n")
        assert await editor.input_value() == both
        assert both in world.config_file.read_text()

        assert await page.evaluate("window.ran") is None
        assert b"quokka" not in world.on_disk() + "".join(world.log).encode()
        actions = await world.store.run(lambda tx: tx.actions.latest(10))
        assert ("admin", "Changed the rules to version 2") in [(each.admin, each.what) for each in actions]


async def test_the_command_line_does_the_same_and_a_preview_reads_only_the_latest(world, telegram, monkeypatch):
    monkeypatch.setattr("gateway.admin.rules.preview.MESSAGES", 2)
    (new := world.folder / "new.toml").write_bytes(b"\xef\xbb\xbf" + AIRDROPS.replace("\n", "\r\n").encode())
    async with world.running():
        for text in ("airdrop 1", "airdrop 2", "hello"):
            await telegram.reply(await telegram.say(AMY, text), "Heard")
        changed = json.loads(await world.command("rules", "preview", new, "--json"))
        assert changed == {"id": 2, "before": "through", "after": "drop by rule:no-airdrops", "limits": []}
        assert "Saved as version 2: added no-airdrops." in await world.command("rules", "save", new)
        assert await world.command("rules") == AIRDROPS
        # The stored verdicts are older than the rule, which is no part of this change.
        assert "0 of the latest 2" in await world.command("rules", "preview", new)
        assert "version 3: undo: removed no-airdrops" in await world.command("rules", "undo")
        assert await world.command("rules", "show", 2) == AIRDROPS
        await world.command("rules", "restore", 2)
        assert [line[0] for line in (await world.command("rules", "history")).splitlines()] == list("V4321")
