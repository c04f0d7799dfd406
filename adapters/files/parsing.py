"""Runs in the child process. Hands a file to the reader for its kind, and imports only that one."""

from adapters.files.contents import DAMAGED, Contents, FileError, UnreadableFileError, too_long
from adapters.files.kinds import kind_of
from adapters.files.ocr import OcrBudget


def parse_file(content: bytes, name: str, max_characters: int, ocr: bool) -> Contents:
    contents = parse(content, name, OcrBudget(enabled=ocr))
    if contents.size > max_characters:
        raise too_long(max_characters)
    return contents


def parse(content: bytes, name: str, ocr: OcrBudget, depth: int = 0) -> Contents:
    """`depth` counts the e-mails that the file lies within."""
    try:
        return _parse(content, name, ocr, depth)
    except (FileError, MemoryError, ImportError):
        raise
    except Exception:  # a damaged file can raise anything
        raise UnreadableFileError(DAMAGED) from None


def _parse(content: bytes, name: str, ocr: OcrBudget, depth: int) -> Contents:
    match kind_of(content, name):
        case "picture":
            from adapters.files.pictures import read_picture

            return read_picture(content, ocr)
        case "pdf":
            from adapters.files.pdf import read_pdf

            return read_pdf(content, ocr)
        case "office":
            from adapters.files.office import read_office

            return read_office(content, ocr)
        case "mail":
            from adapters.files.mail import read_mail

            return read_mail(content, lambda inner, its_name: parse(inner, its_name, ocr, depth + 1), depth)
        case "html":
            from adapters.files.html import read_html
            from adapters.files.text import decode

            return read_html(decode(content))
        case "csv":
            from adapters.files.tables.sheets import read_csv
            from adapters.files.text import decode

            return read_csv(decode(content))
        case "text":
            from adapters.files.text import decode

            return Contents(text=decode(content))
