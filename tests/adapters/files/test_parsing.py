"""Each kind of document. These run the child's code in this process, which is quicker."""

import gzip
import io
import zipfile
from datetime import date
from email.message import EmailMessage
from pathlib import Path

import pypdfium2
import pytest
from pypdf.annotations import Text
from pypdf.generic import TextStringObject

from adapters.files import office
from adapters.files import pdf as pdf_reader
from adapters.files.contents import UnreadableFileError
from adapters.files.parsing import parse_file
from tests.documents import docx, names, open_document, package, paragraph, pdf, says, xlsx


def parsed(content, name=""):
    return parse_file(content, name, 10**6, False)


def test_word_is_read_with_its_table_comments_and_footer_and_no_mark_splits_a_value():
    cells = "".join(f"<w:tc>{paragraph(each)}</w:tc>" for each in ("a", "b"))
    body = paragraph("mail amy@", "example", ".com, password p*ss*[1]") + f"<w:tbl><w:tr>{cells}</w:tr></w:tbl>"
    text = parsed(docx(body, comments=paragraph("Is this ", "right?"), footer1=paragraph("Acme Ltd"))).text
    assert text.startswith("mail amy@example.com, password p*ss*[1]\n")
    assert "| a | b |" in text
    assert text.endswith("## Comments\n\nIs this right?\n\n## Headers and footers\n\nAcme Ltd")


def test_a_workbook_gives_its_visible_sheets_and_notes_and_names_what_is_left_out():
    def finish(workbook):
        first, _, hidden = workbook.worksheets()
        first.write_comment("B2", "estimated")
        chart = workbook.add_chart({"type": "bar"})
        chart.add_series({"values": "=Sales!$B$2:$B$2"})
        first.insert_chart("E1", chart)
        hidden.hide()

    sales = [["day", "amount", "card"], [date(2024, 1, 2), 0.1 + 0.2, 4012888888881881]]
    contents = parsed(xlsx(finish, Sales=sales, Notes=[["Only a remark"]], Secret=[["a"], ["b"]]))
    assert [(each.name, each.rows) for each in contents.sheets] == [
        ("Sales", "day\tamount\tcard\n2024-01-02\t0.3\t4012888888881881")
    ]
    assert contents.text == "## Notes\n\nOnly a remark\n\n## Comments\n\nB2: estimated"
    assert contents.left_out == ("hidden_sheets", "charts")


def test_a_label_that_is_merged_over_rows_belongs_to_each():
    content = xlsx(
        lambda book: book.worksheets()[0].merge_range("A2:A3", "North"), A=[["region", "n"], [None, 1], [None, 2]]
    )
    assert parsed(content).sheets[0].rows == "region\tn\nNorth\t1\nNorth\t2"


def test_open_documents_and_rtf_are_read():
    note = "<office:annotation><text:p>Check this</text:p></office:annotation>"
    text = parsed(open_document("text", f"<text:p>Hello{note}</text:p>")).text
    assert text == "Hello\n\n## Comments\n\nCheck this"
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{cell.format(each)}</table:table-row>" for each in ("item", "tea"))
    assert (
        parsed(open_document("spreadsheet", f'<table:table table:name="A">{rows}</table:table>')).sheets[0].rows
        == "item\ntea"
    )
    rtf = parsed(rb"{\rtf1{\header Draft}Hello\par}")
    assert (rtf.text, rtf.left_out) == ("Hello", ("margins",))


@pytest.mark.parametrize("name", ["letter.doc", "deck.ppt"])
def test_the_old_formats_give_their_text_and_their_tables_with_the_columns(name):
    """LibreOffice saved both files."""
    contents = parsed(gzip.decompress((Path(__file__).parent / "samples" / f"{name}.gz").read_bytes()))
    table = "| Name | Password | Date of birth |\n| --- | --- | --- |\n| Oliver Brandt | Walrus-tusk | 03.04.1980 |\n"
    for expected in (
        "Kündigung 客戶資料",
        "Write to anna.schmidt@example.com",
        "Password: Zx9*kq_Pw28",
        table,
        "ENDWORD",
    ):
        assert contents.text.count(expected) == 1
    assert contents.left_out == ("margins",)


def test_a_slide_has_no_footer_or_picture_that_only_its_program_added():
    drawing = (
        'xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0" xmlns:xlink="http://www.w3.org/1999/xlink"'
    )
    preview = '<draw:frame><draw:image xlink:href="Pictures/TablePreview1.svm"/></draw:frame>'
    words = "<draw:frame><draw:text-box><text:p>Hello</text:p></draw:text-box></draw:frame>"
    deck = io.BytesIO(open_document("presentation", f"<draw:page {drawing}>{words}{preview}</draw:page>"))
    with zipfile.ZipFile(deck, "a") as archive:
        archive.writestr("Pictures/TablePreview1.svm", b"VCLMTF" + bytes(20_000))
        archive.writestr("styles.xml", "<styles><p>Page <page-number>1</page-number></p></styles>")
    contents = parsed(deck.getvalue())
    assert (contents.text, contents.left_out) == ("Hello", ())


