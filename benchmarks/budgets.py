"""Checks that a budget check and a 30-day report cost the same with 100,000 stored requests as with 10,000.

    python -m benchmarks.budgets [--users 100]

Each user writes in a DM, and the requests are spread evenly over the users and 30 days. The check is that of a turn
under every kind of budget, on the 30th of a month. The two databases are read turn about, and the cost is this
process's CPU time. The status is 1 if the goal is missed.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, date, datetime
from pathlib import Path
from unittest.mock import patch

import tests.conftest  # noqa: F401 - keeps the real tokens of whoever runs this out of the configuration
from adapters.message import Address, Message, Sender
from gates.decision import Decision
from gateway.agent.context import TurnContext
from gateway.agent.cost import budgets
from gateway.config.load import load_config
from gateway.domain.usage import Usage
from gateway.store.database import Store
from gateway.store.inbox import InboxItem
from gateway.store.spending import Payer

SIZES = (10_000, 100_000)
DAYS = 30
ROUNDS = 200
GOAL = 1.2
FIRST = date(2026, 11, 1)
LAST = date(2026, 11, DAYS)
NOW = datetime.now(UTC)
CONFIG = "budgets.turn = 1\n" + "".join(
    f"budgets.{scope} = {{ day = 1000, month = 9000 }}\n" for scope in ("user", "chat", "agent", "total")
)
USED = Usage(model="a:b", agent="default", purpose="turn", started_at=NOW, milliseconds=900, cost=1_000_000)


def filed(tx, user):
    address = Address(channel="slack", chat_id=f"D{user}", direct=True)
    decision = Decision(action="pass")
    message = Message(key="k", id="1", address=address, sender=Sender(id=f"U{user}"), text="", sent_at=NOW)
    message_id = tx.verdicts.add(message, decision, None)
    return InboxItem(
        id=message_id, conversation_id=1, state="taken", decision=decision, envelope=None, original=message
    )


def fill(store, requests, users):
    """Returns a message that is about to be answered."""
    with store.transaction() as tx:
        for (user, day), count in Counter(divmod(n % (DAYS * users), DAYS) for n in range(requests)).items():
            payer = Payer(channel="slack", chat_id=f"D{user}", user_id=f"U{user}", direct=True)
            tx.spending.add(filed(tx, user).id, payer, FIRST.replace(day=day + 1), [USED] * count)
        return filed(tx, 0)


def cpu_milliseconds(store, work, context):
    began = time.process_time()
    with store.transaction() as tx:
        work(context, tx)
    return (time.process_time() - began) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=100)
    users = parser.parse_args().users
    met = True
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(patch.object(budgets, "today", lambda _: LAST))
        (file := folder / "gatehouse.toml").write_text(CONFIG)
        stores = [stack.enter_context(Store(folder / str(size))) for size in SIZES]
        contexts = [TurnContext(load_config(file), [fill(*each, users)]) for each in zip(stores, SIZES, strict=True)]
        works = {
            "budget check": lambda context, tx: budgets.of_turn(tx, context),
            "report": lambda _, tx: tx.spending.report(["day"], FIRST, LAST),
        }
        for name, work in works.items():
            rounds = [
                [cpu_milliseconds(store, work, context) for store, context in zip(stores, contexts, strict=True)]
                for _ in range(ROUNDS)
            ]
            small, large = map(statistics.median, zip(*rounds, strict=True))
            print(f"{name}: {small:.2f} ms and {large:.2f} ms, a ratio of {large / small:.2f} (goal: {GOAL})")
            met &= large / small <= GOAL
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
