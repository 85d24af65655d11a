"""The estimator's model file. Pickles name this class, and their state is that of sklearn-crfsuite's."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

_CONTENT = "__FILE_RESOURCE_DATA__"


class FileResource:
    """A file that the user named, or else a temporary one, which is deleted with this object and pickled with it.

    Attributes
    ----------
    name : str or None
        The file's path. A temporary one has none before `ensure_name`.
    auto : bool
        Whether it is temporary.
    """

    _owner: int | None = None  # the process that made the temporary file; a forked child must leave it alone

    def __init__(
        self, filename: Any = None, keep_tempfiles: bool = False, suffix: str = "", prefix: str = ""
    ) -> None:
        self.name, self.auto = filename, filename is None
        self.keep_tempfiles, self.suffix, self.prefix = keep_tempfiles, suffix, prefix

    def ensure_name(self) -> None:
        """Make the temporary file, unless there is a file already."""
        if self.name is None:
            descriptor, self.name = tempfile.mkstemp(self.suffix, self.prefix)
            os.close(descriptor)
            self._owner = os.getpid()

    def cleanup(self) -> None:
        """Delete the temporary file, unless it is to be kept."""
        if self.auto and not self.keep_tempfiles and self.name is not None:
            name, self.name = self.name, None
            if self._owner == os.getpid():
                Path(name).unlink(missing_ok=True)

    def refresh(self) -> None:
        """Be ready for a new model."""
        self.cleanup()
        self.ensure_name()

    def __del__(self) -> None:
        with suppress(Exception):  # Python may be shutting down
            self.cleanup()

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "_owner"}
        if self.auto and self.name is not None:
            state |= {"name": None, _CONTENT: Path(self.name).read_bytes()}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: value for name, value in state.items() if name != _CONTENT})
        if _CONTENT in state:
            self.ensure_name()
            Path(self.name).write_bytes(state[_CONTENT])
