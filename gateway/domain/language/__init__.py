"""The gateway's own sentences in the reader's language."""
