"""Opens a picture for OCR, and paints over parts of it. Both see it at the same size, so they agree on positions."""

import io
from dataclasses import replace

from PIL import Image, ImageDraw, ImageFont, ImageOps
from pillow_heif import register_heif_opener

from adapters.files.contents import Box, Contents, UnreadableFileError
from adapters.files.ocr import MAX_PIXELS, OcrBudget

MAX_MEGAPIXELS = 120
MAX_SIDE = 7900
"""Some models refuse a picture with a side of more than 8,000 pixels."""
SMALL_PIXELS = 250_000
"""A smaller picture is doubled, which makes small type legible."""
ICON_SIDE = 120
MAX_PNG_BYTES = 2 * 10**6
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "HEIF", "AVIF")

register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # `_open` has its own limit


def read_picture(content: bytes, ocr: OcrBudget) -> Contents:
    picture = _open(content)
    if not ocr.has_room:
        raise UnreadableFileError("it is a picture, which is not read here")
    has_more_pages = picture.format == "TIFF" and getattr(picture, "n_frames", 1) > 1
    contents = ocr.read(_prepared(picture))
    return replace(contents, left_out=(*contents.left_out, "pictures")) if has_more_pages else contents


def is_icon(content: bytes) -> bool:
    try:
        return max(_open(content).size) < ICON_SIDE
    except (OSError, UnreadableFileError):
        return False


def embedded_text(content: bytes, ocr: OcrBudget) -> str:
    """For a picture within a document, which may be of a kind that cannot be opened."""
    try:
        return read_picture(content, ocr).text
    except (OSError, UnreadableFileError):
        return ""


def painted(content: bytes, covers: list[tuple[Box, str]]) -> bytes:
    """Only the pixels of the first frame are copied, so no metadata and no thumbnail comes along."""
    try:
        picture = _prepared(_open(content))
    except OSError:
        raise UnreadableFileError("it is damaged: export it again") from None
    draw = ImageDraw.Draw(picture)
    for box, _ in covers:
        draw.rectangle(box, fill="black")
    for (left, top, right, bottom), label in covers:
        size = (bottom - top) * 0.7
        width = ImageFont.load_default(max(size, 1)).getlength(label)
        font = ImageFont.load_default(max(size * min((right - left - 2) / max(width, 1), 1), 1))
        draw.text(((left + right) / 2, (top + bottom) / 2), label, fill="white", font=font, anchor="mm")
    picture.save(saved := io.BytesIO(), "PNG")
    if saved.tell() > MAX_PNG_BYTES:
        picture.save(saved := io.BytesIO(), "JPEG", quality=85)
    return saved.getvalue()


def _open(content: bytes) -> Image.Image:
    """Reads only the header, so a huge picture is refused at once."""
    picture = Image.open(io.BytesIO(content), formats=_FORMATS)
    if picture.width * picture.height > MAX_MEGAPIXELS * 10**6:
        raise UnreadableFileError(f"it has more than {MAX_MEGAPIXELS} megapixels: send a smaller copy")
    return picture


def _prepared(picture: Image.Image) -> Image.Image:
    """Upright, opaque, and of a size that OCR reads well."""
    upright = ImageOps.exif_transpose(picture).convert("RGBA")
    pixels = upright.width * upright.height
    scale = min(2 if pixels < SMALL_PIXELS else 1, (MAX_PIXELS / pixels) ** 0.5, MAX_SIDE / max(upright.size))
    size = (max(round(upright.width * scale), 1), max(round(upright.height * scale), 1))
    scaled = upright.resize(size, Image.Resampling.LANCZOS)
    opaque = Image.new("RGB", size, "white")
    opaque.paste(scaled, mask=scaled)
    return opaque
