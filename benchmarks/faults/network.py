"""PostgreSQL on a host of its own: a network namespace, with a link for each client. Making one takes root."""

import itertools
import os
import subprocess
from contextlib import contextmanager

from tests.platforms.postgres import PostgresServer

NETWORK = "198.18"  # set aside for benchmarks, by RFC 2544
FAR_END = "02:00:00:00:00:01"


def ip(words):
    subprocess.run(["ip", *words.split()], check=True)


class DistantPostgres(PostgresServer):
    environment = None
    """Further variables for the server."""

    def __enter__(self):
        self._space = f"faults-{os.getpid()}"
        self._links = {}
        self._count = itertools.count()
        ip(f"netns add {self._space}")
        try:
            self.host = self._new_link("the run itself")
            self.settings["listen_addresses"] = "*"  # the namespace has no other links
            return super().__enter__()
        except BaseException:
            ip(f"netns delete {self._space}")
            raise

    def __exit__(self, *_):
        try:
            super().__exit__()
        finally:
            for link in self._links.values():
                ip(f"link delete {link}")  # the namespace outlives its name for as long as a socket lingers
            ip(f"netns delete {self._space}")

    def url_for(self, client, database):
        return database.replace(self.host, self._new_link(client))

    @contextmanager
    def cut_off(self, client):
        """Packets vanish in both directions, and neither end is told."""
        ip(f"-n {self._space} link set {self._links[client]} down")
        try:
            yield
        finally:
            ip(f"-n {self._space} link set {self._links[client]} up")

    def launch(self, command, **options):
        (self.folder / "pg_hba.conf").write_text(f"host all all {NETWORK}.0.0/16 trust\n")
        entering = ["ip", "netns", "exec", self._space, "setpriv", "--reuid=postgres", "--regid=postgres"]
        variables = os.environ | (self.environment or {})
        return subprocess.Popen([*entering, "--clear-groups", *command], env=variables, **options)

    def _new_link(self, client):
        """Returns the server's address on it."""
        number = next(self._count)
        link = self._links[client] = f"gh{os.getpid()}-{number}"
        near = f"{NETWORK}.{number}.1"
        far = f"{NETWORK}.{number}.2"
        ip(f"link add {link} up type veth peer name {link} address {FAR_END} netns {self._space}")
        ip(f"address add {near}/30 dev {link}")
        ip(f"neighbour add {far} lladdr {FAR_END} dev {link} nud permanent")  # or ARP would report a cut
        ip(f"-n {self._space} address add {far}/30 dev {link}")
        ip(f"-n {self._space} link set {link} up")
        return far
