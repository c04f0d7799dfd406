"""Reads Word, Excel, PowerPoint, OpenDocument, RTF and EPUB files."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from xml.etree import ElementTree

import anydoc

from adapters.files.contents import ENCRYPTED, TOO_COMPLEX, Contents, LeftOut, UnreadableFileError
from adapters.files.markdown import letters, to_markdown
from adapters.files.ocr import OcrBudget

MAX_UNPACKED = 500 * 10**6
MAX_PARTS = 20_000
MAX_READ_PICTURES = 4

# The parts of a package that anydoc skips, in whole or in part: a heading, their names, and their elements of text.
_MARGINS = (
    ("Comments", r"word/comments\.xml|xl/comments.*\.xml|ppt/comments/[^/]*\.xml", ("p", "text")),
    ("Comments", r"content\.xml", ("annotation",)),
    ("Notes", r"ppt/notesSlides/[^/]*\.xml", ("p",)),
    ("Text boxes", r"xl/drawings/drawing\d*\.xml|(?:word|ppt|xl)/diagrams/data\d*\.xml", ("p",)),
    ("Headers and footers", r"word/(?:header|footer)\d*\.xml|styles\.xml", ("p",)),
)
_ASIDE = re.compile(
    rb"<office:annotation(?: [^>]*+)?(?<!/)>.*?(?:</office:annotation>|\Z)"
    rb'|<draw:image xlink:href="Pictures/TablePreview[^>]*/>',
    re.DOTALL,
)
_PAGE_FIELDS = ("page-number", "page-count", "sheet-name")
_RTF_MARGINS = re.compile(rb"\\(?:annotation|header|footer)[lrf]?\b")
_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")


def read_office(content: bytes, ocr: OcrBudget) -> Contents:
    if not content.startswith(b"PK"):
        if _ENCRYPTED_PACKAGE in content:
            raise UnreadableFileError(ENCRYPTED)
        # No library reads these from the old binary formats, or tells whether there are any.
        may_have_margins = not content.startswith(b"{") or _RTF_MARGINS.search(content)
        body = _body(content, ocr)
        if not (content.startswith(b"{") or body.sheets):
            from adapters.files.slide_tables import with_slide_tables

            body = replace(body, text=with_slide_tables(content, body.text))
        return _adding(body, [], ["margins"] if may_have_margins else [])
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        parts = package.infolist()
        if len(parts) > MAX_PARTS or sum(each.file_size for each in parts) > MAX_UNPACKED:
            raise UnreadableFileError(f"it unpacks to more than {MAX_UNPACKED // 10**6} MB or {MAX_PARTS:,} parts")
        body = _body(_without_asides(package) or content, ocr)
        left_out = list(_drawings(package.namelist())) if _is_workbook(content) else []
        return _adding(body, list(_margins(package, body.text)), left_out)


def _without_asides(package: zipfile.ZipFile) -> bytes | None:
    """An OpenDocument file without its comments, which anydoc would run into the word before, or previews of tables."""
    if "content.xml" not in package.namelist():
        return None
    body, count = _ASIDE.subn(b"", package.read("content.xml"))
    if not count:
        return None
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as repacked:
        for name in package.namelist():
            repacked.writestr(name, body if name == "content.xml" else package.read(name))
    return copy.getvalue()


def _is_workbook(content: bytes) -> bool:
    return anydoc.format_from_bytes(content) in ("xlsx", "ods")


def _body(content: bytes, ocr: OcrBudget) -> Contents:
    if _is_workbook(content):
        from adapters.files.tables.workbooks import read_workbook

        return read_workbook(content)
    try:
        body = Contents(text=to_markdown(content))
        pictures = [each.data for each in anydoc.to_document(content).assets]
    except anydoc.EncryptedError:
        raise UnreadableFileError(ENCRYPTED) from None
    except anydoc.ResourceLimitError:
        raise UnreadableFileError(TOO_COMPLEX) from None
    except anydoc.UnsupportedError:
        raise UnreadableFileError(
            "it is an archive, or a format that I cannot read: send its files, or a PDF"
        ) from None
    return _with_pictures(body, pictures, ocr) if pictures else body


def _with_pictures(body: Contents, pictures: list[bytes], ocr: OcrBudget) -> Contents:
    from adapters.files.pictures import embedded_text, is_icon

    shown = [each for each in pictures if not is_icon(each)]
    texts = [embedded_text(each, ocr) for each in shown[:MAX_READ_PICTURES]]
    sections = [f"## Text in picture {number}\n\n{text}" for number, text in enumerate(texts, 1) if text]
    return _adding(body, sections, ["pictures"] if len(sections) < len(shown) else [])


def _drawings(names: list[str]) -> Iterator[LeftOut]:
    if any(name.startswith(("xl/charts/", "Object ")) for name in names):
        yield "charts"
    if any(name.startswith(("xl/media/", "Pictures/")) for name in names):
        yield "pictures"


def _margins(package: zipfile.ZipFile, body: str) -> Iterator[str]:
    """A section for each kind of text that stands beside the body."""
    in_body = letters(body)
    for heading, pattern, tags in _MARGINS:
        names = [name for name in package.namelist() if re.fullmatch(pattern, name)]
        found = [line for name in names for line in _lines(ElementTree.fromstring(package.read(name)), tags)]
        # A short comment, such as "No", may well stand in the body too.
        missing = [line for line in found if heading == "Comments" or letters(line) not in in_body]
        if missing:
            yield f"## {heading}\n\n" + "\n".join(dict.fromkeys(missing))


def _lines(element: ElementTree.Element, tags: tuple[str, ...], cell: str = "") -> Iterator[str]:
    cell = element.get("ref", cell)
    if _name(element) not in tags:
        for child in element:
            yield from _lines(child, tags, cell)
    elif (text := " ".join(_text(element).split())) and not _only_numbers_pages(element, text):
        yield f"{cell}: {text}" if cell else text


def _only_numbers_pages(element: ElementTree.Element, text: str) -> bool:
    """Every sheet and slide of OpenDocument has a footer such as "Page 1", whether or not it shows."""
    return len(text) < 16 and any(_name(each) in _PAGE_FIELDS for each in element.iter())


def _text(element: ElementTree.Element) -> str:
    if _name(element) in ("instrText", "delText", "posOffset"):  # a field's code, deleted words, a position
        return ""
    inner = "".join(_text(child) + (child.tail or "") for child in element)
    gap = " " if _name(element) in ("p", "tab", "br", "s", "line-break", "creator", "date") else ""
    return (element.text or "") + inner + gap


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _adding(body: Contents, sections: list[str], left_out: list[LeftOut]) -> Contents:
    text = "\n\n".join(filter(None, [body.text, *sections]))
    return replace(body, text=text, left_out=(*body.left_out, *left_out))
