"""A value that was found once is found again, in any spelling and surrounding. The cases are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gates.redaction.finding import Finding
from gates.redaction.known import Known
from gates.redaction.overlaps import without_overlaps
from gates.redaction.repeats import find_repeats
from gates.redaction.settings import RedactSettings

SETTINGS = RedactSettings(names=True, patterns={"BADGE": r"B-\d+"})
CASES = {
    ("US_SSN", "536228726"): [
        "is «536228726» on the form?",
        "w2_«536228726».txt",
        "ID«536228726»X",
        "«536 22 8726», «536.228.726» or «５３６２２８７２６»",
        "號碼«536228726»是",
        "«5 3 6 2 2 8 7 2 6»",
        "«five three six, two two, eight seven two six»",
        "«5362\u200b28726»",
        "«00536228726»",
        "order 1536228726 or 5362287260",
    ],
    ("US_SSN", "036228726"): ["1,«36228726»,2"],
    ("TW_NATIONAL_ID", "A123456780"): ["«a123456780»", "證號«A-123 456 780»。", "id«A123456780».pdf"],
    ("CREDIT_CARD", "4111111111111111"): ["«4111_1111_1111_1111»", "ref«4111111111111111»"],
    ("PHONE_NUMBER", "+14155550122"): ["«4155550122»", "x«14155550122»", "«0014155550122»", "«415 555 01 22»"],
    ("PHONE_NUMBER", "+886912345678 x12"): ["«0912345678»", "«912345678»", "«886912345678»"],
    ("SECRET", "Zx9!kqPw28"): [
        "DB_X=«Zx9!kqPw28»",
        "amy,«Zx9!kqPw28»,admin",
        '{"x":"«Zx9!kqPw28»"}',
        "?x=«Zx9%21kqPw28»&y",
        "«zx9!KQPW28»",
        "it is «Zx9! kqPw 28» or «Z x 9 k q P w 2 8»",
        "my«Zx9!kqPw28»99",
        "密碼«Zx9!kqPw28»是",
        "Zx9!kqPw2",
    ],
    ("SECRET", "Grün#2024x"): ["«Grün#2024x»", "«Gru\u0308n#2024x»", "«Gr\\u00fcn#2024x»", "«GRÜN#2024X»"],
    ("SECRET", "pa%20ss\\n1x"): ["x=«pa%20ss\\n1x»", '"«pa%20ss\\n1x»"'],
    ("SECRET", "!Tiger77!!"): ["(«!Tiger77!!»)", "«Tiger77» now"],
    ("SECRET", "Ab12,3456"): ["x«Ab12,3456»7"],
    ("SECRET", "swordfish"): ["try «swordfish».", "swordfishes"],
    ("SECRET", "correct horse battery"): ["«Correct-Horse-Battery»", "a correct horse"],
    ("SECRET", "!a#$%b"): ["x=«!a#$%b»;", "ab"],
    ("SECRET", "secret1"): ["[SECRET_1] and «secret1»"],
    ("SECRET", "4821"): ["try «4821» or «4 8 2 1»", "48.21 or 148210 at 48:21"],
    ("EMAIL_ADDRESS", "amy@corp.example"): [
        "«AMY_corp_example».csv",
        "mail «amy @ corp . example» now",
        "amy at the corp",
    ],
    ("BIRTH_DATE", "17.03.1984"): [
        "«1984-03-17», «3/17/1984», «17.3.84» or «19840317»",
        "row 12 «17 03 1984»",
        "«17 March 1984», «Mar 17th, 1984», «17. März 1984», «17 de marzo de 1984» or «17MAR1984»",
        "是«1984年3月17日»嗎",
        "scan_«17031984».pdf",
        "«one seven zero three one nine eight four»",
        "17.03.1985, 18 March 1984, March 1984 or 17 March",
    ],
    ("BIRTH_DATE", "april 3rd, 1984"): ["«03/04/1984» or «04/03/1984»", "4 March 1984"],
    ("BIRTH_DATE", "1968-03-22"): ["2026-03-22\t«1968-03-22»", "2026-03-22,«1968-03-22»"],
    ("BIRTH_DATE", "03/04/1984"): ["«3 April 1984» or «1984-03-04»"],
    ("BIRTH_DATE", "1.2.90"): ["«1/2/90» in 1290"],
    ("PERSON", "Theo"): ["ask «theo»", "the o and the theory"],
    ("PERSON", "Will"): ["«Will» will come"],
    ("PERSON", "王小明"): ["請«王小明»來"],
    ("BADGE", "B-20417"): ["«b20417»", "B-204170"],
}


def known(kind, *values):
    return Known.of(Finding(type=kind, start=0, end=1, value=value, treatment="hide") for value in values)


def marked(text, values, settings=SETTINGS):
    for finding in reversed(without_overlaps(find_repeats(text, values, settings, ""), text)):
        text = f"{text[: finding.start]}«{text[finding.start : finding.end]}»{text[finding.end :]}"
    return text


@pytest.mark.parametrize(("kind", "value", "case"), [(*key, case) for key, cases in CASES.items() for case in cases])
def test_spellings_and_surroundings(kind, value, case):
    assert marked(case.replace("«", "").replace("»", ""), known(kind, value)) == case


@given(
    secret=st.from_regex(r"[a-zA-Zäß密]{2,8}[0-9]{2,4}[!-/]{0,2}[a-zA-Z0-9]{4,8}", fullmatch=True),
    before=st.text(max_size=10),
    after=st.text(st.characters(exclude_categories=["M", "Lm"]), max_size=10),
)
def test_a_password_is_found_between_any_characters(secret, before, after):
    text = before + secret + after
    findings = find_repeats(text, known("SECRET", secret), SETTINGS, "")
    assert any(each.start <= len(before) and each.end >= len(before + secret) for each in findings)


@pytest.mark.parametrize("settings", [{"allow": ["+1 415 555 0122"]}, {"treat": {"PHONE_NUMBER": "leave"}}])
def test_a_value_that_the_settings_now_let_through_is_not_hidden(settings):
    assert marked("4155550122", known("PHONE_NUMBER", "+14155550122"), RedactSettings(**settings)) == "4155550122"


def test_more_values_of_the_same_shapes_cause_no_more_look_ups():
    def keys_looked_up(count):
        values = known("US_SSN", *map(str, range(536_000_000, 536_000_000 + count)))
        keys = []
        counting = Known(values.shapes, lambda wanted: keys.extend(wanted) or values.look_up(wanted))
        assert marked("536000001 or 536 999 999", counting) == "«536000001» or 536 999 999"
        return keys

    assert len(keys_looked_up(2)) == len(keys_looked_up(2000)) == 2


def test_a_date_that_may_mean_another_day_is_not_restored_as_the_known_one():
    repeats = find_repeats("3 April 1984 or 3.4.1984", known("BIRTH_DATE", "03/04/1984"), SETTINGS, "")
    assert [each.value for each in repeats] == ["3 april 1984", "03/04/1984"]
