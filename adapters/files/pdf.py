"""Runs as a child process. Reads a PDF from standard input, and prints its pages' text or the fault as JSON."""

import io
import json
import sys
from contextlib import suppress

from pypdf import PdfReader
from pypdf.errors import FileNotDecryptedError, LimitReachedError


def limit_this_process(seconds: int, memory: int) -> None:
    if sys.platform == "win32":
        return
    import resource

    # The CPU limit ends it even if the daemon was killed, and a core dump would put the file on disk.
    for kind, value in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_CPU, seconds), (resource.RLIMIT_DATA, memory)):
        with suppress(ValueError, OSError):  # it is lower already, or this system has no such limit
            resource.setrlimit(kind, (value, value))


def extract(content: bytes, max_pages: int, max_characters: int) -> dict[str, object]:
    try:
        # It tries the empty password, which opens a file that only restricts printing or editing.
        reader = PdfReader(io.BytesIO(content))
        if len(reader.pages) > max_pages:
            return {"fault": "pages"}
        pages = []
        room = max_characters + 1  # one more than fits, so that the caller refuses the file
        for page in reader.pages:
            # A font's table can yield NUL and lone surrogates, which cannot be stored.
            text = page.extract_text().replace("\0", "").strip()
            pages.append(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")[:room])
            if not (room := room - len(pages[-1])):
                break
        return {"pages": pages}
    except FileNotDecryptedError:
        return {"fault": "encrypted"}
    except (LimitReachedError, MemoryError):
        return {"fault": "complex"}
    except Exception:  # a damaged file can raise anything
        return {"fault": "corrupt"}


if __name__ == "__main__":
    max_pages, max_characters, seconds, memory = map(int, sys.argv[1:])
    limit_this_process(seconds, memory)
    json.dump(extract(sys.stdin.buffer.read(), max_pages, max_characters), sys.stdout)
