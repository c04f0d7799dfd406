"""Has Prometheus's own `promtool` check `/metrics`, once every metric has a value, and the manual's scrape settings.

    python -m benchmarks.promtool PROMTOOL

Debian's `prometheus` package has the program. The status is 1 if it finds a fault, or if a metric stayed empty.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import anyio
from prometheus_client.parser import text_string_to_metric_families

import tests.conftest  # noqa: F401 - keeps the real tokens of whoever runs this from the daemon
from tests.gateway.agent.team.scripts import PIPELINE, cast, handoff
from tests.gateway.runtime.telemetry.watching import PRICE, scrape
from tests.gateway.scenes import code_in
from tests.gateway.world import World, table
from tests.platforms.mcp_remote import RemoteServer
from tests.platforms.mcp_server import TOOLS
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN, Upload

MANUAL = Path(__file__).parents[1] / "docs/telemetry.md"
AWKWARD_MODEL = 'openai-chat:a "größer" model'
"""It has no price, and its name must be escaped in a label."""


async def metrics_after_every_kind_of_event(folder):
    async with World(folder) as world, RemoteServer("http", folder / "calls", TOOLS) as server:
        telegram = await world.add("telegram")
        cast(
            world.model, writer=[Call("mcp__demo__update", key="a"), ["The draft.", handoff()]], reviewer=["Reviewed."]
        )
        team = PIPELINE.replace("[agents.reviewer]\n", table("agents.reviewer", {"model": AWKWARD_MODEL}))
        async with world.running(team + PRICE + table("mcp.servers.demo", server.settings())):
            said = await telegram.say(AMY, "Write to jo@example.com")
            await world.command("approvals", "approve", code_in((await telegram.reply(said, "update")).text))
            await telegram.reply(said, "Reviewed.")
            telegram.download_status = 404  # a transcription that fails needs no model
            await telegram.reply(await telegram.say(BEN, "", upload=Upload("a.ogg", b"OggS", "audio/ogg", voice=True)))
            await world.settled()
            return await scrape(world)


def main(promtool, folder):
    metrics = anyio.run(metrics_after_every_kind_of_event, folder)
    families = list(text_string_to_metric_families(metrics))
    empty = [each.name for each in families if not each.samples]
    print(f"{len(families)} metrics, {sum(len(each.samples) for each in families)} series; empty: {empty or 'none'}")
    checks = {"/metrics": subprocess.run([promtool, "check", "metrics"], input=metrics, text=True)}

    (folder / "token").touch()
    settings = re.search(r"```yaml\n(scrape_configs:.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    (folder / "prometheus.yml").write_text(settings.replace("/path/to/data", str(folder)))
    checks["the scrape settings"] = subprocess.run([promtool, "check", "config", folder / "prometheus.yml"])
    for name, check in checks.items():
        print(f"{name}: {'FAILED' if check.returncode else 'ok'}")
    return int(bool(empty) or any(check.returncode for check in checks.values()))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(sys.argv[1], Path(scratch)))
