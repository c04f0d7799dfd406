"""How far each long recording has been transcribed, and which answers are to be spoken."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Row, select

from adapters.message import Address
from adapters.voice.transcript import Progress, Segment
from gateway.store.repository import Repository, in_chat
from gateway.store.schema.messages import inbox, verdicts
from gateway.store.schema.voice import recordings, spoken_answers

_SEGMENTS = TypeAdapter(tuple[Segment, ...])
_LATEST_MESSAGES = 200


@dataclass(frozen=True, kw_only=True)
class Recording:
    message_id: int
    digest: bytes
    """Tells it from the message's other recordings."""
    state: Literal["waiting", "done", "failed"] = "waiting"
    problem: str = ""
    starts: int = 0
    """How often work on it has begun since it last advanced. Many starts mean that it brings the daemon down."""
    samples: int = 0
    samples_done: int = 0
    reply_id: int | None = None
    """The latest notice of its progress."""
    segments: tuple[Segment, ...] = field(default=(), repr=False)
    """Not screened yet, and so stored encrypted."""


class AnswerToSpeak(NamedTuple):
    message_id: int
    language: str
    outcome: str
    """Empty while the message waits for its answer."""
    turn_id: int | None


class Recordings(Repository):
    def get(self, message_id: int, digest: bytes) -> Recording | None:
        row = self.db.execute(select(recordings).where(*_is(message_id, digest))).first()
        return self._recording(row) if row else None

    def next_waiting(self, channels: Collection[str]) -> Recording | None:
        query = select(recordings).join(verdicts, verdicts.c.id == recordings.c.message_id)
        query = query.where(recordings.c.state == "waiting", verdicts.c.channel.in_(channels))
        row = self.db.execute(query.order_by(recordings.c.message_id).limit(1)).first()
        return self._recording(row) if row else None

    def waiting_senders(self) -> list[str]:
        """As `channel:user_id`, once for each recording."""
        query = select(*verdicts.c["channel", "user_id"]).join(recordings, verdicts.c.id == recordings.c.message_id)
        return [":".join(row) for row in self.db.execute(query.where(recordings.c.state == "waiting"))]

    def add(self, message_id: int, digest: bytes, reply_id: int) -> None:
        row = {"message_id": message_id, "digest": digest, "state": "waiting", "reply_id": reply_id}
        self.db.execute(recordings.insert(), row)

    def set_message_aside(self, message_id: int) -> None:
        """Its conversation goes on without it."""
        self.db.execute(inbox.update().where(inbox.c.id == message_id).values(state="parked", starts=0))

    def count_start(self, recording: Recording) -> None:
        self._change(recording, starts=recordings.c.starts + 1)

    def advance(self, recording: Recording, step: Progress, samples: int, reply_id: int | None) -> None:
        segments = self.keys.encrypt(_SEGMENTS.dump_json(recording.segments + step.segments))
        self._change(
            recording,
            encrypted_segments=segments,
            samples=samples,
            samples_done=step.position,
            starts=0,
            reply_id=reply_id,
        )

    def finish(self, recording: Recording, problem: str = "") -> None:
        """Its message goes back to its conversation's worker, which finds the result here."""
        self._change(recording, state="failed" if problem else "done", problem=problem)
        aside = (inbox.c.id == recording.message_id, inbox.c.state == "parked", inbox.c.progress_id.is_(None))
        self.db.execute(inbox.update().where(*aside).values(state="unread", starts=0))

    def recent_senders(self, address: Address) -> list[str]:
        """The ids of the people who have written in this chat, the latest first."""
        query = select(verdicts.c.user_id).where(*in_chat(verdicts, address)).order_by(verdicts.c.id.desc())
        return list(dict.fromkeys(self.db.scalars(query.limit(_LATEST_MESSAGES))))

    def _change(self, recording: Recording, **columns: Any) -> None:
        self.db.execute(recordings.update().where(*_is(recording.message_id, recording.digest)).values(columns))

    def _recording(self, row: Row[Any]) -> Recording:
        columns = row._asdict()
        encrypted = columns.pop("encrypted_segments")
        return Recording(**columns, segments=_SEGMENTS.validate_json(self.keys.decrypt(encrypted)) if encrypted else ())


class SpokenAnswers(Repository):
    def request(self, message_id: int, language: str) -> None:
        self.remove([message_id])
        self.db.execute(spoken_answers.insert(), {"message_id": message_id, "language": language})

    def requested(self, channels: Collection[str]) -> Sequence[AnswerToSpeak]:
        query = select(spoken_answers, *verdicts.c["outcome", "turn_id"]).join(verdicts)
        rows = self.db.execute(query.where(verdicts.c.channel.in_(channels)).order_by(verdicts.c.id))
        return [AnswerToSpeak(*row) for row in rows]

    def remove(self, message_ids: Collection[int]) -> int:
        return self._delete(spoken_answers, spoken_answers.c.message_id.in_(message_ids))


def _is(message_id: int, digest: bytes) -> tuple[Any, ...]:
    return recordings.c.message_id == message_id, recordings.c.digest == digest
