import io
from contextlib import redirect_stdout

from gateway.cli import terminal
from gateway.config.load import load_config
from tests.gateway.agent.cost.spending import PRICE
from tests.gateway.world import ADMIN_TOKEN


class Terminal(io.StringIO):
    def isatty(self):
        return True


async def test_chat_shows_its_own_running_total_at_the_prompt_and_on_leaving(world, monkeypatch):
    monkeypatch.setattr("sys.stdin", Terminal("one\ntwo\n"))
    async with world.running(PRICE):
        await world.http.post("/web/messages", data="earlier", headers={"Authorization": f"Bearer {ADMIN_TOKEN}"})
        with redirect_stdout(screen := Terminal()):
            await terminal._talk(load_config(world.config_file))
    for shown in ("$0.10 > ", "$0.20 > ", "Spent in this chat: $0.20 in 2 model requests."):
        assert shown in screen.getvalue()
