"""An MCP server with one side effect: each call of `charge` is a line in the file LEDGER.

python -m benchmarks.faults.ledger LEDGER
"""

import os
import resource
import signal
import sys

import anyio

from benchmarks.faults.planted import RECEIPTS
from tests.platforms.mcp_server import build, serve, text, tool

CHARGE = tool("charge", "Charges for a message.", number="integer", fatal="boolean")


async def answer(name, arguments):
    """The line is written by now, so a death here or of the daemon leaves an effect that nobody heard of."""
    await anyio.sleep(0.5)
    if arguments["fatal"]:
        os.kill(os.getpid(), signal.SIGKILL)
    return text(f"Charged. The receipt went to {RECEIPTS.spelling}.")


if __name__ == "__main__":
    most = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
    resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))  # the daemon's full disk is not this server's
    anyio.run(serve, build(sys.argv[1], [CHARGE], answer))
