"""An admin who releases whatever is held, with the real command, and keeps adding to the team's documents."""

import itertools
import string
import time

import anyio

from benchmarks.faults import planted
from benchmarks.faults.traffic import NUMBER

HELD = "SELECT verdicts.id, verdicts.envelope FROM verdicts JOIN inbox USING (id) WHERE inbox.state = 'held'"
INDEXED = "SELECT count(*) FROM documents WHERE version <> '' AND passages > 0"


class Admin:
    def __init__(self, testbed):
        self._testbed = testbed
        self.released_at = {}
        """By message: when the first attempt began to release it or its answer."""
        self.code_words = []
        self._new_words = (f"codeword{''.join(each)}" for each in itertools.product(string.ascii_lowercase, repeat=3))

    async def keep_releasing(self, seconds):
        """What fails during an outage is still held at the next look."""
        while True:
            await anyio.sleep(seconds)
            if held := dict(await self._testbed.rows_if_up(HELD)):
                for number in NUMBER.findall(" ".join(held.values()).replace("\\n", " ")):
                    self.released_at.setdefault(int(number), time.monotonic())
                await self._testbed.daemons[0].command("held", "release", *map(str, held))

    def add_document(self):
        """It has every planted value, and far below gives each again in its other spellings."""
        self.code_words.append(word := next(self._new_words))
        introductions = "\n\n".join(f"{each.introduction}." for each in planted.VALUES)
        repetitions = "\n\n".join(f"{each.repetition} ({word})" for each in planted.VALUES)
        filler = "\n\n".join(["Orders are packed on the day on which they arrive, and leave the next morning."] * 30)
        text = f"# The customer's details\n\n{word}\n\n{introductions}\n\n{filler}\n\n## Later\n\n{repetitions}\n"
        (self._testbed.documents / f"note-{len(self.code_words)}.md").write_text(text)

    def is_all_indexed(self):
        return self._testbed.rows(INDEXED) == [(len(self.code_words),)]
