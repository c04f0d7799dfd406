"""The child process of `child.py`. It reads one job from standard input, and prints the outcome as JSON."""

import base64
import json
import pickle
import pkgutil
import resource
import sys
from contextlib import redirect_stdout, suppress

from adapters.files.contents import FileError

MAX_THREADS = 4
"""The most that `adapters.threads.model_threads` allows OCR. That module is too slow to import for every job."""


def limit_this_process(seconds: int, megabytes: int) -> None:
    # The CPU limit ends it even if the daemon was killed, and a core dump would put the file on disk.
    limits = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_CPU: seconds * MAX_THREADS,
        resource.RLIMIT_DATA: megabytes * 2**20,
    }
    for kind, value in limits.items():
        with suppress(ValueError, OSError):  # it is lower already, or this system has no such limit
            resource.setrlimit(kind, (value, value))


def outcome() -> object:
    try:
        job, arguments = pickle.load(sys.stdin.buffer)
        with redirect_stdout(sys.stderr):
            return [pkgutil.resolve_name(job)(*arguments)]
    except FileError as error:
        return {"refusal": str(error)}
    except MemoryError:
        return {"refusal": ""}
    except Exception as error:  # its message may quote the file
        return {"crash": type(error).__name__}


def _as_json(value: object) -> object:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else vars(value)


if __name__ == "__main__":
    limit_this_process(int(sys.argv[1]), int(sys.argv[2]))
    # A font's table can yield half a surrogate pair, which cannot be stored.
    sys.stdout.buffer.write(json.dumps(outcome(), default=_as_json, ensure_ascii=False).encode(errors="replace"))
