"""Measures what a message costs in a chat that hides many values, against one that hides few.

    python -m benchmarks.known_values [--few 100] [--many 100000] [--messages 400]

Both chats hold addresses, phone numbers, SSNs and passwords in equal parts, each in a database of its own. A message
is screened and its values are stored in one transaction, as at admission. The chats take turns, so that a busy machine
slows both alike. The status is 1 if a repeated value is not hidden.
"""

import argparse
import random
import string
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from gates.pipeline import Pipeline
from gates.redaction.detector import Detector
from gates.redaction.finding import Finding
from gates.sample import Sample
from gates.settings import GateSettings
from gates.verdict import Facts
from gateway.store.database import Store

SETTINGS = GateSettings()
ADDRESS = Sample(text="", chat_id="C1").message().address
KINDS = ("EMAIL_ADDRESS", "PHONE_NUMBER", "US_SSN", "SECRET")
PLAIN = "Could you check whether the 3 reports for week 42 are ready before the meeting on Friday afternoon?"


def invent(kind, chance):
    def letters(low, high, alphabet=string.ascii_lowercase):
        return "".join(chance.choices(alphabet, k=chance.randint(low, high)))

    if kind == "EMAIL_ADDRESS":
        return f"{letters(3, 8)}.{letters(3, 10)}{letters(0, 2, string.digits)}@{letters(4, 9)}.com"
    if kind == "PHONE_NUMBER":
        return f"+1{chance.randrange(2_000_000_000, 10**10)}"
    if kind == "US_SSN":
        return str(chance.randrange(10**8, 9 * 10**8))
    return f"{letters(7, 16, string.ascii_letters + string.digits)}!{chance.randrange(10)}"


def fill(store, count):
    """Returns the values of which only a hash is kept."""
    chance = random.Random(1)
    findings = [
        Finding(type=kind, start=0, end=0, value=invent(kind, chance), treatment=SETTINGS.redact.treatment(kind))
        for kind in KINDS * (count // len(KINDS))
    ]
    with store.transaction() as tx:
        tx.vault.numbered(ADDRESS, lambda numbering: [numbering("U1")(each, each.value) for each in findings])
    return [each.value for each in findings if each.treatment == "hide"]


def screen(store, pipeline, text):
    """Returns the CPU time, and what the model would read."""
    began = time.thread_time()
    with store.transaction(durable=False) as tx:
        facts = Facts(known=tx.vault.known(ADDRESS))
        marked = pipeline.screen(Sample(text=text, chat_id="C1").message(), facts, "unowned_message").text
        read = tx.vault.numbered(ADDRESS, lambda numbering: marked.fill(numbering("U1")))
    return time.thread_time() - began, read


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--few", type=int, default=100)
    parser.add_argument("--many", type=int, default=100_000)
    parser.add_argument("--messages", type=int, default=400)
    options = parser.parse_args()
    pipeline = Pipeline(SETTINGS, Detector(SETTINGS.redact), {}, {})
    counts = (options.few, options.many // 10, options.many)
    texts = {
        "no value": lambda values, number: PLAIN,
        "a known value": lambda values, number: f"{PLAIN} It says x={values[number % len(values)]}",
        "a new value": lambda values, number: f"{PLAIN} Ask new{number}@example.com",
    }
    leaks = 0
    with ExitStack() as stack:
        stores = [stack.enter_context(Store(Path(stack.enter_context(TemporaryDirectory())))) for _ in counts]
        hidden = [fill(store, count) for store, count in zip(stores, counts, strict=True)]
        for label, text_for in texts.items():
            seconds = [[] for _ in counts]
            for number in range(options.messages):
                for store, values, times in zip(stores, hidden, seconds, strict=True):
                    took, read = screen(store, pipeline, text_for(values, number))
                    times.append(took)
                    leaks += values[number % len(values)] in read
            medians = [median(times) for times in seconds]
            figures = ", ".join(f"{1000 * each:.2f} ms at {n:,}" for each, n in zip(medians, counts, strict=True))
            print(f"{label}: {figures}; most against fewest: {medians[-1] / medians[0]:.2f}")
    print(f"repeated values that were not hidden: {leaks}")
    return 1 if leaks else 0


if __name__ == "__main__":
    raise SystemExit(main())
