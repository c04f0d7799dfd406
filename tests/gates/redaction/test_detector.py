import socket
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gates.redaction.detector import Detector
from gates.redaction.entities import OPTIONAL
from gates.redaction.errors import RecognizerError
from gates.redaction.finding import Finding
from gates.redaction.overlaps import without_overlaps
from gates.redaction.recognizers import presidio
from gates.redaction.settings import RedactSettings
from tests.gates.redaction.marked import check, default_detector

VALUES = ["jo@example.com", "415-555-0121", "4111 1111 1111 1111", "536-22-8726", "A123456789", "NL91ABNA0417164300"]
SCRAPS = [*VALUES, "password", "is", ":", "at", "dot", "+", "(", ")", "@", "%40", "\\n", ",", "one", "一", "\ud800"]
SCRAPS += ["\u200b", "1", "00", "[SECRET_1]", "phone", "iban", '"', " ", "\n"]
TREATMENTS = ["leave", "placeholder", "hide", "hold", "drop"]


def detector(**settings):
    return Detector(RedactSettings(**settings))


def found(detector, text, **options):
    return [(each.type, text[each.start : each.end], each.treatment) for each in detector.find(text, **options)]


@pytest.mark.parametrize("entities", [[], ["UK_NHS", "URL"]])
def test_c10_overlapping_recognizers_give_one_finding_for_each_value(entities):
    assert found(detector(entities=entities), "call 415-555-0121, then mail jo@example.com.") == [
        ("PHONE_NUMBER", "415-555-0121", "placeholder"),
        ("EMAIL_ADDRESS", "jo@example.com", "placeholder"),
    ]


def test_a_channel_has_its_own_treatments():
    own = detector(treat={"EMAIL_ADDRESS": "hold"}, channels={"slack": {"EMAIL_ADDRESS": "leave"}})
    assert [own.find("jo@example.com", channel=name)[0].treatment for name in ("slack", "sms")] == ["leave", "hold"]


def test_a_finding_that_is_left_does_not_shield_another():
    own = detector(entities=["URL"], treat={"URL": "leave"})
    assert found(own, "https://example.com/pay?n=4111111111111111") == [
        ("URL", "https://example.com/pay?n=", "leave"),
        ("CREDIT_CARD", "4111111111111111", "hide"),
    ]


def test_own_patterns_read_the_normalised_view():
    own = detector(patterns={"STAFF_ID": [r"\bE\d{6}\b", r"badge (?P<value>\d+)"]})
    check("員工«Ｅ１２\u200b３４５６»的 badge «77» \ud800", "STAFF_ID", own)


def test_own_words_are_found_whole_in_any_case():
    own = detector(words={"PROJECT": ["Blue Bird", "藍鳥", "C++", "secret"]})
    check("«BLUE  bird», «blue_bird».pdf, blue birds, 這是«藍鳥»計畫, «c++», [SECRET_1]", "PROJECT", own)


def test_allowed_values_pass_however_they_are_written():
    own = detector(allow=["Help@Example.com", "415-555-0121"], allow_patterns=[r".*@corp\.example"])
    check("help@example.com +1 (415) 555 0121 Amy@Corp.Example «amy@corp.example.org» «415-555-0122»", detector=own)


def test_an_allowed_value_does_not_shield_what_it_holds():
    check("«4111111111111111»@corp.example", "CREDIT_CARD", detector(allow_patterns=[r".*@corp\.example"]))


def test_a_value_dressed_as_a_placeholder_is_found():
    check("[SECRET_«4111111111111111»] [SSN_«536228726»] [US_SSN_«536228726»]")


def test_national_forms_follow_the_regions():
    check("«612 34 56 78», not 0912345678, but «+886912345678»", detector=detector(phone_regions=["ES"]))


def test_optional_entities_need_context_when_their_pattern_is_weak():
    own = detector(entities=["IP_ADDRESS", "US_PASSPORT", "UK_NHS"])
    check("主機«10.1.2.3»和 _«2001:db8::1»_, std::vector, v1.2.3", "IP_ADDRESS", own)
    check("passport «912803456»", "US_PASSPORT", own)
    check("there were 912803456", detector=own)
    check("NHS number «943 476 5919»", "UK_NHS", own)


def test_every_optional_entity_has_a_recognizer_and_none_uses_the_network(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("connected"))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: pytest.fail("looked a name up"))
    assert {each.supported_entities[0] for each in presidio.optional_recognizers(OPTIONAL)} == OPTIONAL
    assert len(detector(entities=sorted(OPTIONAL)).find("; ".join(VALUES))) == len(VALUES)


def test_an_optional_value_is_found_anywhere_in_a_long_text():
    own = detector(entities=["UK_NHS"])
    for offset in range(380, 410):
        check(f"{'x' * offset} «943 476 5919» and more", "UK_NHS", own)


def test_a_pattern_that_times_out_raises(monkeypatch):
    monkeypatch.setattr(presidio, "TIME_LIMIT_SECONDS", 0.05)
    with pytest.raises(RecognizerError, match="took more than"):
        detector(entities=["URL"]).find("a." * 5000)


def test_names_without_a_model_are_refused():
    with pytest.raises(ValueError, match="names model"):
        detector(names=True)


def test_threads_share_a_detector():
    texts = [f"{'x' * count} {value}" for count in range(30) for value in VALUES]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(default_detector().find, texts)) == list(map(default_detector().find, texts))


@given(st.lists(st.sampled_from(SCRAPS) | st.text(max_size=3), max_size=25).map("".join), st.booleans())
def test_findings_in_any_text_are_in_order_and_apart(text, voice):
    findings = default_detector().find(text, voice=voice)
    assert all(0 <= each.start < each.end <= len(text) and each.value.encode() for each in findings)
    assert all(one.end <= other.start for one, other in pairwise(findings))


@given(st.sampled_from(VALUES), st.sampled_from("\u200b\u200d\u2060\ufeff\u00ad\u202e\ufe0f"), st.data())
def test_invisible_characters_hide_no_value(value, invisible, data):
    at = data.draw(st.integers(1, len(value) - 1))
    check(f"請看«{value[:at]}{invisible}{value[at:]}»。")


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 10), st.sampled_from(TREATMENTS)), max_size=8))
def test_overlaps_leave_every_character_treated_at_least_as_strictly(spans):
    given_findings = [Finding(type="X", start=at, end=at + size, value="v", treatment=how) for at, size, how in spans]
    findings = without_overlaps(given_findings, "x" * 40)
    assert all(one.start < one.end <= other.start for one, other in pairwise(findings))
    strictness = {at: TREATMENTS.index(each.treatment) for each in findings for at in range(each.start, each.end)}
    for start, size, treatment in spans:
        assert all(strictness.get(at, 0) >= TREATMENTS.index(treatment) for at in range(start, start + size))
