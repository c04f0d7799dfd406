"""A listener of its own for callers with a client certificate, since the main one speaks plain HTTP."""

import ssl
from collections.abc import Sequence
from pathlib import Path

from starlette.routing import BaseRoute

from gateway.a2a.settings import TlsSettings
from gateway.common.errors import ConfigError
from gateway.web.listener import application, bind
from gateway.web.server import serve


class TlsListener:
    def __init__(self, settings: TlsSettings, folder: Path) -> None:
        """Reads the certificates and binds the socket, so call it from a worker thread."""
        paths = [folder / each.expanduser() for each in (settings.key, settings.certificate, settings.client_ca)]
        key, certificate, client_ca = paths
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._context.verify_mode = ssl.CERT_REQUIRED
        try:
            self.key, self.certificate, self.client_ca = (each.read_bytes() for each in paths)
            self._context.load_cert_chain(certificate, key, password="")
            self._context.load_verify_locations(client_ca)
        except OSError as error:
            cause = f"{error.filename} cannot be read" if error.filename else "the files cannot be used"
            fix = "Give PEM files: a certificate, its key without a password, and the callers' authority."
            raise ConfigError(f"a2a.tls: {cause}. {fix}") from None
        self._socket = bind(settings.listen, "[a2a.tls] listen")

    async def serve(self, routes: Sequence[BaseRoute]) -> None:
        await serve(application(routes), self._socket, self._context)
