"""What a reader may be given beside its input."""

from typing import Any, NamedTuple, TypeVar

_Kept = TypeVar("_Kept")


class SideFile(NamedTuple):
    name: str
    data: memoryview


class ReadOptions(NamedTuple):
    """Each field but the last is named after its command-line option."""

    trace: SideFile | None = None
    obfuscation_map: SideFile | None = None
    collapse_anonymous_closures: bool = False
    series: dict[type, Any] | None = None
    """What readers keep from one file to the next. A profile's lists of names may then hold those
    of other files too."""

    def shared(self, make: type[_Kept]) -> _Kept:
        """One for the whole series, or else a new one."""
        kept: dict[type, _Kept] = {} if self.series is None else self.series
        if make not in kept:
            kept[make] = make()
        return kept[make]
