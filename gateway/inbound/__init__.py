"""The way in: intake, admission, screening, attachments, commands and held messages."""
