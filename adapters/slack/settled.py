"""How much of a growing answer's Markdown will stay as it is. A stream cannot take anything back."""

import re

_CLOSING_FENCE = re.compile(r"\n`{3,}\Z")
_UNFINISHED_TABLE = re.compile(r"^\\\|", re.MULTILINE)
_UNFINISHED_MARKUP = re.compile(r"\\[*`~_]|\[[^\]]{0,500}+(?:\]\\\(|\]?\Z)")
_ONLY_A_MARKER = re.compile(r"^[-+#>—.)\d \xa0]*+\Z", re.MULTILINE)
_LAST_WORD = re.compile(r"(?<![!-~\u200b])[!-~\u200b]++\Z")
_ORDINARY_WORD = re.compile(r"[A-Za-z0-9][A-Za-z0-9'-]*[.,;!?]?")


def settled(markdown: str) -> str:
    """A marker that is still open was escaped as text, and will be markup once it is closed. So it is held back."""
    if fence := _CLOSING_FENCE.search(markdown):  # the model may not have closed it yet
        return _without_last_line(markdown[: fence.start()])
    start = markdown.rfind("\n\n") + 2 if "\n\n" in markdown else 0
    paragraph = markdown[start:]
    if paragraph.startswith("| "):
        # A table's alignment is known only when its first row has begun.
        return _without_last_line(markdown) if paragraph.count("\n") > 1 else markdown[:start].rstrip()
    unfinished = _UNFINISHED_TABLE.search(markdown, start) or _UNFINISHED_MARKUP.search(
        markdown, markdown.rfind("\n") + 1
    )
    if unfinished:
        markdown = markdown[: unfinished.start()]
    markdown = _ONLY_A_MARKER.sub("", markdown)
    word = _LAST_WORD.search(markdown)
    if word and (not _ORDINARY_WORD.fullmatch(word[0]) or "https".startswith(word[0])):
        markdown = markdown[: word.start()]
    return markdown.rstrip()


def _without_last_line(markdown: str) -> str:
    return markdown.rpartition("\n")[0].rstrip()
