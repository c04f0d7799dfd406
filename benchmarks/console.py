"""Checks that no page of the console costs more than twice as much with 100,000 stored messages as with 10,000.

    python -m benchmarks.console [--messages 10000 100000] [--rounds 15]

Two real daemons run side by side, each on a database that is filled beforehand, and are asked for each page turn
about. The cost is this process's CPU time for one request, client included: the least of the rounds. Both databases
have the same 200 senders, the same rare messages at the oldest end, and as much waiting for an admin. All else grows
tenfold. Half of the messages lie in the last day, and the rest in the 29 before. The status is 1 if the goal is missed.
"""

import argparse
import random
import sys
import tempfile
import time
import uuid
from collections import Counter, defaultdict
from contextlib import AsyncExitStack
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path

import anyio

import tests.conftest  # noqa: F401 - keeps the real tokens of whoever runs this from the daemon
from adapters.message import Address, Message, Sender
from gates.decision import Step
from gateway.common.clock import now
from gateway.domain.envelope import Envelope
from gateway.domain.usage import Total, Usage
from gateway.store.database import Store
from gateway.store.schema import metadata
from gateway.store.spending import Payer
from gateway.store.verdicts import ENVELOPE
from tests.gateway.world import ADMIN_TOKEN, World

GOAL = 2
SENDERS = 200
RARE = 10
WAITING = 5
CONFIG = '[prices."openai-chat:fake"]\ninput = 3\noutput = 15\n[budgets.total]\nday = 500\nmonth = 5000\n'
GATES = ("addressed", "access", "size", "rate", "redaction")
PAGES = {
    "overview, 24 hours": "",
    "overview, 30 days": "?range=30d",
    "messages": "/messages",
    "messages, far back": "/messages?before=100",
    "a common verdict": "/messages?action=rewrite",
    "a rare sender": "/messages?user=rare",
    "a rare chat": "/messages?chat=line:rare",
    "a rare chat, no channel given": "/messages?chat=rare",
    "a rare channel": "/messages?channel=line",
    "a rare gate": "/messages?gate=size",
    "a rare state": "/messages?state=expired",
    "rare shadow matches": "/messages?shadow=on",
    "held": "/messages?state=held",
    "common filters that never meet": "/messages?action=pass&state=dropped",
    "a sender's filter that never meets": "/messages?user=U7&action=hold",
    "an old message of a busy chat": "/messages/50",
    "a person by name": "/messages?user=person+17",
    "a day": f"/messages?since={now() - timedelta(days=9):%Y-%m-%d}&until={now() - timedelta(days=9):%Y-%m-%d}",
    "a common word": "/messages?words=report",
    "a word that is nowhere": "/messages?words=walrus",
    "waiting for you": "/waiting",
    "rules": "/rules",
    "the rule form": "/rules/form",
    "what is hidden": "/hidden",
    "people": "/people",
    "the busiest person": "/people/show?id=slack:U0",
    "chats": "/chats",
    "a chat": "/chats/show?id=line:rare",
    "knowledge": "/knowledge",
    "privacy": "/privacy",
    "agents": "/agents",
    "tools and plugins": "/tools",
    "schedules": "/schedules",
    "handoff chains": "/chains",
    "admin activity": "/activity",
    "a rare admin": "/activity?admin=rare",
}


