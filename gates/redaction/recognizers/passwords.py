"""Secrets with no format of their own, known by where they stand: in a URL, a setting, a command or a sentence."""

import re
from collections.abc import Iterator

from gates.redaction.recognizers.recognizer import Recognizer, Result, words

PASSWORD_WORDS = (
    r"(?:pass(?:word|wd|phrase|code|wort)|kennwort|contraseña|mot\sde\spasse|пароль)(?![a-z])|"
    + words("pwd? senha psk")
    + r"|(?<=_)pass(?![a-z])|(?<![\w-])pass(?=[:=])|密碼|密码|口令|パスワード|비밀번호"
)
KEY_WORDS = (
    r"(?:secret|token|credentials?|(?:api|access|secret|private|auth|account|signing|encryption|license)[\s_-]?key)"
    r"(?![a-z])|金鑰|密鑰|密钥|權杖"
)
PIN_WORDS = (
    words(r"pin(?:\s(?:code|number))? cv[vc]2? otp (?:security|verification|2fa)\scode") + "|驗證碼|验证码|安全碼"
)
_LABEL = re.compile(f"(?P<password>{PASSWORD_WORDS})|(?P<key>{KEY_WORDS})|(?P<pin>{PIN_WORDS})", re.IGNORECASE)
_HINT = re.compile(
    r"pass|pw|psk|secret|token|cred|key|pin|cv|otp|code|senha|kennwort|contrase|bearer|basic|mysql|://|[^\x00-\x7f]"
)
_LINK = re.compile(
    r"""(?P<assigned>["'`*\]]{0,2} (?:\ ?:\ ?(?:str|string)(?=\ ?=))?
        [ \t]{0,20} (?::=|=>|=(?!=)|:(?!:)) \*{0,2} [ \t]{0,20})
    | (?P<said>(?:\ (?:for|of|to|on|at)(?:\ [^\s]{1,40}){1,4}?)?
        (?:'s|\ (?:is|was|will\ be|should\ be|ist|est|es|(?:has\ been\ )?(?:changed|reset|set)\ to)|\ to)
        (?:\ (?:now|still|just|set\ to))?(?::\s{0,3}|\ )
      | \ (?:for|of|to|on)(?:\ [^\s]{1,40}){1,4}?:\ ?
      | \ ?(?:[改換换設设定]{1,2}[成為为]|就?是|為|为|は|는)[ :]{0,2})
    | (?P<beside>\ -\ |\ |>(?=[^<\s]{1,512}</)|(?<=[^\x00-\x7f]))""",
    re.VERBOSE | re.IGNORECASE,
)
# Unquoted, a value ends at a space, at text in a script without spaces, or at a placeholder.
_VALUE = re.compile(
    r"""\s{0,3}(?:"(?P<double>[^"\n]{1,512})"|'(?P<single>[^'\n]{1,512})'|`{1,3}\n?(?P<code>[^`\n]{1,512})\n?`
    |「(?P<corner>[^」\n]{1,512})」|(?P<bare>[^\s\u2e80-\U0010ffff]{1,512}))""",
    re.VERBOSE,
)
_NEXT_SETTING = re.compile(r"[&;,][\w-]{1,40}=|</|[,\"'`][\"']|[\"'`][,;)\]}]")
_IN_A_URL = re.compile(r"://[^\s:/]{0,128}:(?!\d{1,5}[/?#,\"])([^\s/\"<>]{1,256})@(?=[\w\[])")
_IN_A_COMMAND = re.compile(
    r"(?i:bearer|authorization\W{1,4}(?:basic|token|bot)) ((?=[\w.~+/-]{0,64}[\d=])[\w.~+/=-]{12,})"
    r"|\bmysql\w{0,8} [^\n]{0,120}?(?<= )-p['\"]?([^\s'\"]{3,256})|\bsshpass -p ?['\"]?([^\s'\"]{3,256})",
    re.ASCII,
)
_STAND_IN = re.compile(
    r"""[\W_]* | x+ | \$\{.* | \$\(.* | (?-i:\$[A-Z_][A-Z_0-9]*|\$[a-z_]+) | \$\d
    | \{.*\} | \{\{.* | <.*> | <[a-z]+ | %\(?\w*\)?s | %\w+% | \[[a-z_ ]+\]
    | (?:your|my|the|some|new|old)?[_ -]?(?:password|passwd|pass|pwd|secret|token|api[_-]?key)(?:[_ -]here)?
    | your[_ -].* | redacted""",
    re.VERBOSE | re.IGNORECASE,
)
_CODE = re.compile(
    r"""[a-zA-Z_$][\w.$>:-]*[(\[](?:["'$].*|[a-zA-Z_.,=\ ]*\d{0,3}[)\].,].*|[a-zA-Z_.]*)   # a call or an index
    | [a-zA-Z_$]+(?:(?:\.|->|::|\?\.)[a-zA-Z_]+)+ | [a-z]+(?:_[a-z]+)+ | _*[A-Z]+(?:_[A-Z]+)+    # a name
    | [a-z]*(?:[pP]assword|[pP]wd|[tT]oken|[sS]ecret)[a-zA-Z]* | [a-zA-Z]+<.*
    | [~.]{0,2}/[\w.-]+/.* | \w+://.* | --?[a-z-]+                                              # a path or an option
    | (?i:sha-?\d+|md5|aes-?\d+|utf-?8|base64|argon2\w*|pbkdf2\w*|wpa\d|oauth2|2fa|\d+-?(?:char|digit|bit)\w*)""",
    re.VERBOSE,
)
# What is said about a password, rather than the password.
ORDINARY = re.compile(
    r"""[a-z-]+(?:ed|ing|ly|able|ible|less|ful|ive|ous|ent|ion)|.*n't|"""
    + "|".join(
        """a an the my your his her its our their this that it me you them what which where when who how why not no yes
        in on at for from of to with by as so too very also only and or but if because here there now still just again
        always never already all any some same other one none null nil true false str string text int bool bytes char
        wrong right correct incorrect invalid valid ok okay fine good great bad weak strong secure insecure safe unsafe
        long short longer shorter simple easy hard complex random unique blank empty set unset reset sent lost known
        unknown forgotten stolen broken hidden shown gone new old default optional mandatory necessary temporary private
        public plain plaintext clear enough important better due out up down like about something nothing anything
        everything work login root sudo admin's user use change access enter unlock log get be do see case-sensitive
        await input value data form prompt manager field policy hash length error failure please sorry thanks
        below above
        """.split()  # noqa: SIM905
    ),
    re.IGNORECASE,
)
_ENDS_THE_CLAUSE = re.compile(
    r"[.!,;&)\"'`]|[ \t]*(?:[\r\n(#]|\Z)| (?:and|but|if|btw|for|on|so|--?\w+|\w+[=:])(?!\w)|[^\x00-\x7f]"
)


