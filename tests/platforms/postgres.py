"""A real PostgreSQL server of the tests' own, on loopback."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.platforms.loopback import spare_port

DEBIANS = Path("/usr/lib/postgresql")


class PostgresServer:
    host = "127.0.0.1"

    def __init__(self, find=shutil.which, *, durable=False, within=None, log=subprocess.DEVNULL):
        """`find` is given `initdb`, or its path where Debian keeps it off the PATH."""
        self._programs = Path(find(str(max(DEBIANS.glob("*/bin/initdb"), default="initdb")))).parent
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self.settings = {"listen_addresses": self.host, "unix_socket_directories": "", "fsync": durable}
        self._port = spare_port()
        self._numbers = itertools.count()
        self._within = within
        self._log = log

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="postgres-", dir=self._within))
        if self._user:
            shutil.chown(self.folder, self._user)
        command = [self._programs / "initdb", "-D", self.folder, "-U", "gatehouse", "-A", "trust", "-E", "UTF8", "-N"]
        subprocess.run([*command, "--no-locale"], user=self._user, cwd=self.folder, check=True, capture_output=True)
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    @property
    def running(self):
        return self._process.poll() is None

    def start(self):
        options = [word for name, value in self.settings.items() for word in ("-c", f"{name}={value}")]
        command = [self._programs / "postgres", "-D", self.folder, "-p", str(self._port), *options]
        self._process = self.launch(command, cwd=self.folder, stderr=subprocess.PIPE, text=True)
        assert any("ready to accept connections" in line for line in self._process.stderr), "PostgreSQL did not start"
        self._drain = subprocess.Popen(["cat"], stdin=self._process.stderr, stdout=self._log)

    def launch(self, command, **options):
        return subprocess.Popen(command, user=self._user, **options)

    def crash(self):
        """Without a checkpoint, so that the next start has to recover."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()
        self._process.stderr.close()
        self._drain.wait()

    def new_database(self):
        name = f"test{next(self._numbers)}"
        self._administer(f"CREATE DATABASE {name}")
        return self._url(name)

    def drop(self, url):
        self._administer(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _administer(self, statement):
        with psycopg.connect(self._url("postgres"), autocommit=True) as db:
            db.execute(statement)

    def _url(self, name):
        return f"postgresql://gatehouse@{self.host}:{self._port}/{name}"
