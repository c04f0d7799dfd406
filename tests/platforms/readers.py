"""What a person sees of a message's markup: the text, with a link as `label (target)`.

Neither platform publishes a grammar, so these follow their documented behaviour and err towards seeing markup.
A live mention reads as `{ping NAME}`.
"""

import re

from markdown_it import MarkdownIt

COMMONMARK = MarkdownIt("commonmark").enable(["table", "strikethrough"])
SLACK = re.compile(
    r"""
      ```\n?(?P<block>(?s:.+?))\n?```
    | (?<!\xad)`(?P<code>[^`\n]+)`(?!\xad)
    | <(?P<ping>[!@\#][^>\n]*)>
    | <(?P<target>[^>|\n]+)(?:\|(?P<label>[^>\n]*))?>
    | (?<![^\W_])(?<!\xad)(?P<marker>[*_~])(?=\S)
      (?P<inner>(?>(?<!\xad)`[^`\n]+`|<[^>\n]+>|.)+?)(?<=\S)(?P=marker)(?![^\W_]|\xad)
    """,
    re.VERBOSE,
)
DISCORD = re.compile(
    r"""
      \\(?P<escaped>[^0-9A-Za-z\s])
    | ```(?:[A-Za-z0-9+\#-]*\n)?(?P<block>(?s:.+?))\n?```
    | `(?P<code>[^`]+)`
    | \[(?P<label>[^\[\]\n]*)\]\(<?(?P<target>https?://[^\s)>]+)>?\)
    | <(?P<address>https?://[^\s>]+)> | (?P<bare>https?://[^\s<]+)
    | (?P<ping><@[!&]?\d+>|@everyone|@here)
    | (?P<marker>\*\*\*|\*\*|__|~~|\|\||\*(?=\S))(?P<inner>(?s:\\.|[^\\])+?)(?P=marker)
    | _(?P<slanted>(?s:\\.|[^\\_])+?)_(?![A-Za-z0-9_])
    | (?P<starter>^(?:>[ ]|\#{1,3}[ ]|-\#[ ]|[ ]*-[ ]))
    """,
    re.VERBOSE | re.MULTILINE,
)


def read_slack(text):
    def show(match):
        if match["marker"]:
            return SLACK.sub(show, match["inner"])
        if match["target"]:
            return link(match["label"], match["target"])
        return match["block"] or match["code"] or f"{{ping {match['ping']}}}"

    pieces = re.split(r"(```.+?```)", text, flags=re.DOTALL)
    pieces[::2] = [re.sub(r"(?m)^(?:>|&gt;) ?", "", piece) for piece in pieces[::2]]
    shown = SLACK.sub(show, "".join(pieces))
    return visible(shown.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"))


def read_slack_blocks(blocks):
    """The text, which takes the place of the message's own, and the buttons."""
    actions = [each for block in blocks if block["type"] == "actions" for each in block["elements"]]
    shown = filter(None, map(_read_slack_block, blocks))
    return "\n".join(shown), {each["text"]["text"]: each["action_id"] for each in actions}


def _read_slack_block(block):
    match block:
        case {"type": "section", "text": {"text": text} as field}:
            return read_slack(text if field.get("verbatim") else re.sub(r"@(here|channel)", r"<!\1>", text))
        case {"type": "markdown", "text": text}:
            return read_slack_markdown(text)
        case {"type": "table", "rows": rows}:
            return "\n".join(" | ".join(map(read_slack_cell, row)) for row in rows)
        case {"type": "plan", "title": title, "tasks": tasks}:
            marks = {"complete": "✓", "in_progress": "→", "pending": "○"}
            return "\n".join([f"{title}:", *(f"{marks[task['status']]} {task['title']}" for task in tasks)])


def read_slack_cell(cell):
    if cell["type"] == "raw_text":
        return cell["text"].strip()
    elements = cell["elements"][0]["elements"]
    return "".join(link(each["text"], each["url"]) if "url" in each else each.get("text", "") for each in elements)


def read_slack_markdown(text):
    """A mention is taken to be live wherever it stands, in code too."""
    return read_commonmark(re.sub(r"<([!@](?:here|channel|everyone|subteam|[UW])[^>\n]*)>", r"{ping \1}", text))


def read_commonmark(text, *, layout=True):
    """With `layout`, lists have their markers, tables their bars, and links their targets."""
    shown = []
    targets = []
    for block in COMMONMARK.parse(text):
        if block.type == "list_item_open" and layout:
            shown.append(f"{block.info}{block.markup} " if block.info else "• ")
        elif block.type in ("fence", "code_block"):
            shown += [block.content, "\n"]
        elif block.type in ("td_close", "th_close"):
            shown.append(" | " if layout else "")
        elif block.type == "tr_close":
            shown[-1] = "\n"
        elif block.type in ("paragraph_close", "heading_close"):
            shown.append("\n" if block.hidden else "\n\n")
        elif block.type in ("table_close", "bullet_list_close", "ordered_list_close") and not block.level:
            shown.append("\n")
        for token in block.children or ():
            if token.type == "link_open":
                targets.append((len(shown), token.attrs["href"]))
            elif token.type == "link_close" and layout:
                start, target = targets.pop()
                shown[start:] = [link("".join(shown[start:]), target)]
            elif token.type == "html_inline":
                shown.append(f"{{ping {token.content[1:-1]}}}")
            else:
                shown.append("\n" if token.tag == "br" else token.content)
    return visible("".join(shown)).strip("\n")


def read_discord(text):
    def show(match):
        if inner := match["inner"] or match["slanted"]:
            return DISCORD.sub(show, inner)
        if match["target"]:
            return link(match["label"], match["target"])
        if match["ping"]:
            return f"{{ping {match['ping']}}}"
        return match["escaped"] or match["block"] or match["code"] or match["address"] or match["bare"] or ""

    return visible(DISCORD.sub(show, text))


def link(label, target):
    return f"{label} ({target})" if label and target not in (label, f"http://{label}") else label or target


def visible(text):
    return re.sub("[\u200b\xad]", "", text)
