"""A message that the bot posts elsewhere for a person, and the request to confirm it."""

from gateway.domain.notices.catalogue import sentence

TO_CHAT = sentence("messaging.to_chat", "Shall I post this in {name}, in your name?")
TO_PERSON = sentence("messaging.to_person", "Shall I send this to {name} as a direct message, in your name?")
NOT_DELIVERED = sentence(
    "messaging.not_delivered",
    "The message that you confirmed could not be delivered. I may not be allowed to post there.",
)
FROM = sentence("messaging.from", "{name} asked me to pass this on:\n{text}", restores=True)
