"""A dump whose latest file may be only partly written."""

import re

from proflens.formats.memthol import INIT
from proflens.formats.memthol.dump import Dump
from proflens.model.errors import InputError
from proflens.model.profile import ProfileData

_WHOLE_BATCH = re.compile(rb"dead\s*\{[^{}`]*\}\s*\Z")


class GrowingDump:
    def __init__(self) -> None:
        self._dump = Dump()
        self._has_init = False

    def add(self, name: str, data: bytes, may_grow: bool) -> bool:
        """False if the file is unfinished and `may_grow`, so that it is left for later."""
        if name != INIT:
            if may_grow and not _WHOLE_BATCH.search(data):
                return False
            self._dump.add_batch(name, data)
            return True
        try:
            self._dump.add_init(data)
        except InputError:
            if may_grow:
                return False
            raise
        self._has_init = True
        return True

    def snapshot(self) -> ProfileData | None:
        return self._dump.profile() if self._has_init else None
