"""An MCP server with one side effect: each call of `charge` is a line in the file LEDGER.

    python -m benchmarks.faults.ledger LEDGER

It speaks JSON-RPC over stdio by itself, since it is killed often and the SDK takes seconds to import.
"""

import json
import os
import resource
import signal
import sys
import threading
from pathlib import Path

from benchmarks.faults.planted import RECEIPTS

CHARGE = {
    "name": "charge",
    "description": "Charges for a message.",
    "inputSchema": {"type": "object", "properties": {"number": {"type": "integer"}, "fatal": {"type": "boolean"}}},
}
CALL_SECONDS = 0.5


def respond(request, **outcome):
    os.write(1, json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}).encode() + b"\n")


def finish_charge(request):
    """The line is written by now, so a death here or of the daemon leaves an effect that nobody heard of."""
    if request["params"]["arguments"]["fatal"]:
        os.kill(os.getpid(), signal.SIGKILL)
    receipt = f"Charged. The receipt went to {RECEIPTS.spelling}."
    respond(request, result={"content": [{"type": "text", "text": receipt}]})


def serve(ledger):
    for request in map(json.loads, sys.stdin):
        match request:
            case {"method": "initialize", "params": {"protocolVersion": version}}:
                about = {"serverInfo": {"name": "ledger", "version": "1"}, "capabilities": {"tools": {}}}
                respond(request, result={"protocolVersion": version, **about})
            case {"method": "tools/list"}:
                respond(request, result={"tools": [CHARGE]})
            case {"method": "tools/call", "params": {"arguments": arguments}}:
                print(json.dumps({"arguments": arguments}), file=ledger, flush=True)
                threading.Timer(CALL_SECONDS, finish_charge, [request]).start()
            case {"method": "ping"}:
                respond(request, result={})
            case {"method": _, "id": _}:
                respond(request, error={"code": -32601, "message": "Method not found"})


if __name__ == "__main__":
    most = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
    resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))  # the daemon's full disk is not this server's
    with Path(sys.argv[1]).open("a") as file:
        serve(file)
