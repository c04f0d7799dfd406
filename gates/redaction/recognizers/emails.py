"""E-mail addresses, on internal domains too, but not the other things that are written `name@place`."""

import re
from collections.abc import Iterator

from gates.redaction.recognizers.recognizer import Recognizer, Result, follows, label

# Latin, Greek and Cyrillic. In a script without spaces, the sentence around an address would become part of it.
_LETTER = r"a-zA-Z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0370-\u052f\u1e00-\u1eff"
_LOCAL = rf"[{_LETTER}0-9_.%+'-]"
_AT = re.compile(r" ?[\[({<](?:at|@)[\])}>] ?", re.IGNORECASE)
_DOT = re.compile(r" ?[\[({<](?:dot|\.)[\])}>] ?", re.IGNORECASE)
_ADDRESS = re.compile(
    rf"(?P<local>(?<!{_LOCAL}){_LOCAL}++(?:(?:{_DOT.pattern}){_LOCAL}++){{0,4}}|\"[\w .]{{1,64}}\")(?:@|{_AT.pattern})"
    rf"(?P<domain>(?:[{_LETTER}0-9-]{{1,63}}+(?:\.|{_DOT.pattern})){{1,12}}(?:xn--[a-z0-9-]++|[{_LETTER}]{{2,63}}+))",
    re.IGNORECASE,
)
_FILE_OR_CODE = re.compile(
    r"(?!.*\.(?:com|org|net|edu|gov|io|ai|co|ac)(?:\.[a-z]{2})?\Z)(?:(?:self|np|torch|\d+\.\d+)\..*|\dx\.\w+)"
    r"|.*\.(?:png|jpe?g|gif|svg|webp|service|socket|timer|mount|slice|js|tgz|patch)"
)
_LOGIN = label(
    r"(?<![\w-])(?:ssh|sftp|mosh|ssh-copy-id)(?: -\w+(?: [\w~/.-]+)?)* "
    r"|[a-z]://(?:[\w.-]*:(?!\d+[?#,;])[^\s/\"]*|)"
)
_REMOTE_PATH = re.compile(r":(?:~|/\w|[\w.-]{1,100}(?:/|\.git))")
_FILE_NAME_ENDING = re.compile(r"(?<=\.[a-z]{2})(?:[a-z]?)(\.(?:png|jpe?g|gif|svg|webp|pdf|csv|txt|eml|vcf|json))\Z")


class EmailAddressRecognizer(Recognizer):
    def __init__(self) -> None:
        super().__init__("EMAIL_ADDRESS")

    def results(self, text: str) -> Iterator[Result]:
        if "@" not in text and not _AT.search(text):
            return
        position = end = 0
        while match := _ADDRESS.search(text, position):
            # The next address may be joined on by a character that a local part can hold.
            position = match.start("domain")
            local = text[max(end, match.start()) : match.end("local")].rpartition("...")[2].lstrip("_.%+'-")
            domain = match["domain"].lower()
            start = match.end("local") - len(local)
            end = match.end()
            if ending := _FILE_NAME_ENDING.search(domain):
                domain = domain[: ending.start(1)]
                end = end - len(ending[1])
            if _FILE_OR_CODE.fullmatch(domain) or follows(_LOGIN, text, start):
                continue
            if local in ("", "git") or _REMOTE_PATH.match(text, end):
                continue
            yield Result("EMAIL_ADDRESS", start, end, _DOT.sub(".", f"{local.lower()}@{domain}"))
