"""Chinese and Japanese street addresses. The city and district, which come first, are left."""

import re
from collections.abc import Iterator

from gates.redaction.recognizers.han_names import HAN, KANA
from gates.redaction.recognizers.number_words import NUMERAL
from gates.redaction.recognizers.recognizer import Recognizer, Result
from gates.redaction.recognizers.streets import address
from gates.redaction.vocabulary import WORDS, is_unspaced

MAX_NAME = 8

_N = rf" ?{NUMERAL}{{1,6}}(?:[-之]{NUMERAL}{{1,4}})? ?"
_UNIT = "(?:[号號][楼樓院室]|[栋棟幢座楼樓层層室房户戶階F]|单元|單元)"
_FLAT = rf"(?:(?:{_N}| ?[A-Za-z]\d{{0,4}} ?){_UNIT}(?:[之-]{NUMERAL}{{1,3}})?)"
_BUILDING = rf"(?:[ ,]?[{HAN}{KANA}A-Za-z]{{0,12}}?{_FLAT}{{1,5}}(?:\d{{3,4}}(?!\d))?)?"
_CHINESE = (
    rf"(?:路|街|大道|(?<![知味报報频頻通渠赛賽轨軌跑车車管难難])道|巷|弄|胡同|村|里(?={_N}[鄰邻]))(?:{_N}[段巷弄组組鄰邻条]){{0,4}}"
    rf"[甲乙丙]?{_N}[号號](?![线線口门門出店机機])院?(?:之{NUMERAL}{{1,3}})?{_BUILDING}"
    rf"|(?:路|街|大道)(?:{_N}[段巷弄]){{1,3}}"
    rf"|(?:小区|小區|社区|社區|花园|花園|家园|家園|公寓|新村|大厦|大廈|苑)(?:{_N}[期区區])?{_FLAT}{{1,5}}(?:\d{{3,4}}(?!\d))?"
)
_JAPANESE = (
    rf"{NUMERAL}{{1,2}}丁目(?:{_N}(?:番地?|号)?){{1,3}}{_BUILDING}|\d{{1,4}}番地(?:の?\d{{1,4}}号?)?{_BUILDING}"
    rf"|(?P<bare>(?<=[{HAN}])\d{{1,2}}(?:[-ー]\d{{1,4}}){{1,3}}(?![\d-]|[{HAN}](?<![号號]))){_BUILDING}"
)
_ADDRESS = re.compile(f"{_CHINESE}|{_JAPANESE}")
_NAME = re.compile(rf"[{HAN}{KANA}ヶ]{{1,{MAX_NAME + 1}}}\Z")
_AREA = re.compile(r".*(?:(?<!城)市(?!场|場|民)|(?<![小社园園])[区區]|[县縣省镇鎮乡鄉郡]|街道)(?=.)")
_LEAD_INS = sorted((word for word in WORDS.address_introductions if is_unspaced(word)), key=len, reverse=True)
_LEAD_IN = re.compile(rf".*(?:{'|'.join(_LEAD_INS)}|[的是在到去往从從于於住给給為为了])(?=.)")


class HanAddressRecognizer(Recognizer):
    def __init__(self) -> None:
        super().__init__("STREET_ADDRESS")

    def results(self, text: str) -> Iterator[Result]:
        for span in han_street_spans(text):
            yield address(text, *span)


def han_street_spans(text: str) -> Iterator[tuple[int, int]]:
    for match in _ADDRESS.finditer(text) if is_unspaced(text) else ():
        if not (name := _NAME.search(text, max(0, match.start() - MAX_NAME - 1), match.start())):
            continue
        area = _AREA.match(name[0])
        # Without its district, 芝公園4-2-8 could be a score or a version.
        if match["bare"] and not area:
            continue
        lead_in = _LEAD_IN.match(name[0])
        start = name.start() + max(area.end() if area else 0, lead_in.end() if lead_in else 0)
        yield start, match.start() + len(match[0].rstrip())
