"""The files that an agent has sent or linked to, as artifacts."""

from collections.abc import Callable, Iterator
from functools import partial

from a2a.types import Artifact, Part

from adapters.upload import OutboundFile
from gates.redaction.placeholders import Values, placeholders_in
from gateway.agent.tools.a2a import File
from gateway.outbound.files import media_type_of, text_file
from gateway.store.a2a_tasks import A2ATask
from gateway.store.database import Transaction

MakeArtifact = Callable[[], Artifact]
"""To be called outside the transaction, and off the event loop."""
STORED_IN_THE_CALL = "The caller has the file. Do not repeat it in your answer."
"""The result that version 0.1 stored with a file. It kept the text in the call, and a migration cannot encrypt it."""


def files_of(tx: Transaction, stored: A2ATask) -> Iterator[tuple[int, MakeArtifact]]:
    """Each with the id of the message whose turn made it."""
    for reply in stored.replies:
        for position, file in enumerate(tx.outbox.attachments(reply)):
            yield reply.message_id or 0, partial(_sent, f"file-{reply.id}-{position}", file)
    for call in stored.files:
        given = File.model_validate(call.arguments)
        if given.url:
            yield call.message_id, partial(_linked, f"file-{call.id}", given)
        elif call.result == STORED_IN_THE_CALL:
            address = tx.conversations.address(call.conversation_id)
            values = tx.vault.values(address, placeholders_in(given.text or ""))
            yield call.message_id, partial(_from_call, f"file-{call.id}", given, values)


def _sent(artifact_id: str, file: OutboundFile) -> Artifact:
    part = Part(raw=file.content, filename=file.name, media_type=file.media_type)
    return Artifact(artifact_id=artifact_id, name=file.name, parts=[part])


def _linked(artifact_id: str, file: File) -> Artifact:
    part = Part(url=str(file.url), filename=file.name, media_type=media_type_of(file.name))
    return Artifact(artifact_id=artifact_id, name=file.name, parts=[part])


def _from_call(artifact_id: str, file: File, values: Values) -> Artifact:
    return _sent(artifact_id, text_file(file.name, file.text or "", values))
