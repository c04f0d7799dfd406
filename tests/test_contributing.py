"""The examples in CONTRIBUTING.md work as they are written."""

import os
import re
import shutil
import tomllib

import sqlalchemy as sa
from aiohttp import web

from gateway.agent.tools.pool import ToolPool
from gateway.app import toolsets
from gateway.store import migrations
from tests.gateway.store.rows import filled
from tests.gateway.world import World
from tests.platforms.loopback import LoopbackServer, changed, until
from tests.platforms.model import Call
from tests.platforms.platform import AMY
from tests.test_docs import ROOT, blocks

PAGE = ROOT / "CONTRIBUTING.md"
GATE, TOOLSET, CHANNEL, MIGRATION = blocks(PAGE, "python")


class Pager(LoopbackServer):
    """The service that the example channel posts its replies to."""

    def __init__(self):
        super().__init__()
        self.replies = []

    def routes(self):
        return [web.post("/replies", self._receive)]

    async def _receive(self, request):
        reply = await request.json()
        self.replies.append((reply["to"], reply["text"]))
        changed()
        return web.Response()


def install_example_package(folder):
    (folder / "gatehouse_example.py").write_text(GATE + CHANNEL)
    installed = folder / "gatehouse_example-1.0.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Name: gatehouse-example\nVersion: 1.0\n")
    lines = []
    for group, entries in tomllib.loads("".join(blocks(PAGE, "ini")))["project"]["entry-points"].items():
        lines += [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
    (installed / "entry_points.txt").write_text("\n".join(lines))


async def test_a_daemon_runs_the_example_gate_and_channel(tmp_path):
    install_example_package(tmp_path)
    environment = {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}

    async with World(tmp_path) as world, Pager() as pager:

        async def post(user, text, token="secret"):
            event = {"id": user, "user": user, "text": text}
            async with world.http.post("/webhooks/pager", json=event, headers={"X-Token": token}) as response:
                return response.status

        world.channels["pager"] = {"token": "secret", "reply_url": f"{pager.url}/replies", "allow": ["*"]}
        async with world.process("[gates.shouting]\nlongest = 3", environment=environment):
            statuses = [await post("U1", "hello"), await post("U2", "HELLO"), await post("U3", "hi", token="wrong")]
            await until(lambda: len(pager.replies) == 2)

    assert statuses == [200, 200, 403]
    assert sorted(pager.replies) == [("U1", "Heard: hello"), ("U2", "Please do not shout.")]


async def test_the_model_can_call_the_example_toolset(tmp_path, monkeypatch):
    example = {}
    exec(TOOLSET, example)
    monkeypatch.setattr(toolsets, "ToolPool", lambda listed: ToolPool([*listed, example["WordTools"]()]))

    async with World(tmp_path) as world:
        telegram = await world.add("telegram")
        world.model.will_answer(Call("count_words", text="one two three"), "Counted.")
        async with world.running():
            await telegram.reply(await telegram.say(AMY, "count them"), "Counted.")

    assert world.model.saw("3 words")


def test_the_example_migration_upgrades_a_database_with_rows(tmp_path, monkeypatch):
    filled(tmp_path)
    latest = migrations.REVISIONS[-1]
    following = f"{int(latest) + 1:04}"
    source = re.sub(r'(?m)^revision = "\d+"', f'revision = "{following}"', MIGRATION)
    source = re.sub(r'(?m)^down_revision = "\d+"', f'down_revision = "{latest}"', source)
    folder = shutil.copytree(migrations.FOLDER, tmp_path / "migrations")
    (folder / "versions" / f"{following}_pinned.py").write_text(source)
    monkeypatch.setattr(migrations, "FOLDER", folder)

    engine = sa.create_engine(f"sqlite:///{tmp_path / 'gatehouse.db'}", poolclass=sa.NullPool)
    with engine.begin() as db:
        migrations.migrate(db, following)
        assert db.scalars(sa.text("SELECT pinned FROM memories")).all() == [False]
