import gzip
import random
import struct
import sys
import zlib
from dataclasses import replace

import anyio
import pytest
from blockbuster import blockbuster_ctx
from hypothesis import given
from hypothesis import strategies as st

from adapters.files import read
from adapters.files.read import UnreadableFileError, extract_text, is_image
from tests.documents import pdf, says

CSV = "name;card;note\nRenée Müller;4111\xa01111\xa01111\xa01111;“5 €” – paid\n"
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


async def read_file(content, max_characters):
    return (await extract_text(content, max_characters=max_characters)).text


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "utf-8"), ("", "cp1252"), *(("\ufeff", f"utf-{n}") for n in ("8", "16-le", "16-be"))]
)
async def test_a_file_reads_the_same_however_it_was_saved(mark, encoding, line_end):
    content = (mark + CSV.replace("\n", line_end)).encode(encoding)
    assert await read_file(content, max_characters=len(CSV)) == CSV


@pytest.mark.parametrize("ascii_rows", [0, 20_000])
@pytest.mark.parametrize(
    ("encoding", "table"),
    [
        ("big5", "姓名,電話,密碼\n王小明,23456789,hunter22\n"),
        ("big5", "id,name,email,電話\n"),
        ("gbk", "姓名,电话,密码\n王小明,23456789,hunter22\n"),
        ("gbk", "姓名,電話,密碼\n王小明,23456789,hunter22\n张伟,34567890,swordfish\n"),
        ("gbk", "id,name,email,电话\n"),
        ("shift_jis", "氏名,電話,パスワード\n山田太郎,23456789,hunter22\n"),
        ("shift_jis", "id,name,email,電話\n"),
        ("euc_jp", "氏名,電話,パスワード\n山田太郎,23456789,hunter22\n"),
        ("euc_kr", "이름,전화,비밀번호\n김철수,23456789,hunter22\n"),
        ("cp1251", "имя;телефон;пароль\nИван;23456789;hunter22\n"),
        ("cp1250", "imię;hasło\nŁukasz;hunter22\n"),
        ("cp1252", "usuario,contraseña\nJosé,hunter22\n"),
    ],
)
async def test_a_table_in_a_national_encoding_reads_as_in_utf8(encoding, table, ascii_rows):
    rows = "1,Amy,23456789\n" * ascii_rows
    for text in (table + rows, rows + table):
        assert await read_file(text.encode(encoding), max_characters=len(text)) == text


@given(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1))
async def test_any_utf8_is_read_as_utf8(text):
    assert await read_file(text.encode(), max_characters=10_000) == text


@pytest.mark.parametrize("text", ["€5", "# coding: latin-1\né", "\x1b[31mred\x1b[0m", "files start with %PDF-1.7"])
async def test_odd_text_is_still_text(text):
    assert await read_file(text.encode(), max_characters=100) == text


async def test_a_pdf_is_read_page_by_page_without_blocking():
    content = pdf(says("one"), b"", b"0 0 9 9 re f", says("four"))
    with blockbuster_ctx("adapters"):
        file = await extract_text(content, max_characters=100, ocr=False)
    assert file.text == "(page 1)\none\n\n(page 2 has no text)\n\n(page 3 has no text)\n\n(page 4)\nfour"
    assert file.unread_pages == (3,)


async def test_a_table_is_markdown_for_those_who_want_one_text():
    file = await extract_text(b"Prices\n\nitem;price\na|b;2\nc;3\n", name="a.CSV", max_characters=100)
    assert file.text == "Prices\n\n| item | price |\n| --- | --- |\n| a\\|b | 2 |\n| c | 3 |"


def huge_png():
    header = b"IHDR" + struct.pack(">IIBBBBB", 30_000, 30_000, 8, 2, 0, 0, 0)
    return PNG[:12] + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT"


REFUSALS = {
    "one too many": (lambda: b"a" * 101, "longer than 100 characters"),
    "far too long": (lambda: "€".encode() * 10**6, "longer than 100 characters"),
    "too long in UTF-16": (lambda: ("a🎈" * 1000).encode("utf-16"), "longer than 100 characters"),
    "long PDF": (lambda: pdf(says("a" * 60), says("b" * 60), says("c")), "longer than 100 characters"),
    "empty": (lambda: b"", "empty"),
    "only a mark": (lambda: b"\xef\xbb\xbf", "empty"),
    "gzip": (lambda: gzip.compress(b"text", mtime=0), "not a kind"),
    "noise": (lambda: random.Random(1).randbytes(5000), "not a kind"),
    "too little GBK to tell": (lambda: "姓名,電話,密碼\n王小明,23456789,hunter22\n".encode("gbk"), "encoding"),
    "one heading in GBK": (lambda: "name,電話\nAmy,23456789\n".encode("gbk"), "encoding"),
    "one heading in Shift-JIS": (lambda: "name,密碼\nAmy,hunter22\n".encode("shift_jis"), "encoding"),
    "huge picture": (huge_png, "120 megapixels"),
}


@pytest.mark.parametrize(("make", "reason"), REFUSALS.values(), ids=REFUSALS)
async def test_an_unreadable_file_is_refused_with_its_reason(make, reason):
    with pytest.raises(UnreadableFileError, match=reason):
        await read_file(make(), max_characters=100)


SLOW = b"<html>" + b"<p>a</p>" * 1_000_000


async def test_a_slow_file_is_stopped(monkeypatch):
    monkeypatch.setattr(read, "READING", replace(read.READING, seconds=1))
    with anyio.fail_after(20), pytest.raises(UnreadableFileError, match="time or memory"):
        await read_file(SLOW, max_characters=10**7)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
async def test_a_file_cannot_take_more_than_its_memory(monkeypatch):
    monkeypatch.setattr(read, "READING", replace(read.READING, megabytes=64))
    assert await read_file(b"<html>a", max_characters=100) == "a"
    with pytest.raises(UnreadableFileError, match="time or memory"):
        await read_file(b"<html>" + b"a" * 30_000_000, max_characters=10**8)


async def test_reading_can_be_cancelled():
    with anyio.move_on_after(0.2) as scope:
        await read_file(SLOW, max_characters=100)
    assert scope.cancelled_caught


def test_images_are_told_by_their_content():
    samples = [PNG, b"\xff\xd8\xff\xe0", b"GIF89a\1\0", b"RIFF\n\0\0\0WEBPVP8 ", b"RIFF\0\0\0\0WAVE", b"<svg/>", b""]
    assert list(map(is_image, samples)) == ["image/png", "image/jpeg", "image/gif", "image/webp", None, None, None]
