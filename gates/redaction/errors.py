"""What detection raises."""


class RecognizerError(Exception):
    """Its message names the recognizer, and never quotes the text that was searched, so it may be stored."""
