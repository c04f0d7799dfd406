"""Compares the default gates with a stock Presidio analyzer, and the cost of long messages with shorter ones.

    python benchmarks/detection.py --spacy-model FOLDER [--messages FILE]

FOLDER holds spaCy's en_core_web_lg; docs/benchmarks.md says how to get it. FILE has one {"text": ...} a line.
Times are CPU times. The status is 1 if a target is missed.
"""

import argparse
import json
import os
import random
import string
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean

os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""  # Or the stock analyzer downloads a list.

from presidio_analyzer import AnalyzerEngine
from presidio_analyzer.nlp_engine import SpacyNlpEngine

from gates.sample import Sample
from gateway.admin.dry_run import try_message
from gateway.config.load import load_config
from gateway.runtime.gates import build_pipeline

CHEAPER_BY = 30
LONGER_BY = 15
ENDING = " amy@example.com a@ 1234567 password dot x\n://"
"""It gets a text past the checks that would skip a recognizer, and its address has the text searched for repeats."""
MESSAGES = [
    "morning all, is the staging deploy still stuck?",
    "can you summarise yesterday's thread about the billing migration and list what is still open",
    "thanks!",
    "upgrade to 3.11.4 first, then run `make test` again",
    "see https://example.com/team/repo/pull/4821#discussion_r1712345678",
    "2026-12-25 09:30:01 worker[4182] ERROR timed out after 30000 ms",
    "Send the report to amy@example.com on Friday",
    "I can't log in, it says that my password has expired",
    "明天下午三點開會，請先看一下報告",
    "call me on 415-555-0121 if it breaks again",
]
REPEATED = [
    "a", "1", " ", "\n", "@", "%", "\\", "(", "+", "-", '"', "中", "é", "\u200b", "a\u0301", "\u0301", "１", "\ufdfa",
    "1 ", "1-", "1.", "1,", "0 ", "00 ", "+1 ", "(1)", "1234 ", "0912 ", "a.", "a@", "a@a.", "a-", "a_", "a ", "DE89 ",
    "%41", "\\u0041", "&#65;", "://", "a://a:", "a [at] ", " at ", " dot ", "a at a dot ", "one ", "一", "call 1 ",
    "password ", "password=", "password is ", 'password="', "token:", "Bearer ", "mysql ", "phone,ssn\n", "[SECRET_1]",
    "eyJ", "-eyJa", "-M", "sk-", "-sk-ant-", "AKIA", "-----BEGIN " + "PRIVATE KEY-----", "curl ", "api_key ",
    "amy@example.com ", "415-555-0121 ", "4111 1111 1111 1111 ", "536-22-8726 ", "password=hunter22 ",
    'curl -H "Authorization: Bearer ' + "ab12cd34ef56gh78" + '" ', "kind: secret\ndata:\n  a: YWJjZGVmZ2hpamts\n",
    "Mr ", "Anna ", "Aa ", "A. ", "customer Anna Schmidt ", "Amy Lee amy@example.com ", "name:", "name: Anna\n",
    "name,", "name: [", "name:\n- a", '"name":"', "name|", "address: ", "address is ", "1 Main St ", "Weg 1 ", "Apt 1 ",
    "born ", "born 1.1.1990 ", "ein", "passport ", "passport 1", "bank account ", "王", "王先生", "收件人",
    "路1号", "1楼", "区1-1", "様",
]  # fmt: skip


def long_texts(messages: list[str]) -> dict[str, str]:
    """Each has 100,000 characters."""
    chance = random.Random(1)

    def drawn(make: Callable[[], str]) -> str:
        return "".join(make() for _ in range(10_000))

    def word() -> str:
        return "".join(chance.choices(string.ascii_lowercase, k=chance.randrange(4, 9))).title()

    texts = {
        "ordinary chat": "\n".join(chance.choices(messages, k=10_000)),
        "random digits and spaces": "".join(chance.choices(string.digits + "  ", k=100_000)),
        "random Base64": "".join(chance.choices(string.ascii_letters + string.digits + "+/", k=100_000)),
        "random ASCII": "".join(chance.choices(string.printable, k=100_000)),
        "random Unicode": "".join(map(chr, chance.choices(range(0x20, 0xD000), k=100_000))),
        "distinct addresses": drawn(lambda: f"u{chance.randrange(10**6)}@example.com "),
        "distinct phones": drawn(lambda: f"0{chance.randrange(10**3)}-{chance.randrange(10**6)}, "),
        "distinct keys": drawn(lambda: f"glpat-{''.join(chance.choices(string.ascii_letters, k=20))} "),
        "distinct people": drawn(lambda: f"Mr {word()} {word()} of {chance.randrange(999)} {word()} Road. "),
        "a table of people": "name,address,dob\n" + drawn(lambda: f"{word()} {word()},4 {word()} Road,1.2.1990\n"),
        "a table": "name,phone\n" + drawn(lambda: f"Amy,{chance.randrange(10**10)}\n"),
    }
    texts |= {ascii(unit): unit * 100_000 for unit in REPEATED}
    return {name: text[: 100_000 - len(ENDING)] + ENDING for name, text in texts.items()}


