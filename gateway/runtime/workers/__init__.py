"""Who runs the waiting work of a conversation or a chat."""
