"""Writes a chat's history out for the model, with what it covers and what it leaves out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo

from adapters.history import Posted, Transcript, latest_of

_HEADING = re.compile(r"^(\W*?)\[(message|reply)\]", re.MULTILINE | re.IGNORECASE)
_ROOM_FOR_PLACEHOLDERS = 0.9


@dataclass(frozen=True)
class ChatText:
    zone: tzinfo

    def fitted(self, transcript: Transcript, characters: int) -> Transcript:
        """Without its oldest messages, if it is too long. Cut as text, it would lose the newest."""
        while (count := len(transcript.posts)) > 1 and self._length(transcript) > characters * _ROOM_FOR_PLACEHOLDERS:
            shorter = latest_of(transcript, max(count * 4 // 5, 1))
            if len(shorter.posts) == count:  # the first messages of its threads made up the difference
                shorter = latest_of(transcript, max(count // 2 - 1, 1))
            if len(shorter.posts) == count:
                break
            transcript = shorter
        return transcript

    def coverage(self, transcript: Transcript, since: datetime | None, until: datetime) -> str:
        start = transcript.complete_after or since
        span = f"from {self._time(start) if start else 'the beginning'} to {self._time(until)}"
        lines = [f"{len(transcript.posts)} messages {span} ({self.zone})."]
        if transcript.complete_after:
            older = transcript.complete_after.astimezone(self.zone).isoformat(timespec="seconds")
            lines.append(f"Left out: older messages. To read them, call again with until={older}.")
        if transcript.unread_threads:
            lines.append(f"Left out: replies in {transcript.unread_threads} of the threads. Read one by its link.")
        if any(each.message.attachments for each in transcript.posts):
            lines.append("To read a file or a voice note, call again with its message's link.")
        return "\n".join(lines)

    def posts(self, posts: Sequence[Posted]) -> str:
        return "\n\n".join(map(self._post, posts))

    def _length(self, transcript: Transcript) -> int:
        return len(self.posts(transcript.posts)) + 500

    def _post(self, post: Posted) -> str:
        message = post.message
        author = "you" if post.is_own else " ".join(message.sender.name.split()) or message.sender.id
        lines = [message.text, *(f"(forwarded)\n{each.text}" for each in message.quotes)]
        for each in message.attachments:
            if not each.name or each.name not in message.text:
                lines.append("[voice note]" if each.kind == "audio" else f"[{each.kind}: {each.name}]")
        # So that nobody can write a line that passes for the start of another person's message.
        body = _HEADING.sub(r"\1(\2)", "\n".join(filter(None, lines)))
        kind = "reply" if post.is_reply else "message"
        return f"[{kind}] {self._time(message.sent_at)} by {author} at {post.link}\n{body}"

    def _time(self, moment: datetime) -> str:
        return f"{moment.astimezone(self.zone):%a %Y-%m-%d %H:%M}"
