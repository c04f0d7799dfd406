"""The words that name a secret, and the words that follow them without being one."""

import re

from gates.redaction.recognizers.recognizer import words
from gates.redaction.vocabulary import WORDS, any_of

_IN_LATIN_SCRIPT = {word for word in WORDS.password if word[0] < "\u0250"}
PASSWORD_WORDS = "|".join(
    [
        rf"{any_of(_IN_LATIN_SCRIPT)}(?![a-z])",
        words("pwd? senha psk mdp"),
        r"(?<=_)pass(?![a-z])|(?<![\w-])pass(?=[:=]|\sis\s)",
        any_of(WORDS.password - _IN_LATIN_SCRIPT),
    ]
)
AMBIGUOUS_PASSWORD_WORDS = words("clave parola(?:m|sı)? passwords geslo sandi κωδικ[όο]ς") + "|暗号|암호"
"""These also mean "key", "word" or "code", so the value itself must look like a password."""
KEY_WORDS = (
    r"(?:secret|token|credentials?|(?:api|access|secret|private|auth|account|signing|encryption|license)[\s_-]?key)"
    r"(?![a-z])|金鑰|密鑰|密钥|權杖"
)
PIN_WORDS = (
    words(r"pin(?:\s(?:code|number))? cv[vc]2? otp (?:security|verification|2fa)\scode") + "|驗證碼|验证码|安全碼"
)
MAY_NAME_A_SECRET = re.compile(
    r"pass|pw|psk|mdp|secret|token|cred|key|pin|cv|otp|[ck]ode|senha|parola|clave|sandi|geslo|bearer|basic|mysql|curl"
    rf"|login|identified|://|κωδικ|[密暗鑰]|암호|權杖|驗證|验证|安全碼|{any_of(WORDS.password)}"
)
"""A quick first test. It must match, in lower case, any text with one of the words above or a secret in a command."""

_DUMMY = re.compile(
    r"""[\W_]* | x+ | \$\{.* | \$\(.* | (?-i:\$[A-Z_][A-Z_0-9]*|\$[a-z_]+) | \$\d
    | \{.*\} | \{\{.* | <.*> | <[a-z]+ | %\(?\w*\)?s | %\w+% | \[[a-z_ ]+\]
    | (?:your|my|the|some|new|old)?[_ -]?(?:password|passwd|pass|pwd|secret|token|api[_-]?key)(?:[_ -]here)?
    | your[_ -].* | redacted""",
    re.VERBOSE | re.IGNORECASE,
)
_DESCRIBING = re.compile(r"[a-z-]+(?:ed|ing|ly|able|ible|less|ful|ive|ous|[ae]nt|ion)|.*n't")


def is_dummy(value: str) -> bool:
    """Asterisks, a template's variable, a placeholder or "your-password-here"."""
    return _DUMMY.fullmatch(value) is not None


def is_ordinary(word: str) -> bool:
    """What is said about a password ("wrong", "expired"), rather than the password. A capital marks a name."""
    return word.lower() in WORDS.not_passwords or _DESCRIBING.fullmatch(word) is not None