@pytest.mark.parametrize(
    ("page", "read"),
    [
        ("<s>4111 1111</s> 1111 1111", "4111 1111 1111 1111"),
        ("<del>amy</del>@example.com", "amy@example.com"),
        ("now <s>1200</s> 1000, <s>not this</s>.", "now ~~1200~~ 1000, ~~not this~~."),
        ("<li>DE89 3704\n\t0044 0532 0130 00<br>next</li>", "- DE89 3704 0044 0532 0130 00  \n  next"),
        ('<div style="white-space: pre-wrap">user,password\namy,x</div>', "```\nuser,password\namy,x\n```"),
    ],
)
def test_neither_striking_out_nor_a_line_break_of_the_source_splits_a_value(page, read):
    assert parsed(page.encode(), "a.html").text == read


def test_a_page_is_read_as_a_person_sees_it():
    page = "<script>x()</script><h1>Order</h1><p>amy@<b>example</b>.com <input value=Blue></p><p hidden>no</p>"
    text = parsed(
        f"<!DOCTYPE html>{page}<table><tr><td>a<td>b</table>".replace("a<td>b", "a</td><td>b</td>").encode()
    ).text
    assert text == "# Order\n\namy@example.com Blue\n\n| a | b |\n| --- | --- |"


def test_an_email_is_read_with_its_attachments():
    mail = EmailMessage()
    mail["From"] = "Zoë <zoe@example.com>"
    mail["Subject"] = "Zahlen für März"
    mail.set_content("plain")
    mail.add_alternative("<p>Grüße</p>", subtype="html", charset="latin-1", cte="base64")
    mail.add_attachment(b"item,count\ntea,2\n", maintype="text", subtype="csv", filename="a.csv")
    mail.add_attachment(bytes(range(256)), maintype="application", subtype="octet-stream", filename="a.bin")
    contents = parsed(mail.as_bytes())
    assert contents.text.startswith("From: Zoë <zoe@example.com>\nSubject: Zahlen für März\n\nGrüße\n")
    assert "a.bin\n\n(Not read, because it is not a kind" in contents.text
    assert (contents.sheets[0].rows, contents.left_out) == ("item\tcount\ntea\t2", ("attachments",))


def test_a_pdf_gives_its_table_comments_and_form_fields():
    rows = [("Item", "Count", "Price"), ("Tea", "2", "3.50"), ("Milk", "1", "0.90"), ("Jam", "4", "2.10")]
    page = b"".join(says(cell, 20 + 150 * x, 160 - 20 * y) for y, row in enumerate(rows) for x, cell in enumerate(row))
    field = names(Subtype="/Widget", FT="/Tx", T=TextStringObject("Colour"), V=TextStringObject("Blue"))
    content = pdf(
        page, annotations=[Text(rect=(0, 0, 9, 9), text="Too dear"), field], user_password="", owner_password="x"
    )
    text = parsed(content).text
    assert "|Tea|2|3.50|" in text.replace(" ", "")
    assert text.endswith("Comment: Too dear\nColour: Blue")


def stamped(page, stamp):
    """As programs that add a watermark do it: in a form XObject."""
    with pypdfium2.PdfDocument(pdf(page)) as document, pypdfium2.PdfDocument(pdf(stamp)) as source:
        first = document[0]
        first.insert_obj(source.page_as_xobject(0, document).as_pageobject())
        first.gen_content()
        document.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "combine",
    [lambda page, overlay: pdf(page + overlay), lambda page, overlay: pdf(overlay + page), stamped],
    ids=["drawn last", "drawn first", "stamped"],
)
@pytest.mark.parametrize(
    "overlay",
    [says("Check before Friday", 150, 162), says("Check before Friday", 330, 138), says("DRAFT", 170, 120, size=60)],
    ids=["over a heading", "over a cell", "watermark"],
)
def test_text_that_lies_over_a_pdfs_table_is_kept_out_of_its_cells(overlay, combine):
    rows = [
        ("System", "Password", "IBAN"),
        ("Wiki", "mango7river", "NL91 ABNA 0417 1643 00"),
        ("Relay", "tulip-orbit-91", "BE68 5390 0754 7034"),
        ("Payroll", "Winter2024!x", "NO93 8601 1117 947"),
    ]
    table = b"".join(says(cell, 20 + 150 * x, 160 - 20 * y) for y, row in enumerate(rows) for x, cell in enumerate(row))
    page = b"BT /F 12 Tf 20 185 Td [(Our)-600(sha)20(red)-600(logins)] TJ ET\n" + table  # spaced as TeX does
    lines = parsed(combine(page, overlay)).text.splitlines()
    assert lines[:-2] == parsed(pdf(page)).text.splitlines()
    assert "|System|Password|IBAN|" in lines
    assert lines[-1] in ("Check before Friday", "DRAFT")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (pdf(says("a"), user_password="x"), "encrypted"),
        (pdf(says("a"))[:200], "damaged"),
        (pdf(b"", b"", b""), "more than 2 pages"),
        (docx(paragraph("a"))[:300], "damaged"),
        (docx(paragraph("a" * 2_000_000)), "unpacks to more than 1 MB"),
        (package({"a.txt": "a"}), "an archive"),
        (b"\x89PNG\r\n\x1a\n and rubbish", "damaged"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(monkeypatch, content, reason):
    monkeypatch.setattr(pdf_reader, "MAX_PAGES", 2)
    monkeypatch.setattr(office, "MAX_UNPACKED", 10**6)
    with pytest.raises(UnreadableFileError, match=reason):
        parsed(content)
