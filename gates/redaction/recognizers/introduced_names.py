"""Names that are introduced by a title, a role such as "customer", "my name is", or a letter's ending."""

import re
from collections.abc import Iterator

from gates.redaction.name_shapes import NAME_KINDS, Name, kind_of, name_at
from gates.redaction.recognizers.han_names import HAN, han_name_end, han_name_start, japanese_name_span, surname_length
from gates.redaction.recognizers.recognizer import Recognizer, Result, person
from gates.redaction.vocabulary import WORDS, Phrases, any_of, is_unspaced

_CUES = WORDS.name_introductions | WORDS.titles | WORDS.roles | WORDS.parties | WORDS.before_full_names
_UNSPACED_LABELS = set(filter(is_unspaced, WORDS.name_labels))
_UNSPACED_COPULAS = set(filter(is_unspaced, WORDS.copulas))
_LABEL = any_of(WORDS.name_labels - _UNSPACED_LABELS)
_COPULA = any_of(WORDS.copulas - _UNSPACED_COPULAS)
_GAP = re.compile(rf"""(?:{_LABEL})?(?: {_COPULA}(?![a-z]))?[ *_]{{0,3}}[:,-]?[ *_"'(]{{0,4}}""")
_AFTER_A_TITLE = re.compile(r"\. ?| ")
_AFTER_A_GREETING = re.compile(r"[,.!]?\s{0,6}-{0,2} ?")
_UNSPACED_GAP = re.compile(rf"(?:{any_of(_UNSPACED_LABELS)})?(?:{any_of(_UNSPACED_COPULAS)}|[ :「\"]){{0,3}}")
_SPELLED_OUT = re.compile(
    rf"(?:,? {any_of(WORDS.spelling_introductions)})?,? ((?:[A-Za-z][-. ] ?){{2,24}}[A-Za-z])(?![\w'])"
)
_SHORT_HAN_NAME = re.compile(rf"[{HAN}]{{2,4}}(?![{HAN}])")
_JAPANESE = re.compile(r"[\u3041-\u30ff様殿]")


class IntroducedNameRecognizer(Recognizer):
    def __init__(self, *, spoken: bool, greetings: bool) -> None:
        """With `greetings`, a greeting or a letter's ending introduces any name, and not only a full one."""
        super().__init__("PERSON")
        self._spoken = spoken
        self._greetings = greetings
        self._cues = Phrases(_CUES, WORDS.titles_after, WORDS.greetings if greetings else ())

    def results(self, text: str) -> Iterator[Result]:
        for cue, start, end in self._cues.find(text):
            if is_unspaced(cue):
                if span := _beside_unspaced(text, cue, start, end):
                    yield person(text, *span)
            elif name := self._after(text, cue, start, end):
                yield person(text, name.start, name.end)
                if spelled := _SPELLED_OUT.match(text, name.end):
                    yield Result("PERSON", *spelled.span(1), spelled[1].upper())

    def _after(self, text: str, cue: str, start: int, end: int) -> Name | None:
        if cue in WORDS.titles:
            return self._after_a_title(text, start, end)
        is_greeting = cue in WORDS.before_full_names or cue in WORDS.greetings
        gap = (_AFTER_A_GREETING if is_greeting else _GAP).match(text, end)
        if not gap or not gap[0]:
            return None
        if cue in WORDS.name_introductions:
            is_title = text[gap.end() : gap.end() + 10].lower().partition(" ")[0].rstrip(".") in WORDS.titles
            return None if is_title else name_at(text, gap.end(), any_case=True, introduced=True)
        if not (name := name_at(text, gap.end(), any_case=True)):
            return None
        if text[name.start].islower():
            is_full = self._spoken or self._greetings or (name.words > 1 and not is_greeting)
            return name if name.is_evident and is_full and "," not in gap[0] else None
        if is_greeting:
            if self._greetings and cue not in WORDS.self_introductions:
                return name if name.is_plausible or text[name.end : name.end + 1] in ",\n" else None
            return name if name.words > 1 and (name.is_evident or ("\n" in gap[0] and name.is_plausible)) else None
        if name.is_evident or (name.is_plausible and name.words > 1 and cue not in WORDS.ambiguous_parties):
            return name
        return name if cue in WORDS.roles and gap[0].strip() in ("", ":") and name.is_plausible else None

    def _after_a_title(self, text: str, start: int, end: int) -> Name | None:
        if not (gap := _AFTER_A_TITLE.match(text, end)):
            return None
        title = text[start:end]
        following = text[gap.end() : gap.end() + 12].partition(" ")[0].rstrip(".")
        # A full stop after a whole word ends a sentence. Of two titles, the second one finds the name.
        if (len(title) > 4 and "." in gap[0] and title.isalpha()) or following.lower() in WORDS.titles:
            return None
        # MS Word, 20 ms and "I miss Paris" have no title.
        is_sure = title.istitle() or title.lower() in WORDS.titles_in_any_case
        is_sure |= (
            title.islower()
            and len(title) == 2
            and gap[0] == ". "
            and not text[max(0, start - 2) : start].strip().isdigit()
        )
        introduced = is_sure and (title.lower() not in WORDS.ambiguous_titles or kind_of(following) in NAME_KINDS)
        name = name_at(text, gap.end(), any_case=is_sure or self._spoken, introduced=introduced)
        return name if name and (is_sure or name.is_evident) else None


def _beside_unspaced(text: str, cue: str, start: int, end: int) -> tuple[int, int] | None:
    if cue in WORDS.titles_after:
        if _JAPANESE.search(cue):
            return japanese_name_span(text, start)
        first = han_name_start(text, start)
        return None if first is None else (first, start)
    gap = _UNSPACED_GAP.match(text, end)
    at = gap.end() if gap else end
    if latin := name_at(text, at):
        return (at, latin.end) if latin.is_evident or cue in WORDS.name_introductions else None
    if cue in WORDS.surname_introductions:
        return (at, at + length) if (length := surname_length(text, at)) else None
    is_labelled = ":" in text[end:at]
    introduced = cue in WORDS.name_introductions or cue in WORDS.roles or is_labelled
    if last := han_name_end(text, at, introduced=introduced):
        return at, last
    # A rare surname.
    if is_labelled and cue not in WORDS.parties and (short := _SHORT_HAN_NAME.match(text, at)):
        return None if short[0] in WORDS.ordinary_words else short.span()
    return None
