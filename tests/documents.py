"""Makes small documents, workbooks and screenshots, so that no test needs a file from outside."""

import io
import zipfile
from pathlib import Path

import matplotlib
import xlsxwriter
from PIL import Image, ImageDraw, ImageFont
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
RELATIONSHIP = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def screenshot(*lines, size=18, font="DejaVuSans", ink="black", paper="white"):
    """A tab begins a second column."""
    face = ImageFont.truetype(FONTS / f"{font}.ttf", size)
    rows = [line.split("\t") for line in lines]
    column = max((face.getlength(row[0]) for row in rows if len(row) > 1), default=0) + 3 * size
    width = max(column * (len(row) - 1) + face.getlength(row[-1]) for row in rows)
    picture = Image.new("RGB", (int(width) + 48, int(len(lines) * size * 1.6) + 40), paper)
    for number, row in enumerate(rows):
        for index, cell in enumerate(row):
            ImageDraw.Draw(picture).text((24 + index * column, 20 + number * size * 1.6), cell, ink, face)
    return picture


def saved(picture, kind="PNG", **options):
    picture.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def package(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def paragraph(*runs):
    """Every second run is bold."""
    styled = (
        f"<w:r>{'<w:rPr><w:b/></w:rPr>' * (n % 2)}<w:t xml:space='preserve'>{run}</w:t></w:r>"
        for n, run in enumerate(runs)
    )
    return f"<w:p>{''.join(styled)}</w:p>"


def docx(body, **other_parts):
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    return package(
        {
            "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
            f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>',
            "_rels/.rels": '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
            f'<Relationship Id="r" Type="{RELATIONSHIP}/officeDocument" Target="word/document.xml"/></Relationships>',
            "word/document.xml": f"<w:document {WORD}><w:body>{body}</w:body></w:document>",
            **{f"word/{name}.xml": f"<w:part {WORD}>{content}</w:part>" for name, content in other_parts.items()},
        }
    )


def open_document(kind, body):
    spaces = ("office", "text", "table")
    declared = " ".join(f'xmlns:{each}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"' for each in spaces)
    content = f"<office:document-content {declared}><office:body><office:{kind}>{body}</office:{kind}></office:body>"
    manifest = '<manifest:manifest xmlns:manifest="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0"/>'
    return package(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": content + "</office:document-content>",
            "META-INF/manifest.xml": manifest,
        }
    )


def xlsx(finish=lambda workbook: None, **sheets):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True, "default_date_format": "dd/mm/yy"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        finish(workbook)
    return file.getvalue()


def names(**entries):
    return DictionaryObject(
        {NameObject(f"/{key}"): NameObject(each) if type(each) is str else each for key, each in entries.items()}
    )


def says(text, x=20, y=100, size=12):
    return b"BT /F %d Tf %d %d Td (%s) Tj ET\n" % (size, x, y, text.encode())


def pdf(*pages, annotations=(), **encryption):
    writer = PdfWriter()
    for operators in pages:
        page = writer.add_blank_page(600, 200)
        page[NameObject("/Resources")] = names(Font=names(F=names(Type="/Font", Subtype="/Type1", BaseFont="/Courier")))
        stream = DecodedStreamObject()
        stream.set_data(operators)
        page.replace_contents(stream.flate_encode())
    for each in annotations:
        writer.add_annotation(0, each)
    if encryption:
        writer.encrypt(algorithm="AES-128", **encryption)
    writer.write(file := io.BytesIO())
    return file.getvalue()
