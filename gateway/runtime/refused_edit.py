"""An edit of the project's file that was not applied, and the way back from it."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from gateway.common.errors import GatehouseError
from gateway.common.private_files import replacing, write_private


@dataclass(frozen=True)
class RefusedEdit:
    file: Path
    text: str = field(repr=False)
    last_good: str = field(repr=False)
    data_folder: Path

    @property
    def mark(self) -> str:
        """Tells this edit from a later one."""
        return hashlib.sha256(self.text.encode(errors="replace")).hexdigest()[:16]

    def undo(self) -> Path:
        """Returns where the refused text is kept: in the data folder, since it may hold tokens. It writes files."""
        copy = self.data_folder / "refused.toml"
        target = self.file.resolve()
        try:
            write_private(copy, f"{self.text}\n")
            with replacing(target, like=target) as draft:
                draft.write(f"{self.last_good or '# No settings.'}\n".encode())
        except OSError as error:
            raise GatehouseError(f"{self.file} cannot be changed: {error.strerror}.") from None
        return copy
