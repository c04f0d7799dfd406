"""Reads a PDF page by page: its text and tables, its comments and form fields, and by OCR what was scanned."""

import io
from collections.abc import Iterator
from typing import Any

import anydoc
import pypdfium2
import pypdfium2.raw

from adapters.files.contents import ENCRYPTED, Contents, LeftOut, UnreadableFileError
from adapters.files.markdown import letters, to_markdown
from adapters.files.ocr import MAX_PIXELS, OcrBudget
from adapters.files.pdf_overlays import lift_overlays, unwrap_forms

MAX_PAGES = 2000
SCAN_DPI = 150
SCAN_SHARE = 0.5
"""A page that is mostly picture, and has fewer letters than `STAMP_LETTERS`, is a scan with a stamp or a footer."""
STAMP_LETTERS = 200
FIGURE_SHARE = 0.05
"""A picture that covers less of its page is taken for a logo."""


def read_pdf(content: bytes, ocr: OcrBudget) -> Contents:
    try:
        document = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise UnreadableFileError(ENCRYPTED) from None
        raise
    if len(document) > MAX_PAGES:
        raise UnreadableFileError(f"it has more than {MAX_PAGES:,} pages: send the pages that matter")
    notes = _Annotations(content)
    texts = []
    unread = []
    left_out: list[LeftOut] = []
    for index, page in enumerate(document):
        text = page.get_textpage().get_text_range().replace("\r\n", "\n").replace("\0", "").strip()
        share = _picture_share(page)
        if not text or (share > SCAN_SHARE and len(letters(text)) < STAMP_LETTERS):
            shows_something = any(True for _ in page.get_objects())
            scanned = _scanned(page, ocr) if shows_something else Contents()
            left_out += scanned.left_out
            if shows_something and not scanned.text:
                unread.append(index + 1)
            text = scanned.text or text
        else:
            text = _with_tables(document, index, text)
            # A full page of text over a picture is a scan that has been through OCR already.
            if share > FIGURE_SHARE and (share <= SCAN_SHARE or len(text) < 1000):
                left_out.append("pictures")
        texts.append("\n".join(filter(None, [text, *notes.of(index, page)])))
        page.close()
    if document.count_attachments():
        left_out.append("attachments")
    return Contents(text=_joined(texts), unread_pages=tuple(unread), left_out=tuple(dict.fromkeys(left_out)))


def _joined(pages: list[str]) -> str:
    if len(pages) == 1 or not any(pages):
        return "".join(pages)
    marked = (
        f"(page {number})\n{text}" if text else f"(page {number} has no text)" for number, text in enumerate(pages, 1)
    )
    return "\n\n".join(marked)


def _with_tables(document: Any, index: int, plain: str) -> str:
    """anydoc finds tables, but it also joins lines and drops some. So its version counts only for a page with one."""
    with pypdfium2.PdfDocument.new() as single:
        single.import_pages(document, [index])
        unwrap_forms(single[0])
        if not (markdown := _markdown_with_a_table(single)):
            return plain
        if (overlays := lift_overlays(single[0])) and (cleared := _markdown_with_a_table(single)):
            markdown = "\n\n".join([cleared, *overlays])
    kept = letters(markdown)
    dropped = [line for line in plain.split("\n") if any(letters(word) not in kept for word in line.split())]
    return "\n".join([markdown, *dropped])


def _markdown_with_a_table(document: Any) -> str:
    document.save(saved := io.BytesIO())
    try:
        markdown = to_markdown(saved.getvalue())
    except anydoc.ConvertError:
        return ""
    return markdown if "|---" in markdown.replace(" ", "") else ""


def _picture_share(page: Any) -> float:
    width, height = page.get_size()
    bounds = (each.get_bounds() for each in page.get_objects(filter=[pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    return float(sum((right - left) * (top - bottom) for left, bottom, right, top in bounds) / (width * height))


def _scanned(page: Any, ocr: OcrBudget) -> Contents:
    if not ocr.has_room:
        return Contents()
    width, height = page.get_size()
    scale = min(SCAN_DPI / 72, (MAX_PIXELS / (width * height)) ** 0.5)
    return ocr.read(page.render(scale=scale).to_pil())


class _Annotations:
    """Comments and filled form fields. pypdf reads them, and is loaded only for a file that has some."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._pages: Any = None

    def of(self, index: int, page: Any) -> Iterator[str]:
        if not pypdfium2.raw.FPDFPage_GetAnnotCount(page):
            return
        if self._pages is None:
            from pypdf import PdfReader

            self._pages = PdfReader(io.BytesIO(self._content)).pages
        lines = (_annotation(each.get_object()) for each in self._pages[index].annotations or ())
        yield from dict.fromkeys(filter(None, lines))


def _annotation(annotation: Any) -> str:
    if annotation.get("/Subtype") != "/Widget":
        is_comment = "/Contents" in annotation and annotation.get("/Subtype") not in ("/Link", "/Popup")
        return f"Comment: {annotation['/Contents']}".replace("\r", "\n") if is_comment else ""
    value = annotation.get_inherited("/V", "")
    label = annotation.get_inherited("/TU", "") or annotation.get_inherited("/T", "")
    if isinstance(value, dict):  # a signature
        value = "(signed)"
    written = ", ".join(map(str, value)) if isinstance(value, list) else str(value).removeprefix("/")
    return f"{label}: {written}".replace("\r", "\n") if written else ""
