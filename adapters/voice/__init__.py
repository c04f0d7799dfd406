"""Voice notes to text, with a local Whisper model."""
