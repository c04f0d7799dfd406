"""Runs the daemon against llama.cpp's real server, and says for each case whether it behaved.

    python -m benchmarks.llama_server LLAMA_SERVER MODEL.gguf [CASE...]

The model must call tools and read no pictures: `benchmarks.llama_server.convert` makes one. The server gets one thread,
no randomness and a small context window. The chat platform is the tests' fake. The status is 1 if a case fails.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import aiohttp
import anyio

import tests.conftest  # noqa: F401 - keeps the real tokens of whoever runs this from the daemon
from benchmarks.llama_server.cases import CASES, CONTEXT_TOKENS, Bot
from tests.gateway.world import World
from tests.platforms.loopback import spare_port

KEY = "the-servers-own-key"


@asynccontextmanager
async def llama_server(program, model, log):
    """Yields its address once the model is loaded."""
    port = spare_port()
    options = f"--host 127.0.0.1 --port {port} --api-key {KEY} --offline --threads 1 --parallel 1 --temp 0"
    command = [program, "--model", model, "--ctx-size", str(CONTEXT_TOKENS), *options.split()]
    async with await anyio.open_process(command, stdout=log, stderr=subprocess.STDOUT) as server:
        try:
            while not await is_healthy(f"http://127.0.0.1:{port}"):
                if server.returncode is not None:
                    log.seek(0)
                    sys.exit(f"llama-server stopped:\n{log.read().decode()}")
                await anyio.sleep(0.5)
            yield f"http://127.0.0.1:{port}"
        finally:
            with suppress(ProcessLookupError):
                server.kill()


async def is_healthy(url):
    with suppress(aiohttp.ClientError):
        async with aiohttp.request("GET", f"{url}/health") as response:
            return response.status == 200
    return False


async def passes(case, url):
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        async with World(Path(folder)) as world:
            world.model_keys = {"name": "openai-chat:local", "base_url": f"{url}/v1", "api_key": KEY}
            bot = Bot(world, await world.add("discord"))
            passed, seen = await case(bot)
    print(f"{'ok' if passed else 'FAILED':<7}{case.__name__} ({time.monotonic() - began:.0f} s): {seen}", flush=True)
    return passed


async def main(options):
    with tempfile.TemporaryFile() as log:
        async with llama_server(options.server, options.model, log) as url:
            results = [await passes(CASES[name], url) for name in options.cases or CASES]
    return int(not all(results))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("server")
    parser.add_argument("model")
    parser.add_argument("cases", nargs="*", help=f"Of: {', '.join(CASES)}. Default: all.")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"there is no case {', '.join(unknown)}")
    sys.exit(anyio.run(main, arguments))
