"""Follows the answer to a voice note with the same words as sound. The text is queued first, and never waits for it."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import anyio

from adapters.markup.parse import parse
from adapters.threads import in_thread
from adapters.voice import synthesis
from adapters.voice.wording import for_speech
from gates.redaction.placeholders import placeholders_in
from gateway.common.logs import explained
from gateway.config.model import Config
from gateway.domain.outbound import ModelText, OutboundFile, OutboundMessage
from gateway.outbound.render import Rendering, rendering_of
from gateway.outbound.restoring import restore_document
from gateway.runtime.channel_supervisor import Channel
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, Transaction
from gateway.store.outbox import Reply
from gateway.store.voice import AnswerToSpeak
from gateway.weights.voices import voice_file

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Due:
    request: AnswerToSpeak
    reply: Reply
    rendering: Rendering


@dataclass(frozen=True)
class Speaker:
    store: Store
    live: LiveConfig

    async def speak_due(self, channels: Mapping[str, Channel]) -> bool:
        """Speaks the answers that are ready. Says whether a voice note still waits for its answer."""
        names = list(channels)
        requests = await self.store.run(lambda tx: tx.spoken_answers.requested(names), durable=False)
        # Notes that shared a turn share its one answer.
        by_turn: dict[int, list[AnswerToSpeak]] = {}
        for request in requests:
            if request.outcome:
                by_turn.setdefault(request.turn_id or -request.message_id, []).append(request)
        for alike in by_turn.values():
            await self._speak(alike)
        return any(not each.outcome for each in requests)

    async def _speak(self, requests: list[AnswerToSpeak]) -> None:
        def finish(tx: Transaction) -> None:
            # Nothing is removed if the note has been erased meanwhile.
            if tx.spoken_answers.remove([each.message_id for each in requests]) and due and audio:
                file = OutboundFile("answer.mp3", "audio/mpeg", audio, is_voice=True)
                reply = due.reply
                message = OutboundMessage(
                    reply.conversation_id,
                    reply.address,
                    ModelText(""),
                    attachments=(file,),
                    about=reply.message_id,
                    turn_id=reply.turn_id,
                )
                tx.outbox.enqueue(message)

        due = await self.store.run(lambda tx: _due(tx, requests[-1]), durable=False)
        audio = None
        try:
            audio = await self._sound(due) if due else None
        except synthesis.SpeechError as error:
            log.warning("An answer was sent in text only: %s", error)
        except Exception as error:
            log.warning("An answer was sent in text only: %s", explained(error))
        await self.store.run(finish)

    async def _sound(self, due: _Due) -> bytes | None:
        config = self.live.config
        settings = config.voice.speech
        language = due.request.language
        if settings.base_url:
            words = await anyio.to_thread.run_sync(_without_values, due.reply.text, language)
            audio = await synthesis.speak_with_endpoint(words, settings) if words else None
        else:
            words = await anyio.to_thread.run_sync(lambda: for_speech(due.rendering.document(), language))
            audio = await _speak_here(config, words, language) if words else None
        return await in_thread(_as_mp3, audio) if audio else None


def can_speak(config: Config) -> bool:
    return bool(config.voice.speech.base_url) or synthesis.has_piper()


def _due(tx: Transaction, request: AnswerToSpeak) -> _Due | None:
    """Only words that have passed the rules on replies: one that is held or withheld is not spoken."""
    replies = tx.outbox.replies_to(request.message_id, request.turn_id) if request.outcome == "answered" else ()
    ending = [each for each in replies if each.kind == "answer" and each.text and each.turn_id == request.turn_id]
    if not ending or ending[-1].state not in ("waiting", "sent"):
        return None
    return _Due(request, ending[-1], rendering_of(tx, ending[-1]))


def _without_values(markdown: str, language: str) -> str:
    """An endpoint is told only what kind of value stands there, such as "email address"."""
    kinds = {key: key[0].replace("_", " ").lower() for key in placeholders_in(markdown)}
    return for_speech(restore_document(parse(markdown), kinds), language)


async def _speak_here(config: Config, words: str, language: str) -> bytes:
    if not synthesis.has_piper():
        raise synthesis.SpeechError(synthesis.INSTALL)
    if not (voice := config.voice.speech.voice_for(language)):
        raise synthesis.SpeechError(f'there is no voice for "{language}". Name one in [voice.speech] voices')
    return await synthesis.speak_with_piper(words, await in_thread(voice_file, config.model_source(voice)))


def _as_mp3(audio: bytes) -> bytes:
    """Whatever an endpoint returns is decoded, so nothing but sound is posted."""
    from adapters.voice.decoding import decode
    from adapters.voice.encoding import MAX_MINUTES, encode

    return encode([decode(audio, MAX_MINUTES)], "mp3")
