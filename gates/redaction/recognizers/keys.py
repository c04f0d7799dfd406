"""Providers' keys and tokens, private keys and JWTs: Kingfisher's catalogue, and the formats that it lets through."""

import re
from collections.abc import Iterator

from gates.redaction.catalogue import scanner
from gates.redaction.recognizers.recognizer import Recognizer, Result

# Kingfisher skips a key that has little entropy, a bad checksum or no partner nearby, as a lone AWS key id has.
_TOKEN = re.compile(
    r"""(?<![a-zA-Z0-9])(?:
        (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![a-zA-Z0-9])           # AWS
      | gh[pousr]_[a-zA-Z0-9]{30,} | github_pat_\w{40,}              # GitHub
      | (?:xox[a-z]|xapp)-\d[a-zA-Z0-9-]{18,}                        # Slack
      | sk-(?:proj|svcacct|admin|ant|or)-[\w-]{32,}                  # OpenAI, Anthropic, OpenRouter
      | sk-[a-zA-Z0-9]{32,}
      | [sr]k_(?:live|test)_[a-zA-Z0-9]{16,} | whsec_[\w+/=]{24,}    # Stripe
      | AIza[\w-]{35,} | ya29\.[\w.-]{30,} | GOCSPX-[\w-]{28}        # Google
      | [MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,}                      # Discord
      | (?<![\w-]{2})eyJ[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]*+){1,3}(?<!\.)  # JWT
    )
    | (?<!\d)\d{6,12}:A[\w-]{33,}                                    # Telegram, also after the "bot" of a URL
    | (?:(?<=discord\.com/api/webhooks/)|(?<=discordapp\.com/api/webhooks/))\d+/[\w-]{40,}
    """,
    re.VERBOSE | re.ASCII,
)
# A paste may be cut short, so a key with no END line runs as far as its Base64 does.
_PRIVATE_KEY = re.compile(
    r"""-{4,5}\ ?BEGIN[A-Z0-9\ ]{0,30}\ PRIVATE\ KEY(?:\ BLOCK)?\ ?-{4,5}
    (?: (?P<body>(?>(?!----).)*+)-{4,5}\ ?END[A-Z0-9\ ]{1,50}-{4,5}
      | (?P<start>(?>\s++[\w-]++:[^\n]*+)*+(?>[\s>]*+[a-zA-Z0-9+/=]{16,}+)++) )""",
    re.VERBOSE | re.DOTALL,
)
_LONG_WORD = re.compile(r"[!-~]{16}")
_BASE64 = re.compile(r"[a-zA-Z0-9+/]{16}")
# Many of Kingfisher's rules want a space or a quote after a key.
_PUNCTUATION = re.compile(rb"[?!,()\[\]{}<>*|&~]|[.:_](?![\w/+-])|(?<![\w-])_")
# Some of its rules are quadratic, so it reads a long text in overlapping windows.
_STEP = 4000
_OVERLAP = 1500
_PUBLIC_PART = re.compile(r"-(?:id|url|host|name|username|domain|address|repository|pub-key|public-key)(?:\.\d+)?\Z")


class KeyRecognizer(Recognizer):
    def __init__(self) -> None:
        super().__init__("SECRET")

    def results(self, text: str) -> Iterator[Result]:
        if not _LONG_WORD.search(text):  # as with most chat, which thus need not wait for the catalogue to compile
            return
        for match in _TOKEN.finditer(text):
            yield Result("SECRET", *match.span(), match[0])
        for match in _PRIVATE_KEY.finditer(text):
            if _BASE64.search(match[0]):
                yield Result("SECRET", *match.span(), "".join(match[0].split()))
        for offset in range(0, max(1, len(text) - _OVERLAP), _STEP):
            for start, end in self._catalogued(text[offset : offset + _STEP + _OVERLAP]):
                if "\ufffc" not in (written := text[offset + start : offset + end]):
                    yield Result("SECRET", offset + start, offset + end, "".join(written.split()))

    def _catalogued(self, text: str) -> Iterator[tuple[int, int]]:
        # One byte for each character, because Kingfisher counts bytes.
        data = text.encode("ascii", "replace")
        for reading in {data, _PUNCTUATION.sub(b" ", data)}:
            for finding in scanner().scan(reading):
                # For a password in a URL it would take the whole URL.
                if not _PUBLIC_PART.search(finding.rule_id) and not finding.rule_id.endswith("generic-credential-uri"):
                    yield finding.location["start_offset"], finding.location["end_offset"]
