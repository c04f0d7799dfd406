import csv
import json

import pytest

from adapters.files.contents import FileError
from gateway.outbound.files import file_from_text

VALUES = {("PERSON", 1): 'Jo "J", Jr', ("PHONE_NUMBER", 1): "+1 415 555 0100", ("PERSON", 2): "=Kim*x*"}


async def written(name, text):
    return (await file_from_text(name, text, VALUES)).content.decode()


async def test_a_value_stays_one_value_and_never_becomes_a_formula_or_markup():
    text = await written("a.json", '{"to":"[PERSON_1]","at":"https://else.test/[PERSON_1]"}')
    assert json.loads(text) == {"to": 'Jo "J", Jr', "at": "https://else.test/[PERSON_1]"}
    text = await written("a.csv", "[PERSON_1],[PHONE_NUMBER_1],-3.5\n=A1, +SUM(A1),-1+A1,[PERSON_2]")
    assert list(csv.reader(text.splitlines())) == [
        ['Jo "J", Jr', "+1 415 555 0100", "-3.5"],
        ["'=A1", "' +SUM(A1)", "'-1+A1", "'=Kim*x*"],
    ]
    text = await written("a.md", "[PERSON_2]\n\n![a](h&#116;tps://else.test/[PHONE_NUMBER_1])")
    assert "Kim\\*x\\*" in text
    assert "415" not in text


async def test_other_kinds_keep_their_placeholders_or_are_refused():
    assert await written("a.html", "[PERSON_1]") == "[PERSON_1]"
    assert await written("a.csv", "Zoë") == "\ufeffZoë\r\n"
    for name in ("a.tsv", "a.XLS.", "a.pdf"):
        with pytest.raises(FileError, match="cannot be made"):
            await written(name, "=A1")
