"""Keeps a spreadsheet from running the text of a CSV cell as a formula, which could send other cells to a URL."""

import re

_SIGN = r"[\s\"]*[=+\-@＝＋－＠]"
_NUMBER = r"[-+][\d\s().,-]*"
# A line of a cell often starts with a dash, so there only what can call a function or a program counts.
_ON_A_LATER_LINE = r"(?<=[\t\r\n])(?=(?:[^\S\t\r\n]|\")*(?:[=@＝＠]|[-+＋－][\d\s.]*[^\W\d]\w*[(|]))"
# A spreadsheet in another locale splits a row at semicolons or tabs, whatever the quotes around them.
_FORMULA = re.compile(rf"\A(?=[\t\r]|{_SIGN})|(?<=;)(?={_SIGN})|{_ON_A_LATER_LINE}")
_FORMULA_BUT_NO_NUMBER = re.compile(
    rf"\A(?!{_NUMBER}\Z)(?=[\t\r]|{_SIGN})|(?<=;)(?! *{_NUMBER}(?:;|\Z))(?={_SIGN})|{_ON_A_LATER_LINE}"
)


def without_formulas(text: str, *, keep_numbers: bool = False) -> str:
    """Puts an apostrophe wherever a formula could start.

    With `keep_numbers`, a signed number or a phone number, which can do no harm, stays as it is.
    """
    return (_FORMULA_BUT_NO_NUMBER if keep_numbers else _FORMULA).sub("'", text)