class PasswordRecognizer(Recognizer):
    def __init__(self) -> None:
        super().__init__("SECRET")

    def results(self, text: str) -> Iterator[Result]:
        if not _HINT.search(text.lower()):
            return
        for pattern in (_IN_A_URL, _IN_A_COMMAND):
            for match in pattern.finditer(text):
                if not is_stand_in(value := match[match.lastindex or 0]):
                    yield Result("SECRET", *match.span(match.lastindex or 0), value)
        position = 0
        while named := _LABEL.search(text, position):
            position = named.end()
            if (link := _LINK.match(text, position)) and (result := _value_after(text, named, link)):
                position = result.end
                yield result


def is_stand_in(value: str) -> bool:
    """Asterisks, a template's variable, a placeholder or "your-password-here"."""
    return _STAND_IN.fullmatch(value) is not None


def _value_after(text: str, named: re.Match[str], link: re.Match[str]) -> Result | None:
    if not (match := _VALUE.match(text, link.end())) or not (quoting := match.lastgroup):
        return None
    value, start = match[quoting], match.start(quoting)
    if is_stand_in(value.rstrip(".,;)")):
        return None
    if quoting == "bare":
        if named.lastgroup != "pin" and _CODE.fullmatch(value.rstrip(".,;:?")):
            return None
        value = _NEXT_SETTING.split(value, 1)[0].rstrip(".,;:?\"'`")
        value = value.rstrip(")]}") if not re.search(r"[(\[{]", value) else value
        if is_stand_in(value) or _CODE.fullmatch(value):
            return None
    end = start + len(value)
    if named.lastgroup == "pin":
        value = value.rstrip("!")
        end, found = start + len(value), re.fullmatch(r"\d{3,8}", value) is not None
    elif named.lastgroup == "key":
        found = len(value) >= (20 if link["beside"] is not None else 8) and _could_be_a_key(value)
    elif quoting != "bare":
        found = _is_quoted_password(value, text[link.start() : match.end()], link)
    else:
        found = _is_bare_password(text, start, end, named, link)
    return Result("SECRET", start, end, value) if found else None


def _is_mixed(value: str) -> bool:
    return re.search(r"\d", value) is not None and re.search(r"[a-zA-Z]", value) is not None


def _could_be_a_key(value: str) -> bool:
    is_a_name = re.fullmatch(r"(?i)[\w.]*(?:key|token|credentials?|secret|provider)", value)
    return _is_mixed(value) and not is_a_name and not re.search(r"[\s()\[\]{}\\]", value)


def _is_quoted_password(value: str, written: str, link: re.Match[str]) -> bool:
    # In `input("Password: ") + "x"` the quote closes a prompt, and opens nothing.
    if value[0] in " ,)" or value[-1] in " (" or "\ufffc" in value:
        return False
    if link["beside"] is not None or "\n" in written:
        return _is_mixed(value) and " " not in value
    return not re.fullmatch(r"(?i).*\bpassword\b.*(?<![\d!])", value) or " " not in value


def _is_bare_password(text: str, start: int, end: int, named: re.Match[str], link: re.Match[str]) -> bool:
    value = text[start:end]
    word = value.strip("!*_(")
    if len(value) < 4 or ORDINARY.fullmatch(word):
        return False
    if named[0].lower() == "pass" and value.isdigit() and text[named.start() - 1] != "_":
        return False  # A count of tests.
    if link["beside"] is not None or "\n" in text[link.start() : start]:
        return (len(value) >= 6 and _is_mixed(value)) or (value.isdigit() and not named[0].isascii())
    if not re.fullmatch(r"[^\W\d_]+(?:[-/'][^\W\d_]+)?", word) or re.search(r"[a-z][A-Z]", word):
        return True
    # A plain word could be a variable, or the start of a remark.
    if link[0].endswith((" = ", " := ", " to ")) or (named[0].lower(), link[0]) == ("pass", ": "):
        return False
    return _ENDS_THE_CLAUSE.match(text, start + len(value.rstrip("!"))) is not None
