"""Runs a job on a file in a child process, which can be killed, holds none of our secrets, and frees its memory."""

import json
import pickle
import subprocess
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import anyio
from anyio.lowlevel import RunVar
from pydantic import ConfigDict, TypeAdapter

from adapters.files.contents import TOO_COMPLEX, FileError, UnreadableFileError
from adapters.processes import python_output

Result = TypeVar("Result")
AT_ONCE = 2
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}  # each thread's buffers would count against the memory
_LIMITERS: RunVar[dict[str, anyio.CapacityLimiter]] = RunVar("file_jobs")


@dataclass(frozen=True, kw_only=True)
class Limits:
    queue: str
    """`AT_ONCE` jobs of each queue run at a time, so that a query does not wait behind a long scan."""
    seconds: int
    megabytes: int
    exceeded: str = TOO_COMPLEX
    error: type[FileError] = UnreadableFileError


async def run_in_child(job: str, returns: type[Result], limits: Limits, *arguments: object) -> Result:
    """`job` is `module:function`, so that only the child imports its libraries. Raises `limits.error`."""
    worker = ("adapters.files.worker", str(limits.seconds), str(limits.megabytes))
    request = pickle.dumps((job, arguments))
    async with _limiter(limits.queue):
        try:
            with anyio.fail_after(limits.seconds):
                output = await python_output(*worker, given=request, variables=_ONE_THREAD)
        except (TimeoutError, subprocess.CalledProcessError):
            raise limits.error(limits.exceeded) from None
    return await anyio.to_thread.run_sync(_result, output, returns, limits)


def _result(output: bytes, returns: type[Result], limits: Limits) -> Result:
    """The answer is JSON and not a pickle, since a hostile file may have taken over the child."""
    if output.startswith(b"["):
        result: Result = _parser(returns).validate_json(output)[0]  # type: ignore[arg-type]
        return result
    answer = json.loads(output)
    if "crash" in answer:
        raise RuntimeError(f"a job on a file failed with {answer['crash']}")
    raise limits.error(answer["refusal"] or limits.exceeded)


@cache
def _parser(returns: Any) -> TypeAdapter[Any]:
    return TypeAdapter(tuple[returns], config=ConfigDict(val_json_bytes="base64"))


def _limiter(queue: str) -> anyio.CapacityLimiter:
    if (limiters := _LIMITERS.get(None)) is None:
        limiters = {}
        _LIMITERS.set(limiters)
    return limiters.setdefault(queue, anyio.CapacityLimiter(AT_ONCE))
