import threading

import anyio
import pytest

from adapters.on_demand import unload_idle
from adapters.threads import in_thread
from adapters.voice.queue import MAX_IN_MEMORY, MAX_WAITING, MAX_WAITING_PER_SENDER, VoiceQueue
from adapters.voice.transcript import AudioError, Transcript


class Scribe:
    """A transcriber for which a note has one piece for each of its bytes."""

    def __init__(self):
        self.may_work = threading.Event()
        self.fetched = []
        self.finished = []
        self.queue = VoiceQueue(lambda: self)

    def steps(self, audio, hints):
        assert self.may_work.wait(30)
        yield from [None] * (len(audio) - 1)
        yield Transcript(audio.decode(), "en", len(audio))

    async def send(self, sender, note):
        async def fetch():
            self.fetched.append(note)
            return note.encode()

        self.finished.append((await self.queue.transcribe(sender, fetch)).text)

    async def queue_up(self, group, notes):
        for sender, note in notes:
            group.start_soon(self.send, sender, note)
        await anyio.wait_all_tasks_blocked()


@pytest.fixture
def scribe():
    scribe = Scribe()
    yield scribe
    scribe.may_work.set()


async def one_byte():
    return b"a"


async def test_one_senders_many_notes_keep_their_order_and_let_others_in(scribe):
    async with anyio.create_task_group() as group:
        await scribe.queue_up(group, [("amy", "1"), ("amy", "2"), ("amy", "3"), ("bob", "b"), ("cy", "c")])
        scribe.may_work.set()

    assert scribe.finished == ["1", "b", "c", "2", "3"]


async def test_a_short_note_overtakes_a_long_one(scribe):
    async with anyio.create_task_group() as group:
        await scribe.queue_up(group, [("amy", "a long note"), ("bob", "hi")])
        scribe.may_work.set()

    assert scribe.finished == ["hi", "a long note"]


async def test_a_full_queue_refuses_holds_little_audio_and_recovers(scribe):
    async with anyio.create_task_group() as group:
        await scribe.queue_up(group, [(f"sender {number}", "a") for number in range(MAX_WAITING)])

        assert len(scribe.fetched) == MAX_IN_MEMORY
        with pytest.raises(AudioError, match=f"{MAX_WAITING} voice notes are already waiting"):
            await scribe.send("late", "b")
        group.cancel_scope.cancel()

    scribe.may_work.set()
    await scribe.send("late", "b")
    assert scribe.finished == ["b"]


async def test_one_sender_cannot_fill_the_queue(scribe):
    async with anyio.create_task_group() as group:
        await scribe.queue_up(group, [("amy", "a")] * MAX_WAITING_PER_SENDER)

        with pytest.raises(AudioError, match="of your voice notes"):
            await scribe.send("amy", "a")
        scribe.may_work.set()
        await scribe.send("bob", "b")

    assert "b" in scribe.finished


async def test_a_failed_load_is_tried_again_and_a_good_one_is_kept(scribe):
    scribe.may_work.set()
    outcomes = [LookupError("offline"), scribe]

    def load():
        if isinstance(outcome := outcomes.pop(0), Exception):
            raise outcome
        return outcome

    queue = VoiceQueue(load)

    with pytest.raises(LookupError, match="offline"):
        await queue.transcribe("amy", one_byte)
    assert [(await queue.transcribe("amy", one_byte)).text for _ in range(2)] == ["a", "a"]


async def test_a_load_outlives_the_caller_that_was_cancelled(scribe):
    loads = []

    def load():
        loads.append(scribe.may_work.wait(30))
        return scribe

    queue = VoiceQueue(load)
    async with anyio.create_task_group() as group:
        group.start_soon(queue.transcribe, "amy", one_byte)
        await anyio.wait_all_tasks_blocked()
        group.cancel_scope.cancel()
    async with anyio.create_task_group() as group:
        group.start_soon(queue.transcribe, "bob", one_byte)
        await anyio.wait_all_tasks_blocked()
        scribe.may_work.set()

    assert loads == [True]


async def test_the_model_is_unloaded_only_when_it_has_been_idle(scribe, monkeypatch):
    scribe.may_work.set()
    loads = []
    queue = VoiceQueue(lambda: loads.append(1) or scribe)

    await queue.transcribe("amy", one_byte)
    await in_thread(unload_idle)
    monkeypatch.setattr("adapters.on_demand.IDLE_SECONDS", 0)
    async with queue.transcriber():
        await in_thread(unload_idle)
    await queue.transcribe("amy", one_byte)
    assert len(loads) == 1

    await in_thread(unload_idle)
    await queue.transcribe("amy", one_byte)
    assert len(loads) == 2
