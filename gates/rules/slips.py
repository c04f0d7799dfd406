"""The usual slips of someone who is new to CEL, each with its fix in words."""

import re

LITERAL = r"""(?:[rR]"[^"]*"|[rR]'[^']*'|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
_LITERAL_OR_COMMENT = re.compile(rf"{LITERAL}|//.*")
_TEXTS = "text|normalised|chat_id|user_id|thread_id|channel|role|tool"
_SLIPS = [
    (r"[“”„‘’«»]", 'these are curly quotes: write straight ones, as in "payroll"'),
    (r"(?i)\band\b|(?<!&)&(?!&)", "write && for `and`"),
    (r"(?i)\bor\b|(?<!\|)\|(?!\|)", "write || for `or`"),
    (r"(?i)\bnot\s+in\b", 'write !("x" in list) for `not in`'),
    (r"(?i)\bis\s+not\b|<>|!==", "write != for `is not`"),
    (r"(?i)\bnot\b", "write ! for `not`, as in !direct"),
    (r"(?i)\bis\b|===|(?<![=!<>])=(?![=~])", "write == to compare"),
    (r"\b(?:True|False|TRUE|FALSE)\b", "write true and false in lower case"),
    (r"(?i)\w\s+(?:contains|includes|like)\b(?!\()", 'write it as a call, as in text.contains("payroll")'),
    (r"(?i)\w\s+matches\b(?!\()|=~", 'write it as a call, as in text.matches("(?i)pay(roll)?")'),
    (r"(?i)\w\s+(?:starts|ends)[ _]?with\b(?!\()", 'write text.startsWith("x") or text.endsWith("x")'),
    (rf"\bin\s+(?:{_TEXTS})\b(?!\s*\.)", '`in` looks in a list; to look in a text, write text.contains("payroll")'),
    (r"\b(?:findings|roles|labels)\.contains\b", 'this is a list: look in it with `in`, as in "admin" in roles'),
    (
        r"\b(?:chat|user|thread)_id\s*(?:[=!]=|in\s*\[)\s*-?\d|\d\s*[=!]=\s*(?:chat|user|thread)_id",
        'an id is text: put it in quotes, as in chat_id == "-100123"',
    ),
    (r"\.(?:lower|upper|toLowerCase|toUpperCase|casefold)\b", 'write text.lowerAscii(), or text.matches("(?i)x")'),
    (r"\.(?:includes|has)\(", 'write text.contains("x")'),
    (r"\.(?:match|search|test)\(", 'write text.matches("x")'),
    (r"\.(?:startswith|endswith|starts_with|ends_with)\b", 'write text.startsWith("x") or text.endsWith("x")'),
    (r"\blen\(|\.length\b", "write size(text) for a length"),
    (r'\b(?:direct|voice|external|outside_text)\s*[=!]=\s*""', "this is true or false: write direct, or !direct"),
    (
        r'\.(?:contains|startsWith|endsWith)\(\s*(?:\[|""\s*[,|&])',
        'give it one text; for several, write text.matches("a|b")',
    ),
    (r"[#@]\w", 'put a name in quotes, as in chat == "#finance"'),
]


def fix_for(source: str) -> str | None:
    """For an expression that does not compile. What stands inside its strings is not looked at."""
    code = _LITERAL_OR_COMMENT.sub('""', source)
    fixes = [fix for pattern, fix in _SLIPS if re.search(pattern, code)]
    if fixes and fixes[0] == _SLIPS[0][1]:  # the words between curly quotes would be taken for more slips
        return fixes[0]
    return "; ".join(fixes[:3]) or None