def fill(folder, count):
    """In bulk, with the rows that the daemon would have left."""
    chance = random.Random(0)
    rows = defaultdict(list)
    began = now() - timedelta(minutes=2)
    asked = Counter()
    ages = sorted((chance.uniform(0, 1) if n % 2 else chance.uniform(1, 30) for n in range(count)), reverse=True)
    with Store(folder) as store, store.transaction() as tx:
        chats = [Address(channel=("slack", "discord")[n % 2], chat_id=f"D{n}", direct=True) for n in range(SENDERS)]
        conversations = [tx.conversations.open(each) for each in chats]
        for who, chat in enumerate(chats):
            tx.directory.note("person", chat.channel, f"U{who}", f"Person {who}")
        for number, age in enumerate(ages, 1):
            at = began - timedelta(days=age)
            who = chance.randrange(SENDERS)
            is_rare = number <= RARE
            who = who if number % 5 else 0  # one busy chat
            address, user_id = (Address(channel="line", chat_id="rare"), "rare") if is_rare else (chats[who], f"U{who}")
            action = "hold" if is_rare else chance.choices(["pass", "rewrite", "drop"], [70, 20, 10])[0]
            outcome = {"hold": "expired", "drop": "dropped"}.get(action, "answered")
            text = f"Please send report {number} to {'[EMAIL_ADDRESS_1]' if action == 'rewrite' else 'the team'}."
            message = Message(key="", id=str(number), address=address, sender=Sender(id=user_id), text=text, sent_at=at)
            rows["verdicts"].append(
                {
                    "id": number,
                    "channel": address.channel,
                    "chat_id": address.chat_id,
                    "user_id": user_id,
                    "sent_at": at,
                    "received_at": at,
                    "action": action,
                    "outcome": outcome,
                    "findings": ["EMAIL_ADDRESS"] if action == "rewrite" else [],
                    "shadowed": is_rare,
                    "gate": {"hold": "size", "drop": "rate"}.get(action, ""),
                    "steps": [asdict(Step(gate=each, action="pass", reason="nothing to stop")) for each in GATES],
                    "envelope": ENVELOPE.dump_json(Envelope(message=message), exclude_defaults=True).decode(),
                    "lead_id": number if outcome == "answered" else None,
                }
            )
            there = {"conversation_id": conversations[who], "message_id": number}
            if outcome == "answered":
                state = "sent" if number % 100 else "dismissed"
                answer = {"key": str(uuid.uuid4()), "kind": "answer", "state": state, "text": "It is on its way."}
                queued_at = at + timedelta(seconds=min(chance.lognormvariate(1, 0.6), 50))
                rows["outbox"].append(there | answer | {"queued_at": queued_at})
                rows["usage"].append({"message_id": number, "started_at": at, "model": "m", "cost": 3_000_000})
                asked[at.date(), who] += 1
            if number % 10 == 0:
                handoff = {"kind": "handoff", "from_agent": "writer", "to_agent": "reviewer", "summary": text}
                owed = {"chain_id": number, "cause_id": number, "owed": True, "settled": True}
                rows["tasks"].append(there | handoff | owed)
                rows["actions"].append({"admin": "rare" if number <= 100 else "kim", "what": "Signed in"})
        for name, each in rows.items():
            tx.verdicts.db.execute(metadata.tables[name].insert(), each)
        for (day, who), requests in asked.items():
            payer = Payer(channel=chats[who].channel, chat_id=f"D{who}", user_id=f"U{who}", direct=True)
            used = Usage(model="m", agent="a", purpose="turn", started_at=began, milliseconds=1, cost=3_000_000)
            tx.spending._add(
                metadata.tables["spending"],
                {"day": day, "agent": "a", "model": "m", **vars(payer), **vars(Total.of(*[used] * requests))},
            )
        for number in range(100, 100 + WAITING):
            tx.inbox.add(number, conversations[0], "held", message)
            tx.outbox.mark_failed(tx.outbox.get(number), "the bot was removed from the chat")
        while tx.tallies.roll_up():
            pass


async def cost_of(world, path):
    began = time.process_time()
    async with world.http.get(f"/admin{path}", headers={"Authorization": f"Bearer {ADMIN_TOKEN}"}) as response:
        await response.read()
        response.raise_for_status()
    return 1000 * (time.process_time() - began)


async def measure(counts, rounds):
    async with AsyncExitStack() as stack:
        worlds = []
        for count in counts:
            world = await stack.enter_async_context(World(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
            await anyio.to_thread.run_sync(fill, world.data, count)
            await stack.enter_async_context(world.running(CONFIG))
            worlds.append(world)
        print(f"{'CPU ms for':36}{counts[0]:>9,}{counts[1]:>9,}{'ratio':>7}")
        worst = 0
        for name, path in PAGES.items():
            costs = [[await cost_of(world, path) for world in worlds] for _ in range(rounds)]
            small, large = map(min, zip(*costs, strict=True))
            print(f"{name:36}{small:9.1f}{large:9.1f}{large / small:7.2f}", flush=True)
            worst = max(worst, large / small)
    print(f"The worst ratio is {worst:.2f}; the goal is at most {GOAL}.")
    return worst <= GOAL


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--messages", type=int, nargs=2, default=[10_000, 100_000])
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    sys.exit(not anyio.run(measure, arguments.messages, arguments.rounds))
