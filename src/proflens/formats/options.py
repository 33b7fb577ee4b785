"""What a reader may be given beside its input."""

from typing import NamedTuple


class SideFile(NamedTuple):
    name: str
    data: memoryview


class ReadOptions(NamedTuple):
    """Each field is named after its command-line option."""

    trace: SideFile | None = None
    obfuscation_map: SideFile | None = None
    collapse_anonymous_closures: bool = False
