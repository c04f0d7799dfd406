"""What a database must do for the store, whichever it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError

from gateway.common.errors import GatehouseError


class StoreError(GatehouseError):
    """The database could not be used. Nothing of the transaction was kept."""


class ConflictError(StoreError):
    """Another daemon's transaction got in the way, or a connection was stale. Another try can succeed."""


class Backend:
    engine: Engine

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        with self._translating_errors(), self.engine.connect() as db:
            yield db

    @contextmanager
    def begin(self, *, exclusive: bool = True, durable: bool = True) -> Iterator[Connection]:
        """A transaction. Unless it is `exclusive`, others may run beside it, and it may end in a `ConflictError`."""
        with self.connect() as db, db.begin():
            self.enter(db, exclusive=exclusive, durable=durable)
            yield db

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            raise self.translate_error(error.orig) from None
        except self.engine.dialect.loaded_dbapi.Error as error:
            raise self.translate_error(error) from None

    def prepare(self, before_migrating: Callable[[Connection], object] = id) -> None:
        """Makes or migrates the tables. `before_migrating` is called first, while no other process can migrate."""
        raise NotImplementedError

    def enter(self, db: Connection, *, exclusive: bool, durable: bool) -> None:
        """Takes the locks and sets the durability of a transaction that has just begun."""
        raise NotImplementedError

    def scrub(self, *, rebuild: bool) -> None:
        """Removes what deleted rows have left in the database's files."""
        raise NotImplementedError

    def translate_error(self, error: BaseException | None) -> Exception:
        """Turns the driver's error into one that names the cause and the fix, and quotes no row."""
        raise NotImplementedError
