"""Runs real daemons through faults or overload, and checks the promises afterwards. See docs/benchmarks.md.

    python -m benchmarks.faults [faults|light|short|backlog|flood] [--database postgres] [--disk tmpfs] [--seed N]

It needs Linux. The status is 1 if a check fails, and then the logs and the chats are kept.
"""

import argparse
import math
import os
import shutil
import signal
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import anyio

from benchmarks.faults import checks, script
from benchmarks.faults.disks import DISKS
from benchmarks.faults.network import DistantPostgres
from benchmarks.faults.overload import FLOOD, backlog, flood
from benchmarks.faults.run import FaultRun
from benchmarks.faults.sizes import LIGHT, SHORT, Size
from benchmarks.faults.testbed import open_testbed
from tests.platforms.postgres import PostgresServer

SIZES = {"faults": Size(), "light": LIGHT, "short": SHORT}
say = partial(print, flush=True)


def say_with_load(line):
    say(f"{time.strftime('%X')} {line}; load {os.getloadavg()[0]:.1f}")


async def faults(testbed, size, seed):
    began = time.monotonic()
    evidence = await FaultRun(testbed, size, seed, say_with_load).run()
    (testbed.folder / "chats.txt").write_text(evidence.traffic.transcript())
    messages = evidence.traffic.messages
    twice = checks.duplicated(evidence)
    answered = sum(bool(each.answers) for each in messages)
    deleted = sum(bool(each.deleted_at) and not each.answers for each in messages)
    taken_along = len(messages) - answered - deleted - len(evidence.traffic.unanswered())
    charges = sum(each.line.words in (script.CHARGE, script.FATAL_CHARGE) for each in messages)
    extra = {(each.conversation.platform.name, post.id) for each in twice for post in each.answers[1:]}
    say(f"\n{answered} of {len(messages)} messages answered in {time.monotonic() - began:.0f} s")
    say(f"{deleted} were deleted first, and {taken_along} were dropped with one of those and told so")
    say(f"{len(evidence.released_at)} waited for the admin, and {len(evidence.parked)} for a sign-in")
    say(f"{sum(bool(each.files) for each in messages)} files sent back, {len(evidence.lookups)} personal look-ups")
    say(f"{len(checks.deletions_outside_outages(evidence))} deletions outside outages")
    say(f"{sum(len(each.posts) for each in testbed.platforms)} posts, {testbed.model.asked_count} model requests")
    say(f"{len(checks.delay_notices(evidence))} notices of a delay")
    say(f"{len(evidence.charges)} side effects, of {charges} asked for")
    say(f"{evidence.searched_bytes / 1e6:.0f} MB of files and logs searched at the end")
    for platform in testbed.platforms:
        drafts = sum(owner is platform for owner, _ in checks.strays(evidence))
        say(f"{platform.name}: {sum(name == platform.name for name, _ in extra)} duplicates, {drafts} stray posts")
    for kind in evidence.expected:
        say(f"{evidence.happened[kind]:5} x {kind}")
    for name, (early, late) in checks.memory(evidence).items():
        say(f"{name}: {early:.0f} MB, then {late:.0f} MB ({late / early - 1:+.1%})")
    return checks.failures(evidence)


async def main(options, folder):
    server = DistantPostgres if options.run in SIZES else PostgresServer
    jumps = options.run in ("faults", "light")
    opening = open_testbed(folder, options.database, DISKS[options.disk], server=server, clocks=jumps)
    async with opening as testbed:
        if options.run == "backlog":
            return await backlog(testbed, say)
        if options.run == "flood":
            return await flood(testbed, say_with_load, options.messages or FLOOD, options.rate or math.inf)
        size = SIZES[options.run]
        size = replace(size, messages=options.messages or size.messages, per_second=options.rate or size.per_second)
        size = replace(size, rounds=options.rounds or size.rounds)
        return await faults(testbed, size, options.seed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", nargs="?", choices=[*SIZES, "backlog", "flood"], default="faults")
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--disk", choices=list(DISKS), default="limit", help="how it fills; tmpfs needs root")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--messages", type=int, help="in place of the run's usual number")
    parser.add_argument("--rate", type=float, help="messages a second, likewise")
    parser.add_argument(
        "--rounds", type=int, choices=range(1, 11), metavar="N", help="of outages in each half, likewise"
    )
    options = parser.parse_args()
    if options.database == "postgres" and options.disk == "limit" and options.run in SIZES:
        parser.error("a limit on the daemons does not fill PostgreSQL's disk: add --disk tmpfs")
    if options.database == "postgres" and options.run in SIZES and not shutil.which("ip"):
        parser.error("cutting daemons off from PostgreSQL needs the `ip` command: install iproute2")
    if options.run in ("faults", "light") and not shutil.which("cc"):
        parser.error("giving each process a clock of its own needs a C compiler: install gcc")
    if options.disk == "tmpfs" and os.geteuid():
        parser.error("only root can mount a tmpfs: run it as root, or on SQLite with --disk limit")
    if options.messages is not None and options.messages < 400:
        parser.error("--messages: give at least 400, so that each outage meets some")
    if options.rate is not None and not options.rate > 0:
        parser.error("--rate: give a number above 0")
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))  # so that no daemon or mount is left
    signal.signal(signal.SIGINT, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="faults-"))
    folder.chmod(0o755)  # under root, PostgreSQL runs as its own user
    say(f"Logs: {folder}")
    failed = anyio.run(main, options, folder)
    for name, lines in failed.items():
        say(f"FAILED {name} ({len(lines)}):", *lines[:10], sep="\n  ")
    if not failed:
        say("Every check passed.")
        shutil.rmtree(folder)
    sys.exit(bool(failed))
