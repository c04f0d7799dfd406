"""Resident memory before each local model is used, while it is loaded, and once it has been idle.

    python -m benchmarks.models_memory [MODEL ...]

Each model has a process of its own, and is used and unloaded twice, to show that nothing builds up. Figures include
child processes. The status is 1 if unloading returns less than half of what a use took, libraries included.
"""

import argparse
import subprocess
import sys
import threading
from collections.abc import Awaitable, Callable
from functools import partial

import anyio
import psutil

from adapters import on_demand
from adapters.threads import in_thread

Use = Callable[[], Awaitable[object]]
TEXT = "Please ask Maria Lindqvist whether the report for the board is ready by Friday. "


def speech() -> Use:
    from adapters.voice.queue import VoiceQueue
    from adapters.voice.settings import VoiceSettings
    from gateway.weights.whisper import whisper_folder
    from tests.speech import speak

    def load():
        from adapters.voice.transcriber import Transcriber

        return Transcriber(whisper_folder(VoiceSettings().model), VoiceSettings())

    note = speak(TEXT)
    return partial(VoiceQueue(load).transcribe, "someone", partial(in_thread, bytes, note))


def ocr() -> Use:
    from adapters.files.read import read_file
    from tests.documents import saved, screenshot

    return partial(read_file, saved(screenshot(TEXT)), max_characters=1000)


def search() -> Use:
    from gateway.knowledge.settings import SearchSettings

    def embed() -> None:
        from gateway.knowledge.embedder import load_embedder

        load_embedder(SearchSettings().model).embed([TEXT * 5] * 8)

    return partial(in_thread, embed)


def names() -> Use:
    from gates.redaction.detector import Detector
    from gates.redaction.settings import RedactSettings
    from gateway.weights.names import names_folder

    settings = RedactSettings(names=True)
    return partial(in_thread, Detector(settings, names_folder(settings.names_model)).find, TEXT * 5)


def chat() -> Use:
    from pydantic_ai.direct import model_request
    from pydantic_ai.messages import ModelRequest

    from gateway.agent.local import LocalModel
    from gateway.agent.settings import FIRST_RUN_MODEL, LOCAL
    from gateway.weights.chat import chat_folder

    question = [ModelRequest.user_text_prompt(TEXT)]
    model = LocalModel(chat_folder(FIRST_RUN_MODEL.removeprefix(LOCAL)))
    return partial(model_request, model, question, model_settings={"max_tokens": 10})


MODELS: dict[str, Callable[[], Use]] = {
    "speech": speech,
    "ocr": ocr,
    "search": search,
    "names": names,
    "chat": chat,
}


def megabytes() -> int:
    total = (own := psutil.Process()).memory_info().rss
    for child in own.children(recursive=True):
        try:
            total += child.memory_info().rss
        except psutil.NoSuchProcess:
            continue
    return total // 2**20


async def most_during(use: Use) -> int:
    done = threading.Event()
    samples = []

    def sample() -> None:
        while not done.wait(0.05):
            samples.append(megabytes())

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(in_thread, sample)
        try:
            await use()
        finally:
            done.set()
    return max([*samples, megabytes()])


async def measure(name: str, use: Use) -> bool:
    on_demand.IDLE_SECONDS = 0
    figures = [megabytes()]
    for _ in range(2):
        figures.append(await most_during(use))
        await in_thread(on_demand.unload_idle)
        figures.append(megabytes())
    print(f"{name:<14}" + "".join(f"{each:>12}" for each in figures))
    before, *_, in_use, idle = figures
    return idle - before <= (in_use - before) / 2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=f"of {', '.join(MODELS)}; by default all")
    parser.add_argument("--here", choices=MODELS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.here:
        return 0 if anyio.run(measure, arguments.here, MODELS[arguments.here]()) else 1
    print(f"{'MB':<14}" + "".join(f"{each:>12}" for each in ("before", "in use", "idle", "in use", "idle")), flush=True)
    command = [sys.executable, "-m", "benchmarks.models_memory", "--here"]
    statuses = [subprocess.call([*command, name]) for name in arguments.models or MODELS]
    return int(any(statuses))


if __name__ == "__main__":
    sys.exit(main())
