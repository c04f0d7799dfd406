"""A long recording's transcript as text with times and paragraphs, and that text as WebVTT subtitles."""

import html
import re
import textwrap
from collections.abc import Iterable, Iterator

from adapters.voice.transcript import Segment

PAUSE_SECONDS = 2
USUAL_SECONDS = 20
LONGEST_SECONDS = 90
CUE_CHARACTERS = 84
_TIME = r"(\d+):(\d\d):(\d\d)"
_PARAGRAPH = re.compile(rf"^\[{_TIME} to {_TIME}\] (.*)$", re.MULTILINE)


def timed_text(segments: Iterable[Segment]) -> str:
    paragraphs = (
        f"[{_clock(each[0].start)} to {_clock(each[-1].end + 0.5)}] {' '.join(segment.text for segment in each)}"
        for each in _paragraphs(segments)
    )
    return "\n\n".join(paragraphs)


def web_vtt(text: str) -> str:
    """A paragraph's time is shared among its cues by their length, so a cue can be a second or two off."""
    cues = ["WEBVTT"]
    for found in _PARAGRAPH.finditer(text):
        moment = _seconds(*found.group(1, 2, 3))
        lines = textwrap.wrap(found[7], CUE_CHARACTERS)
        pace = max(_seconds(*found.group(4, 5, 6)) - moment, 1) / max(sum(map(len, lines)), 1)
        for line in lines:
            end = moment + pace * len(line)
            cues.append(f"{_cue_time(moment)} --> {_cue_time(end)}\n{html.escape(line, quote=False)}")
            moment = end
    return "\n\n".join(cues) + "\n"


def _paragraphs(segments: Iterable[Segment]) -> Iterator[list[Segment]]:
    paragraph: list[Segment] = []
    for segment in segments:
        if paragraph and _ends_before(paragraph, segment):
            yield paragraph
            paragraph = []
        paragraph.append(segment)
    if paragraph:
        yield paragraph


def _ends_before(paragraph: list[Segment], following: Segment) -> bool:
    """Only between sentences where possible, and not beside a digit: the gates would miss a value that was split."""
    last = paragraph[-1]
    seconds = last.end - paragraph[0].start
    if re.search(r"\d", last.text[-12:] + following.text[:12]):
        return seconds > 2 * LONGEST_SECONDS
    is_due = seconds > USUAL_SECONDS or following.start - last.end > PAUSE_SECONDS
    return seconds > LONGEST_SECONDS or (is_due and last.text.endswith(tuple(".!?。！？")))


def _clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def _cue_time(seconds: float) -> str:
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return f"{_clock(whole):0>8}.{thousandths:03}"


def _seconds(hours: str, minutes: str, seconds: str) -> float:
    return (int(hours) * 60 + int(minutes)) * 60 + int(seconds)
