"""`gatehouse rules`, beside a running daemon."""

import json

from tests.gateway.admin.rules.keeping import rule
from tests.platforms.platform import AMY

AIRDROPS = "# Spam\n" + rule("no-airdrops", "when = 'text.contains(\"airdrop\")'\nreply = 'No.'\n")


async def test_rules_are_saved_undone_and_restored_and_a_preview_reads_only_the_latest(world, telegram, monkeypatch):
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
