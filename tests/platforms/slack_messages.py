"""The `chat.*` methods of the fake for Slack, with their published limits."""

import json
from collections import defaultdict
from dataclasses import dataclass

from slack_sdk.errors import SlackObjectFormationError
from slack_sdk.models.blocks import Block

from tests.platforms.platform import Said
from tests.platforms.readers import read_slack, read_slack_blocks, read_slack_cell, read_slack_markdown

MARKDOWN_LIMIT = 12_000
TABLE_CHARACTERS = 10_000


@dataclass
class Stream:
    thread: str
    markdown: str = ""


class SlackMessages:
    def __init__(self, slack, bot_user, bot_id):
        self._slack = slack
        self._author = {"user": bot_user, "bot_id": bot_id}
        self.streams = {}
        """The open ones, by their message's id."""
        self.tasks = defaultdict(dict)
        """By message id: the title and status of each task card."""
        self.private_to = {}
        """By message id: the only user who sees it."""

    def end_streams(self, thread):
        ended = [ts for ts, stream in self.streams.items() if stream.thread == thread]
        for ts in ended:
            del self.streams[ts]
        return ended

    async def answer(self, method, arguments):
        slack = self._slack
        chat = arguments.get("channel", "")
        ts = arguments.get("ts")
        text = arguments.get("text", "")
        blocks = json.loads(arguments.get("blocks", "[]"))
        match method:
            case _ if not _are_valid(blocks):
                return "invalid_blocks"
            case "chat.postMessage" | "chat.postEphemeral" | "chat.update" if not text:
                return "no_text"
            case "chat.update" if len(text.encode()) > 4000:
                return "msg_too_long"
            case "chat.postMessage" | "chat.postEphemeral" if len(text) > 4000:
                return "msg_too_long"  # Slack would cut it into several messages, where it likes
            case _ if ts is None and chat.startswith("C") and chat not in slack.history:
                return "not_in_channel"
            case "chat.postMessage":
                metadata = json.loads(arguments.get("metadata", "null"))
                fields = {"text": text, "metadata": metadata, "blocks": blocks}
                ts = await slack.publish(chat, arguments.get("thread_ts", ""), self._author | fields)
                self._show(ts, arguments, blocks)
            case "chat.postEphemeral":
                ts = f"private-{len(self.private_to)}"
                self.private_to[ts] = arguments["user"]
                self._show(ts, arguments, blocks)
            case "chat.startStream":
                return await self._start_stream(chat, arguments)
            case _ if ts not in slack.history.get(chat, {}):
                return "message_not_found"
            case "chat.appendStream" | "chat.stopStream" if ts not in self.streams:
                return "message_not_in_streaming_state"
            case "chat.appendStream":
                return self._append(chat, ts, arguments)
            case "chat.stopStream":
                return self._stop_stream(chat, ts, arguments, blocks)
            case "chat.update" if ts in self.streams:
                return "streaming_state_conflict"
            case "chat.update":
                self._show(ts, arguments, blocks)
                await slack.change(Said(chat, "", ts), text=text, blocks=blocks)
            case "chat.delete":
                next(post for post in slack.posts if post.id == ts).deleted = True
                await slack.delete(Said(chat, "", ts))
            case _:
                return "unknown_method"
        return {"channel": chat, "ts": ts}

    def _show(self, ts, arguments, blocks):
        shown, buttons = read_slack_blocks(blocks) if blocks else (read_slack(arguments["text"]), {})
        post = self._slack.show(arguments["channel"], arguments.get("thread_ts", ""), ts, shown, arguments)
        post.button_data = buttons

    async def _start_stream(self, chat, arguments):
        if not (thread := arguments.get("thread_ts")):
            return "invalid_thread_ts"
        for name in () if chat.startswith("D") else ("recipient_user_id", "recipient_team_id"):
            if not arguments.get(name):
                return f"missing_{name}"
        ts = await self._slack.publish(chat, thread, self._author | {"text": ""})
        self.streams[ts] = Stream(thread)
        if self._slack.is_agent:
            self._slack.statuses[thread] = "processing"
        return self._append(chat, ts, arguments)

    def _append(self, chat, ts, arguments):
        stream = self.streams[ts]
        chunks = json.loads(arguments.get("chunks", "[]"))
        markdown = stream.markdown + "".join(chunk["text"] for chunk in chunks if chunk["type"] == "markdown_text")
        if len(markdown) > MARKDOWN_LIMIT:
            return "msg_too_long"
        stream.markdown = markdown
        for chunk in chunks:
            if chunk["type"] == "task_update":
                self.tasks[ts][chunk["id"]] = (chunk["title"], chunk["status"])
        self._slack.history[chat][ts] |= {"text": markdown, "blocks": [{"type": "markdown", "text": markdown}]}
        shown = read_slack_markdown(markdown)
        if not any(post.id == ts and post.text == shown for post in self._slack.posts):
            self._slack.show(chat, stream.thread, ts, shown, arguments)
        return {"channel": chat, "ts": ts}

    def _stop_stream(self, chat, ts, arguments, blocks):
        if isinstance(result := self._append(chat, ts, arguments), dict):
            message = self._slack.history[chat][ts]
            message |= {"blocks": message["blocks"] + blocks, "metadata": json.loads(arguments.get("metadata", "null"))}
            thread = self.streams.pop(ts).thread
            if self._slack.is_agent:
                self._slack.statuses[thread] = arguments.get("session_status", "active")
        return result


def _are_valid(blocks):
    """By the SDK's own models, and by the limits that hold for a whole message."""
    try:
        for block in blocks:
            Block.parse(block).validate_json()
    except SlackObjectFormationError:
        return False
    cells = [cell for block in blocks if block["type"] == "table" for row in block["rows"] for cell in row]
    return (
        len(blocks) <= 50
        and sum(len(block["text"]) for block in blocks if block["type"] == "markdown") <= MARKDOWN_LIMIT
        and sum(len(read_slack_cell(cell)) for cell in cells) <= TABLE_CHARACTERS
        and all(cell.get("text") != "" for cell in cells)
    )
