"""Whatever its layout, a table reaches the model with its private columns hidden and its rows in shape."""

import csv
import io
import random

import pytest

from adapters.files.contents import Contents
from adapters.files.tables.sheets import read_csv
from gates.pipeline import Pipeline
from gates.redaction.detector import Detector
from gates.redaction.known import Known
from gates.redaction.marked import Marked, counting
from gates.redaction.placeholders import PLACEHOLDER
from gates.sample import Sample
from gates.settings import GateSettings
from gates.verdict import Facts
from gateway.inbound import file_screening
from gateway.inbound.file_presenting import Presenter

PEOPLE = [("Anna", "Schmidt"), ("Oliver", "Brandt"), ("Anna", "Okafor"), ("Priya", "Nair"), ("Jonas", "Schmidt")]
LOGINS = "user,password\namy,Walrus-tusk\nben,Heron-beak\n"
LAYOUTS = {
    "under a title": "Our logins\n\n" + LOGINS,
    "under a wider table": "name,phone,team\nAmy,4155550134,Red\nBen,4155550135,Blue\n\n" + LOGINS,
    "under a table as wide": "team,room\nRed,East\nBlue,West\n\n" + LOGINS,
    "above a longer table": LOGINS + "\nitem,count,price\n" + "tea,2,3\n" * 5,
    "with a heading missing": "user,password\namy,Walrus-tusk,old\nben,Heron-beak,new\ncy,Otter-paw,new\n",
    "in a later piece": "user,password\n" + "someone,\n" * 100 + "amy,Walrus-tusk\nben,Heron-beak\n",
    "repeated in another piece": "user,password,note\namy,Walrus-tusk,\n" + "cy,,fine\n" * 100 + "di,,as Walrus-tusk\n",
}


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline(GateSettings(), Detector(GateSettings().redact), {}, {})


async def presented(pipeline, text, **options):
    message = Sample(text="").message()
    contents = read_csv(text)
    results = file_screening.screen_contents(pipeline, message, Facts(), "document", contents)
    file = file_screening.marked_file(Marked("a.csv"), contents, results, None)
    file = file_screening.KnownValues(pipeline, message.address, file.parts, Known()).in_file(file)
    return await Presenter(counting(), "text", **{"room": 100_000} | options).present(file, 1)


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
async def test_a_column_of_passwords_is_hidden(pipeline, monkeypatch, text):
    monkeypatch.setattr(file_screening, "PIECE_CHARACTERS", 300)
    result = await presented(pipeline, text)
    read = "\n".join(each.text for each in (*result.enclosures, *result.kept))
    assert "[SECRET_1]" in read
    assert "Walrus" not in read
    assert "Heron" not in read


async def test_pieces_are_joined_without_their_headings_and_a_model_without_tools_is_told_of_a_cut(
    pipeline, monkeypatch
):
    monkeypatch.setattr(file_screening, "PIECE_CHARACTERS", 300)
    text = "Title\nn,mail\n" + "".join(f"{number},p{number}@example.com\n" for number in range(1, 101))
    result = await presented(pipeline, text, room=500, has_tools=False)
    assert result.kept[0].text.split("\n") == [f"{number}\t[EMAIL_ADDRESS_{number}]" for number in range(1, 101)]
    assert [each.key for each in result.notices] == ["reading.only_beginning_read"]


def invented_table(chance):
    """Its text as somebody might save it, and its rows by heading. People recur, as customers do among orders."""
    people = [
        {
            "Customer name": f"{first} {last}",
            "E-mail": f"{first}.{last}@example.com".lower(),
            "Phone": f"+1 415 555 01{number:02}",
            "Password": f"Walrus-{last[::-1].lower()}",
            "Date of birth": f"19{chance.randrange(50, 99)}-0{chance.randrange(1, 10)}-2{number}",
        }
        for number, (first, last) in enumerate(PEOPLE)
    ]
    rows = [
        chance.choice(people)
        | {"Region": chance.choice(["North", "South, East"]), "Count": str(chance.randrange(1, 99))}
        | {"Ordered": f"2026-03-{chance.randrange(10, 29)}"}
        for _ in range(chance.randrange(3, 25))
    ]
    headings = [*chance.sample(list(people[0]), chance.randrange(1, 6)), "Region", "Count", "Ordered"]
    chance.shuffle(headings)
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(saved := io.StringIO(), delimiter=chance.choice(",;\t|"), quoting=quoting, lineterminator="\n")
    writer.writerows(chance.choice([[], [["Orders"]], [["Orders"], []]]))
    writer.writerow(map(chance.choice([str, str.upper, str.lower]), headings))
    for row in rows:
        row.update({each: "" for each in people[0] if chance.random() < 0.05})
        writer.writerows([[row[each] for each in headings], *[[]] * (chance.random() < 0.1)])
    return saved.getvalue(), [{each: row[each] for each in headings} for row in rows]


async def test_any_table_keeps_its_shape_and_its_plain_cells_and_equal_values_get_equal_placeholders(
    pipeline, monkeypatch
):
    monkeypatch.setattr(file_screening, "PIECE_CHARACTERS", 500)
    for seed in range(60):
        text, rows = invented_table(random.Random(seed))
        [table] = (await presented(pipeline, text)).kept
        hidden = set()
        for row, line in zip(rows, table.text.split("\n"), strict=True):
            for (heading, value), cell in zip(row.items(), line.split("\t"), strict=True):
                if heading in ("Region", "Count", "Ordered") or not value:
                    assert cell == value, text
                else:
                    assert PLACEHOLDER.fullmatch(cell), text
                    hidden.add((value, cell))
        assert len(hidden) == len(dict(hidden)) == len(set(dict(hidden).values())), text


def test_a_document_hides_what_its_chat_has_gained_since_it_was_screened(pipeline):
    file = file_screening.MarkedFile(name=Marked("a.txt"), contents=Contents(), text=Marked("try Zx9!kqPw28 now"))
    gained = Known.of(pipeline.redaction.detector.find("password: Zx9!kqPw28"))
    known = file_screening.KnownValues(pipeline, Sample(text="").message().address, file.parts, gained)
    assert known.in_file(file).text.fill(counting()) == "try [SECRET_1] now"
