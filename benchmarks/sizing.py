"""What a message costs an ingress, the workers and PostgreSQL. See docs/benchmarks.md.

python -m benchmarks.sizing
"""

import itertools
import statistics
import tempfile
from pathlib import Path

import anyio

from benchmarks.faults.flaky import FlakyTelegram
from benchmarks.faults.testbed import open_testbed
from benchmarks.processes import cpu_seconds, megabytes

CHATS = 200
MESSAGES = 1000
PER_SECOND = 10
WORDS = "Could you sum up where the release stands, and what blocks it? Send the list to jo@example.com. " * 2
COUNTERS = """SELECT pg_database_size(datname), numbackends
    FROM pg_stat_database WHERE datname = current_database()"""
ROLLED_BACK = "could not serialize"


async def main(folder):
    async def talk(count):
        await testbed.traffic.at_pace(((next(chats), WORDS) for _ in range(count)), PER_SECOND)
        if not await testbed.traffic.until_answered(300):
            raise TimeoutError("some messages have no answer")
        return {name: cpu_seconds(pid) for name, pid in processes.items()}, testbed.rows(COUNTERS)[0]

    async with open_testbed(folder, "postgres", platforms=[FlakyTelegram]) as testbed:
        for name in ("ingress", "worker-1", "worker-2"):
            testbed.add_daemon(name, role=name.partition("-")[0])
        await testbed.until_ready()
        processes = {each.name: each.pid for each in testbed.daemons}
        processes["PostgreSQL"] = int((testbed.postgres.folder / "postmaster.pid").read_text().split()[0])
        chats = itertools.cycle([testbed.traffic.direct(testbed.platforms[0]) for _ in range(CHATS)])
        (cpu_before, before) = await talk(CHATS)
        (cpu, after) = await talk(MESSAGES)
        for name in processes:
            print(f"{name}: {(cpu[name] - cpu_before[name]) * 1000 / MESSAGES:.1f} ms of CPU a message")
        waits = [each.answered_at - each.sent_at for each in testbed.traffic.messages[CHATS:]]
        print(f"Median latency: {statistics.median(waits) * 1000:.0f} ms")
        print(f"The database grew by {(after[0] - before[0]) / MESSAGES:,.0f} bytes a message")
        conflicts = (testbed.written / "postgres.log").read_text().count(ROLLED_BACK)
        print(f"{conflicts / (CHATS + MESSAGES):.2f} transactions a message were run again")
        print(f"Connections: {after[1] - 1}. Memory, MB: {[round(megabytes(each.pid)) for each in testbed.daemons]}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="sizing-") as name:
        Path(name).chmod(0o755)  # under root, PostgreSQL runs as its own user
        anyio.run(main, Path(name))
