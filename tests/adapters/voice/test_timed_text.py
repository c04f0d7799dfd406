import re

from hypothesis import given
from hypothesis import strategies as st

from adapters.voice.timed_text import timed_text, web_vtt
from adapters.voice.transcript import Segment


def test_paragraphs_end_at_pauses_but_not_within_a_dictated_number():
    said = [
        (0, 2, "Hello."),
        (2, 4, "Welcome."),
        (9, 12, "The card is 4012 8888."),
        (16, 19, "8888 1881."),
        (3700, 3702, "Bye"),
    ]

    assert timed_text(Segment(*each, "en") for each in said[:4]) == (
        "[0:00:00 to 0:00:04] Hello. Welcome.\n\n[0:00:09 to 0:00:19] The card is 4012 8888. 8888 1881."
    )
    assert web_vtt(timed_text([Segment(3700, 3702, "a <b> --> c", "en")])) == (
        "WEBVTT\n\n01:01:40.000 --> 01:01:42.000\na &lt;b&gt; --&gt; c\n"
    )


@given(
    st.lists(
        st.tuples(
            st.integers(0, 9), st.integers(1, 25), st.from_regex(r"[a-z]{1,9}( [a-z1]{1,9}){0,30}\.?", fullmatch=True)
        ),
        max_size=12,
    )
)
def test_subtitles_keep_every_word_in_order_with_times_that_never_go_back(sentences):
    segments = []
    end = 0
    for pause, seconds, text in sentences:
        segments.append(Segment(end + pause, end := end + pause + seconds, text, "en"))

    cues = re.findall(r"(\S+) --> (\S+)\n(.*)", web_vtt(timed_text(segments)))

    assert " ".join(text for *_, text in cues) == " ".join(each.text for each in segments)
    times = [time for cue in cues for time in cue[:2]]
    assert times == sorted(times)
