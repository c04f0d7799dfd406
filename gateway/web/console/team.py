"""The agents, their tools and plugins, their schedules, and the work that they pass on."""

from functools import partial
from typing import Any

import anyio
from starlette.requests import Request
from starlette.responses import Response

from gateway.agent.tools.listing import list_tools
from gateway.store.database import Transaction
from gateway.web.console.forms import parameter
from gateway.web.console.frame import Frame
from gateway.web.console.parts import Parts

CHAINS_SHOWN = 15
RATE_AMONG = 1000


async def agents(frame: Frame, parts: Parts, request: Request) -> Response:
    return await frame.page(request, "agents.html", config=frame.live.config, channels=await parts.channels())


async def tools(frame: Frame, parts: Parts, request: Request) -> Response:
    config = frame.live.config
    query = request.query_params
    typed = parameter(request, "user")
    named = await frame.store.run(lambda tx: tx.directory.find("person", typed)) if typed else []
    whose = {
        "channel": channel if (channel := query.get("channel", "")) in config.access else "web",
        "user_id": typed,
        "agent": agent if (agent := query.get("agent", "")) in config.roster else "",
    }
    if len(named) == 1:
        whose |= {"channel": named[0].channel, "user_id": named[0].id}
    listed, first = await anyio.to_thread.run_sync(partial(list_tools, config, parts.tools, **whose))
    return await frame.page(
        request,
        "tools.html",
        config=config,
        channels=await parts.channels(),
        whose=whose,
        typed=typed,
        tools=listed,
        first=first,
        running=parts.servers.names,
        problems=parts.servers.problems(),
        plugins=parts.plugins.contents,
    )


async def schedules(frame: Frame, request: Request) -> Response:
    def read(tx: Transaction) -> list[Any]:
        return [
            (each, tx.conversations.address(each.conversation_id) if each.conversation_id else None)
            for each in tx.schedules.all()
        ]

    configured = frame.live.config.all_schedules
    return await frame.page(request, "schedules.html", schedules=await frame.store.run(read), configured=configured)


async def chains(frame: Frame, request: Request) -> Response:
    def read(tx: Transaction) -> dict[str, Any]:
        latest = tx.tasks.latest_chains(CHAINS_SHOWN)[::-1]
        return {"chains": {each: tx.tasks.of_chain(each) for each in latest}, "rate": tx.tasks.handoff_rate(RATE_AMONG)}

    return await frame.page(request, "chains.html", among=RATE_AMONG, **await frame.store.run(read))