def default_gates() -> Callable[..., object]:
    """As `gatehouse check` builds and runs them."""
    with tempfile.TemporaryDirectory() as folder:
        (empty := Path(folder, "gatehouse.toml")).touch()
        pipeline = build_pipeline(load_config(empty))

    def screen(text: str, voice: bool = False) -> None:
        trial = try_message(pipeline, Sample(text=text, voice=voice))
        # A message that is held or dropped would be quick for the wrong reason.
        assert trial.text is not None, trial.decision

    return screen


def seconds(work: Callable[[str], object], texts: list[str], rounds: int) -> float:
    """For one text, in the best round."""
    times = []
    for _ in range(rounds):
        started = time.process_time()
        for text in texts:
            work(text)
        times.append((time.process_time() - started) / len(texts))
    return min(times)


def compare(screen: Callable[[str], object], messages: list[str], model: str) -> bool:
    engine = SpacyNlpEngine(models=[{"lang_code": "en", "model_name": model}])
    stock = seconds(partial(AnalyzerEngine(nlp_engine=engine).analyze, language="en"), messages, rounds=2)
    ours = seconds(screen, messages, rounds=2)
    print(f"{len(messages)} messages: stock Presidio {stock * 1e3:.2f} ms, the gates {ours * 1e3:.3f} ms each")
    print(f"{stock / ours:.0f} times cheaper (target: {CHEAPER_BY} or more)")
    return stock / ours >= CHEAPER_BY


def short_and_long(work: Callable[[str], object], text: str) -> tuple[float, float]:
    """Mean times, taken in turns, so that a busy machine slows both alike."""
    short = [text[: 10_000 - len(ENDING)] + ENDING] * 2
    shorts = [seconds(work, short, rounds=1)]
    longs = list[float]()
    while sum(longs) < 0.3:
        longs.append(seconds(work, [text], rounds=1))
        shorts.append(seconds(work, short, rounds=1))
    return fmean(shorts), fmean(longs)


def scale(screen: Callable[..., object], messages: list[str]) -> bool:
    rows = []
    for name, text in long_texts(messages).items():
        for voice in (False, True):
            short, long = short_and_long(partial(screen, voice=voice), text)
            rows.append((long / short, long))
            times = f"{short * 1e3:9.1f} ms{long * 1e3:9.1f} ms{long / short:6.1f}x"
            print(f"{name[:32]:34}{'voice' if voice else 'typed'}{times}")
    worst = max(ratio for ratio, _ in rows)
    print(f"100,000 against 10,000 characters: at worst {worst:.1f} times (target: {LONGER_BY} or less)")
    print(f"slowest of {len(rows)}: {max(long for _, long in rows):.2f} s")
    return worst <= LONGER_BY


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--spacy-model", type=Path, metavar="FOLDER", help="without it, the comparison is left out")
    parser.add_argument(
        "--messages", type=Path, metavar="FILE", help="1,000 are drawn from it (default: a few built in)"
    )
    arguments = parser.parse_args()
    if arguments.spacy_model and not (arguments.spacy_model / "config.cfg").is_file():
        parser.error("--spacy-model must be the folder that holds the model's config.cfg")
    messages = MESSAGES
    if arguments.messages:
        messages = [json.loads(line)["text"] for line in arguments.messages.read_bytes().splitlines() if line.strip()]
    messages = random.Random(1).choices(messages, k=1000)
    screen = default_gates()
    cheap = compare(screen, messages, str(arguments.spacy_model)) if arguments.spacy_model else True
    linear = scale(screen, messages)
    return 0 if linear and cheap else 1


if __name__ == "__main__":
    sys.exit(main())
