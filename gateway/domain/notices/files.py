"""Notices about files that an agent wanted to send."""

from gateway.domain.notices.catalogue import sentence

NOT_CARRIED = sentence("files.not_carried", "This chat cannot carry files, so I could not send {name}.")
TOO_LARGE = sentence("files.too_large", "I could not send {name}: this chat takes files of up to {megabytes} MB.")
