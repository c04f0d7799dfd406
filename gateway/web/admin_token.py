"""The admin's token. It is never printed or logged."""

import secrets
from pathlib import Path

from gateway.common.private_files import write_private
from gateway.common.saved_text import read_text
from gateway.config.model import Config


def token_file(config: Config) -> Path:
    return config.data_folder / "token"


def admin_token(config: Config) -> str:
    """`[http] token`, or else the token in a file that is made on first use. Call it from a worker thread."""
    if config.http.token:
        return config.http.token.get_secret_value()
    file = token_file(config)
    if not (token := read_text(file).strip() if file.exists() else ""):
        write_private(file, (token := secrets.token_urlsafe(32)) + "\n")
    return token
