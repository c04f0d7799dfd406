"""Measures a search of many passages against one of few, and the latency of chat while documents are indexed.

    python -m benchmarks.knowledge search [--few 10000] [--many 100000] [--postgres]
    python -m benchmarks.knowledge indexing [--documents 150]

`search` fills two indexes with invented passages, whose words follow Zipf's law and whose vectors are random, since
embedding them would take an hour. The searches are the real ones, with the model, and the two indexes take turns.
`indexing` runs the real daemon and model against the tests' fakes. The status is 1 if a ratio is past its limit.
"""

import argparse
import itertools
import random
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median, quantiles

import anyio
import numpy as np
from pydantic import SecretStr

import tests.conftest  # noqa: F401 - keeps the real tokens of whoever runs this from the daemon
from gateway.domain.documents import Passage, PreparedDocument
from gateway.knowledge.embedder import load_embedder
from gateway.knowledge.search import DocumentSearch
from gateway.knowledge.settings import SearchSettings
from gateway.store.database import Store
from gateway.store.documents import term_of
from tests.gateway.world import World
from tests.platforms.platform import AMY
from tests.platforms.postgres import PostgresServer

MODEL = SearchSettings().model
WORDS = ["".join(each) for each in itertools.product(["ba", "ke", "li", "mo", "nu", "ra", "te", "vi"], repeat=5)]
FREQUENCIES = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
PASSAGES_EACH = 20
SEARCHES = 60
IDLE_TEXTS = 40
PROSE = "Staff who travel for work keep their receipts, and hand them to the finance team by the end of the month."
NUMBERS = itertools.count()


def invent(chance, count):
    return chance.choices(WORDS, cum_weights=FREQUENCIES, k=count)


def fill(store, count):
    chance = random.Random(1)
    numbers = np.random.default_rng(1)
    width = load_embedder(MODEL).embed(["a"]).shape[1]
    terms = {word: term_of(store.keys, "all", word) for word in WORDS}
    sealed = store.keys.encrypt(b'{"text": "%s"}' % (PROSE * 7).encode())
    with store.transaction() as tx:
        tx.documents.note_scan("all", count // PASSAGES_EACH, "")
        for number in range(count // PASSAGES_EACH):
            document_id = tx.documents.begin("all", f"{number}.md", "Title", "")
            words = (" ".join({terms[word] for word in invent(chance, 100)}) for _ in range(PASSAGES_EACH))
            rows = [{"position": at, "terms": each, "sealed": sealed} for at, each in enumerate(words)]
            tx.documents.add_passages(document_id, rows)
            vectors = numbers.integers(-127, 127, (PASSAGES_EACH, width), dtype=np.int8).tobytes()
            document = PreparedDocument(passages=[Passage(text="")] * PASSAGES_EACH, vectors=vectors)
            tx.documents.finish("all", document_id, "1", document)
    if store.shared:
        with store.backend.begin() as db:
            db.exec_driver_sql("ANALYZE")  # as autovacuum does soon after


async def search(folder, arguments):
    sizes = (arguments.few, arguments.many)
    chance = random.Random(2)
    seconds = {size: [] for size in sizes}
    with ExitStack() as stack:
        searches = {}
        server = arguments.postgres and stack.enter_context(PostgresServer())
        for size in sizes:
            url = server.new_database() if server else None
            fill(store := stack.enter_context(Store(folder / str(size), url and SecretStr(url))), size)
            searches[size] = DocumentSearch(store, MODEL)
        for _ in range(SEARCHES + 1):
            query = " ".join(invent(chance, 6))
            for size in sizes:
                started = time.perf_counter()
                if len(await searches[size].search(query, ["all"], 6)) != 6:
                    raise SystemExit("A search found too little.")
                seconds[size].append(time.perf_counter() - started)
    for size, (first, *later) in seconds.items():
        figures = {"median": median(later), "quickest": min(later), "first, which loads the vectors": first}
        print(f"{size:,} passages:", "; ".join(f"{name} {each * 1000:.0f} ms" for name, each in figures.items()))
    ratio = median(seconds[arguments.many][1:]) / median(seconds[arguments.few][1:])
    print(f"{ratio:.2f} times; the limit is 3")
    return ratio <= 3


async def latency(telegram):
    await anyio.sleep(0.1)
    word = f"ping{next(NUMBERS)}x"
    started = time.monotonic()
    post = await telegram.reply(await telegram.say(AMY, f"Tell amy@example.com {word}"), word)
    return post.versions[0][0] - started


async def indexing(folder, arguments):
    (handbook := folder / "handbook").mkdir()
    # Without history, a late text costs as much as an early one.
    config = 'gates.rate.per_minute = 0\nturns.history_characters = 0\nknowledge.handbook.path = "handbook"'
    async with World(folder) as world:
        telegram = await world.add("telegram")
        async with world.process(config):
            await latency(telegram)
            idle = [await latency(telegram) for _ in range(IDLE_TEXTS)]
            (staged := folder / "staged").mkdir()
            for number in range(arguments.documents):
                (staged / f"{number}.md").write_text(f"# Policy {number}\n\n" + f"{PROSE * 7}\n\n" * 5)
            staged.rename(handbook / "policies")
            await world.logged("new or changed documents")
            started = time.monotonic()
            busy = []
            while not any("index is up to date" in line for line in world.log):
                busy.append(await latency(telegram))
            print(f"{arguments.documents * 5:,} passages were indexed in {time.monotonic() - started:.0f} s.")
            idle += [await latency(telegram) for _ in range(IDLE_TEXTS)]  # on both sides, in case the load drifts
    for name, measure in (("median", median), ("p95", lambda each: quantiles(each, n=20)[-1])):
        before = measure(idle)
        during = measure(busy)
        print(f"{name}: {before * 1000:.0f} ms idle, {during * 1000:.0f} ms meanwhile: {during / before:.2f} times")
    return median(busy) < 2 * median(idle)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["search", "indexing"])
    parser.add_argument("--few", type=int, default=10_000)
    parser.add_argument("--many", type=int, default=100_000)
    parser.add_argument("--postgres", action="store_true", help="on a server of its own, in place of SQLite")
    parser.add_argument("--documents", type=int, default=150)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        raise SystemExit(not anyio.run({"search": search, "indexing": indexing}[given.what], Path(scratch), given))
