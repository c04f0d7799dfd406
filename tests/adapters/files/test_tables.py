import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from adapters.files.contents import FileError
from adapters.files.tables.charts import draw_chart
from adapters.files.tables.columns import Doubt, typed
from adapters.files.tables.queries import Result, run_query
from adapters.files.tables.sheets import read_csv
from adapters.files.tables.values import as_number
from adapters.files.tables.writing import as_csv, as_xlsx

CLEAN = "day,region,amount\n2024-01-15,North,1234.50\n2024-02-03,South,-99.95\n2024-03-28,North,20000\n"
AS_SAVED = {
    "German": "day;region;amount\n15.01.2024;North;1.234,50 €\n03.02.24;South;-99,95 €\n28.03.2024;North;20.000 €\n",
    "American": 'day,region,amount\n1/15/2024,North,"$1,234.50"\n2/3/2024,South,($99.95)\n3/28/24,North,"$20,000"\n',
    "named months": "day\tregion\tamount\n15 Jan 2024\tNorth\t1 234,5\n"
    "Feb 3, 2024\tSouth\t99,95-\n28-Mar-24\tnorth\t2e4\n",
    "report": "Sales, 2024\nExported,2024-04-01\n\n"
    + CLEAN.replace("\n2024-02", "\n,,\n2024-02")
    + "Total,,21134.55\n\nSource: us",
    "pages": CLEAN.replace("\n2024-03", "\n\nday,region,amount\n2024-03"),
    "units": CLEAN.replace("amount\n", "amount\n,,(EUR)\n"),
    "declared": "sep=|\n" + CLEAN.replace(",", "|"),
    "day numbers": "date,region,amount\n45306,North,1234.5\n45325,South,-99.95\n45379,North,20000\n",
}


def table_of(text):
    [sheet] = read_csv(text).sheets
    return typed(sheet.rows, sheet.usual_decimal_point)


def ask(text, sql):
    return run_query({"t": table_of(text)}, sql, 100).rows


@pytest.mark.parametrize("text", AS_SAVED.values(), ids=AS_SAVED)
def test_a_table_as_people_save_it_gives_the_same_sums(text):
    sql = "with s(day, region, amount) as (select * from t) select max(day), sum(amount) from s group by region"
    assert ask(text, sql) == [["2024-03-28", 21234.5], ["2024-02-03", -99.95]]
    assert not table_of(text).doubts


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("a;b\nx;1.234\ny;5.678\n", Doubt("decimal_mark", "b", "1.234")),
        ("a,b\nx,01/02/2024\ny,03/04/2024\n", Doubt("date_order", "b", "01/02/2024")),
        ("a,b\nx,$5\ny,€6\n", Doubt("units", "b", "$5 / €6")),
        ("a,b\nx,5\ny,6\nz,about 7\n", Doubt("stray_text", "b", "about 7")),
    ],
)
def test_a_doubt_is_named_and_gives_no_sum(text, doubt):
    assert table_of(text).doubts == (doubt,)
    with pytest.raises(FileError, match="met the text"):
        ask(text, "select sum(b) from t")


def test_odd_layouts():
    assert table_of("zip,n\n01067,1\n10115,2\n").rows == "01067\t1\n10115\t2"
    assert table_of("amy@example.com,1\nben@example.com,2\n").row_count == 2
    assert [each.name for each in table_of("region,2023,2024\nNorth,1,2\n").columns] == ["region", "2023", "2024"]
    assert [each.name for each in table_of(",a,A\n0,x,y\n1,x,y\n").columns] == ["column_1", "a", "A_2"]
    assert table_of("amount\n1,5\n2,25\n").rows == "1.5\n2.25"
    assert len(read_csv(CLEAN + "\nitem,count,price\ntea,2,3\n").sheets) == 2
    assert read_csv("a,b\nx,1\ny,1,234\nz,3\n").sheets[0].overlong_row == 3
    with pytest.raises(FileError, match="row 3 is never closed"):
        read_csv('a,b\nx,1\n"y,2\nz,3\nw,4\n')


@given(
    st.lists(
        st.lists(st.sampled_from(["", "a", "b c", "1", "2,5", "2024-01-02", "x\ny", "Total"]), max_size=4), max_size=7
    )
)
def test_any_rows_give_a_table_that_can_be_queried(rows):
    csv.writer(written := io.StringIO(), lineterminator="\n").writerows(rows)
    for sheet in read_csv(written.getvalue()).sheets:
        table = typed(sheet.rows)
        assert run_query({"t": table}, "select count(*) from t", 1).rows == [[table.row_count]]


@given(st.integers(-(10**12), 10**12))
def test_a_number_reads_the_same_in_either_convention(cents):
    american = f"{cents / 100:,.2f}"
    german = american.translate(str.maketrans(".,", ",."))
    assert as_number(american, ".").value == as_number(german, ",").value == cents / 100


@pytest.mark.parametrize(
    ("sql", "why"),
    [
        ("delete from t", "only one SELECT"),
        ("select 1; select 2", "only one SELECT"),
        ("attach ':memory:' as other", "only one SELECT"),
        ("pragma table_info(t)", "only one SELECT"),
        ("select load_extension('x')", "only one SELECT"),
        ("select zeroblob(2000000)", "too big"),
        ('select sum("amout") from t', "no such column"),
        ("", "one SELECT"),
    ],
)
def test_a_query_only_reads(sql, why):
    with pytest.raises(FileError, match=why):
        ask(CLEAN, sql)


def test_sums_are_exact_and_work_in_windows():
    assert ask("n,m\n" + "x,0.1\n" * 1000, "select sum(m), avg(m) from t") == [[100, 0.1]]
    assert ask("n,m\nx,1\ny,2\nz,4\n", "select sum(m) over (order by m rows 1 preceding) from t") == [[1], [3], [6]]


def test_no_cell_becomes_a_formula():
    rows = [["=A1", "@x", "a;=B1", "+1 415 555 0100", -3.5, "-", "<r>&</r>"]]
    assert as_csv(rows) == "'=A1,'@x,a;'=B1,+1 415 555 0100,-3.5,-,<r>&</r>\r\n"
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(as_xlsx(rows))).get_sheet_by_index(0, load_merged_cells=False)
    assert sheet.to_python() == [[*rows[0][:-1], "<r>&</r> "]]


@pytest.mark.parametrize("kind", ["bar", "line", "pie"])
def test_a_chart_is_drawn(kind):
    chart = draw_chart(kind, "$5 and $\\x", Result(("region", "total"), [["Север", 2], ["Νότος", 3.5]]))
    assert chart.content.startswith(b"\x89PNG")
    with pytest.raises(FileError, match="of numbers"):
        draw_chart(kind, "", Result(("a", "b"), [["x", "y"]]))


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_script_that_no_font_here_has_is_left_to_the_readers_device(monkeypatch):
    from matplotlib.font_manager import fontManager

    monkeypatch.setattr(fontManager, "ttflist", [each for each in fontManager.ttflist if each.name == "DejaVu Sans"])
    chart = draw_chart("bar", "", Result(("地區", "total"), [["北區", 2]]))
    assert (chart.suffix, "北區".encode() in chart.content) == (".svg", True)
