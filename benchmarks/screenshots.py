"""Measures how many values planted in drawn screenshots are hidden, in the text and in the masked picture.

    python -m benchmarks.screenshots [--count 200] [--seconds 0] [--keep FOLDER]

The set is seeded, and goes round four looks: light, dark, small type, and JPEG. A value counts as hidden only if no six
of its letters and digits in a row are left, neither in the redacted text nor in a second OCR pass over the masked
picture. `--seconds` ends the run early, and the count says how far it came. The status is 1 below 97%.
"""

import argparse
import random
import re
import string
import time
from collections import Counter
from pathlib import Path

from adapters.files.parsing import parse_file
from adapters.files.pictures import painted
from gates.pipeline import Pipeline
from gates.redaction.detector import Detector
from gates.redaction.marked import counting
from gates.redaction.recognizers.cards import passes_luhn
from gates.sample import Sample
from gates.settings import GateSettings
from gates.verdict import Facts
from gateway.inbound.file_presenting import covers
from tests.documents import saved, screenshot

TARGET = 0.97
RUN = 6
LOOKS = {
    "light": {"size": 18},
    "dark": {"size": 17, "ink": "#d4d4d4", "paper": "#1e1e1e"},
    "small type": {"size": 11},
    "JPEG": {"size": 16, "ink": "#333333", "paper": "#f3f1ea"},
}
FONTS = ("DejaVuSans", "DejaVuSansMono", "DejaVuSerif", "STIXGeneral")
FILLER = ("Order 4471 was shipped", "Status: waiting for review", "Thanks, see you on Friday", "Total due: 218.40")
WORDINGS = {
    "address": ("Write to {} today", "From: {}", "Email\t{}"),
    "phone": ("Call me on {}", "Phone: {}", "Mobile\t{}"),
    "card": ("Paid with {}", "Card number: {}", "Card\t{}"),
    "SSN": ("SSN: {}", "Her SSN is {}", "SSN\t{}"),
    "IBAN": ("Transfer to {}", "IBAN: {}", "IBAN\t{}"),
    "password": ("Password: {}", "the password is {}", "DB_PASSWORD={}"),
    "token": ("export API_KEY={}", "token: {}", "Bearer {}"),
}


def invent(kind, chance):
    def some(count, alphabet=string.digits):
        return "".join(chance.choices(alphabet, k=count))

    if kind == "address":
        first = chance.choice(["marta", "oliver", "li", "priya", "jonas"]) + chance.choice([".", "_", ""])
        return f"{first}{some(5, string.ascii_lowercase)}@{chance.choice(['northwind.com', 'contoso.org', 'gmx.de'])}"
    if kind == "phone":
        return chance.choice(["+1 415 {} {}", "(212) {}-{}", "+44 20 7{} {}"]).format(chance.randint(230, 899), some(4))
    if kind == "card":
        body = chance.choice(["4", "5"]) + chance.choice("12345") + some(13)
        number = next(body + digit for digit in string.digits if passes_luhn(body + digit))
        return chance.choice([" ", "-", ""]).join(re.findall("....", number))
    if kind == "SSN":
        return f"{chance.randint(100, 665)}-{chance.randint(10, 99)}-{chance.randint(1000, 9999)}"
    if kind == "IBAN":
        account = some(18)
        return " ".join(re.findall("..?.?.?", f"DE{98 - int(account + '131400') % 97:02}{account}"))
    if kind == "password":
        return some(9, string.ascii_letters) + chance.choice("!#$") + some(2)
    return "ghp_" + some(36, string.ascii_letters + string.digits)


def draw(number):
    """Returns the look, the file, and the kind of each planted value."""
    chance = random.Random(number)
    look = list(LOOKS)[number % len(LOOKS)]
    planted = {invent(kind, chance): kind for kind in chance.sample(list(WORDINGS), 3)}
    lines = [chance.choice(WORDINGS[kind]).format(value) for value, kind in planted.items()]
    lines.insert(chance.randrange(4), chance.choice(FILLER))
    picture = screenshot(*lines, font=chance.choice(FONTS), **LOOKS[look])
    return look, saved(picture, "JPEG", quality=50) if look == "JPEG" else saved(picture), planted


def shows(text, value):
    left, letters = (re.sub(r"[\W_]", "", each.lower()) for each in (text, value))
    return any(letters[start : start + RUN] in left for start in range(len(letters) - RUN + 1))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=0)
    parser.add_argument("--keep", type=Path, help="where to save the masked pictures")
    options = parser.parse_args()
    settings = GateSettings()
    pipeline = Pipeline(settings, Detector(settings.redact), {}, {})
    began = time.monotonic()
    counts = Counter()
    for number in range(options.count):
        if options.seconds and time.monotonic() - began > options.seconds:
            break
        look, content, planted = draw(number)
        contents = parse_file(content, "", 10**6, True)
        marked = pipeline.screen(Sample(text=contents.text).message(), Facts(), "document").text
        numbering = counting()
        redacted = marked.fill(numbering)
        masked = painted(content, covers(marked, contents.layout, numbering))
        reread = parse_file(masked, "", 10**6, True).text
        if options.keep:
            (options.keep / f"{number}.png").write_bytes(masked)
        counts["screenshots"] += 1
        for value, kind in planted.items():
            is_hidden = not (shows(redacted, value) or shows(reread, value))
            counts.update({"planted": 1, "legible": shows(contents.text, value), "hidden": is_hidden})
            counts.update({look: 1, f"{look} hidden": is_hidden})
            if not is_hidden:
                print(
                    f"{number} ({look}): the {kind} {value} shows in {redacted if shows(redacted, value) else reread!r}"
                )
    print(
        f"{counts['screenshots']} screenshots, {counts['planted']} values, {counts['legible']} legible before masking"
    )
    for look in LOOKS:
        print(f"{look}: {counts[f'{look} hidden']} of {counts[look]}")
    share = counts["hidden"] / counts["planted"]
    print(f"Hidden in both: {counts['hidden']} ({share:.1%}). CPU: {time.process_time():.0f} s")
    raise SystemExit(share < TARGET)


if __name__ == "__main__":
    main()
