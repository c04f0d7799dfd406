"""Speaks answers with the default English voice, transcribes the MP3 files, and counts the words that come back.

    python -m benchmarks.voice_answers [--verbose]

The words counted are those meant to be spoken: not code, tables or the rest of a link. A number counts as one word,
however long, and must come back whole. It needs the extra `speech`. The status is 1 below 90%.
"""

import argparse
import re
import sys
from difflib import SequenceMatcher

import anyio

from adapters.markup.parse import parse
from adapters.voice.decoding import decode
from adapters.voice.encoding import MAX_MINUTES, encode
from adapters.voice.settings import VoiceSettings
from adapters.voice.synthesis import speak_with_piper
from adapters.voice.transcriber import Transcriber
from adapters.voice.wording import for_speech
from benchmarks.voice import units
from gateway.weights.voices import voice_file
from gateway.weights.whisper import whisper_folder

GOAL = 0.9
ANSWERS = [
    "Done. I moved the **design review** to Thursday at 3:30 and told everyone who had accepted.",
    "I sent the invoice to maria.lopez@example.com. It is due on 2027-01-15, and the total is $1,240.",
    "## Before you leave\n\n1. Lock the *back* door\n2. Turn off the heating\n3. Leave the key with reception",
    "You can reach the supplier on +1 415 555 0122 between 9 and 5. Ask for Daniel, and mention order 4821.",
    "Restart the service with:\n\n```sh\nsystemctl restart billing\n```\n\nThen run `status` to check that it is up.",
    "The policy is at https://wiki.example.com/people/leave?year=2027#carry-over. You may carry over 5 days.",
    "Sales rose in every region:\n\n| Region | Growth |\n| - | - |\n| North | 12% |\n\nOverall growth was 8.5%.",
    "The parcel goes to 221 Baker Street, London. It should arrive by Monday, March 8, before noon. 📦",
    "> Refunds take up to 14 days.\n\nThat is from [the returns page](https://example.org/returns), updated last week.",
    "Three things are still open:\n\n- [x] Book the room\n- [ ] Order lunch for 25 people\n- [ ] Print the badges",
    "⚠️ **The backup failed** last night because the disk was 97% full. I have asked the on-call engineer to look.",
    "Sorry, I couldn't find that contract. Do you remember the customer's name, or roughly when it was signed?",
    "Your flight leaves from gate 12 at 7:45 and lands in Chicago 2 hours later. The hotel costs €180 a night.",
    "The meeting is on ~~Tuesday~~ Wednesday. Open Settings → Calendar → Sharing to let your team see it.",
]


def words(text):
    """Whisper may write a price or an address in words or in signs, and group a number's digits in any way."""
    text = re.sub(r"([$€])([\d,]*\d)", r"\2 \1", text).replace("$", "dollars").replace("€", "euros")
    text = re.sub(r"(?<=[a-z])\.(?=[a-z])", " dot ", text.replace("@", " at "))
    return re.sub(r"(?<=\d) (?=\d)", "", " ".join(units(text, "en"))).split()


def main(verbose):
    settings = VoiceSettings()
    voice = voice_file(settings.speech.voice_for("en"))
    transcriber = Transcriber(whisper_folder(settings.model), settings)
    counts = []
    for answer in ANSWERS:
        text = for_speech(parse(answer), "en")
        sound = encode([decode(anyio.run(speak_with_piper, text, voice), MAX_MINUTES)], "mp3")
        heard = transcriber.transcribe(sound).text
        matches = SequenceMatcher(None, words(text), words(heard), autojunk=False).get_matching_blocks()
        counts.append((sum(each.size for each in matches), len(words(text))))
        if verbose:
            print(f"{counts[-1][0]} of {counts[-1][1]}\n  said:  {text!r}\n  heard: {heard!r}", flush=True)
    kept, total = map(sum, zip(*counts, strict=True))
    shares = [back / said for back, said in counts]
    print(f"{kept} of {total} words came back ({kept / total:.1%}).")
    good = sum(each >= GOAL for each in shares)
    print(f"{good} of {len(shares)} answers kept {GOAL:.0%} of theirs, and the worst kept {min(shares):.0%}.")
    return kept / total >= GOAL


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--verbose", action="store_true", help="show what was said and heard")
    sys.exit(not main(parser.parse_args().verbose))
